package scheduler_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"

	"example.com/mesos-scheduler/internal/caller"
	"example.com/mesos-scheduler/internal/testenv"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

// as returns the rig as a user who is no admin has it.
func (r *rig) as(name string) *rig {
	other := *r
	other.ctx = caller.With(r.ctx, caller.Caller{Name: name})
	return &other
}

func (r *rig) wantRefused(kind error, text string, set job.Set) {
	r.Helper()
	_, planned := r.Plan(r.ctx, set)
	_, submitted := r.Submit(r.ctx, set)
	for _, err := range []error{planned, submitted} {
		if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
			r.Errorf("got %v; want %v with %q", err, kind, text)
		}
	}
}

func only(spec job.Spec) job.Set { return job.Set{Jobs: []job.Spec{spec}} }

func idleService(name string, models ...string) job.Spec {
	spec := shellJob(name, 0, "exec sleep 600")
	spec.Ports, spec.Service = []string{"http"}, &job.Service{Instances: 1}
	if models != nil {
		spec.Service.Models = &job.Models{Names: models}
	}
	return spec
}

// callEach calls every method of a value that takes a context and a reference, and returns the answers by method.
func callEach(ctx context.Context, receiver reflect.Value, ref string) (answers map[string]string, errs map[string]error) {
	answers, errs = map[string]string{}, map[string]error{}
	known := map[reflect.Type]reflect.Value{
		reflect.TypeFor[context.Context](): reflect.ValueOf(ctx), reflect.TypeFor[string](): reflect.ValueOf(ref),
		reflect.TypeFor[io.Writer](): reflect.ValueOf(io.Discard), reflect.TypeFor[[]int](): reflect.ValueOf([]int{0}),
	}
	for method, call := range receiver.Methods() {
		var arguments []reflect.Value
		takesRef := false
		for in := range call.Type().Ins() {
			argument, ok := known[in]
			if !ok {
				argument = reflect.Zero(in)
			}
			arguments, takesRef = append(arguments, argument), takesRef || in.Kind() == reflect.String
		}
		if takesRef && call.Type().NumOut() > 0 {
			results := call.Call(arguments)
			text, _ := json.Marshal(results[0].Interface())
			answers[method.Name] = string(text)
			errs[method.Name], _ = results[len(results)-1].Interface().(error)
		}
	}
	return answers, errs
}

func TestEveryMethodRefusesAnotherUserOrRedacts(t *testing.T) {
	const private = "PRIVATE"
	r := open(t, scheduler.Config{})
	ann, bob := r.as("ann"), r.as("bob")
	batch := shellJob("train", 0, `echo PRIVATE >&2; [ $TASK_INDEX = 1 ]`)
	batch.Each, batch.Cache = []string{private + "0", private + "1"}, true
	batch.Outputs, batch.RequiredOutputs, batch.KeepFailed = []string{private}, []string{private}, []string{private}
	service := idleService("web")
	service.Command.Shell += " # " + private
	nightly := shellJob("nightly", 1, "echo "+private)
	nightly.Schedule = &job.Schedule{Cron: "@daily"}
	ann.submit(batch, service, nightly)
	service.Command.Shell = "echo PRIVATE >&2; exit 3"
	ann.wantEnd("web", status.Running)
	ann.submit(service)
	ann.wantEnd("train", status.Failed)
	testenv.Eventually(t, "an instance's last line", func() bool {
		j, _ := ann.Job(ann.ctx, "web")
		return len(j.Failures) > 0 && j.Failures[0].LastLine == private
	})

	watching := map[string]bool{"Job": true, "Wait": true, "Task": true, "Tasks": true, "TaskMap": true, "History": true, "Get": true}
	takesNoJob := map[string]bool{"Agent": true, "DeleteRoute": true, "SubmitOnce": true}
	for ref, receiver := range map[string]reflect.Value{
		"ann/train": reflect.ValueOf(r.Scheduler), "web": reflect.ValueOf(r.Scheduler), "1": reflect.ValueOf(r.Scheduler), "ann/nightly": reflect.ValueOf(r.Schedules()),
	} {
		answers, errs := callEach(bob.ctx, receiver, ref)
		for method, err := range errs {
			switch refused := errors.Is(err, scheduler.ErrForbidden); {
			case strings.Contains(answers[method]+fmt.Sprint(err), private):
				t.Errorf("%s of %s tells bob %s, %v", method, ref, answers[method], err)
			case !takesNoJob[method] && refused == watching[method]:
				t.Errorf("%s of %s by bob: %v", method, ref, err)
			}
		}
	}
	if _, err := bob.Spec(bob.ctx, "ann/nightly", 0); !errors.Is(err, scheduler.ErrForbidden) {
		t.Errorf("the spec of a schedule: %v", err)
	}
	for reader, seesAll := range map[*rig]bool{r: true, ann: true, bob: false} {
		page, err := reader.Jobs(reader.ctx, status.JobFilter{})
		r.check(err)
		if text := fmt.Sprint(page); strings.Contains(text, private) != seesAll || !strings.Contains(text, "exit status 1") {
			t.Errorf("%s gets %s", caller.From(reader.ctx).Name, text)
		}
	}
}

func TestTwoUsersWithOneName(t *testing.T) {
	r := open(t, scheduler.Config{})
	work := shellJob("train", 1, "echo made > out")
	work.Outputs, work.Cache = []string{"out"}, true
	nightly := shellJob("nightly", 1, "true")
	nightly.Schedule = &job.Schedule{Cron: "@daily"}
	for _, name := range []string{"ann", "bob"} {
		user := r.as(name)
		_, err := user.SubmitOnce(user.ctx, "key", job.Set{Jobs: []job.Spec{work, nightly}})
		r.check(err)
		if j := user.wantEnd("train", status.Succeeded); j.Owner != name || j.Foreign || j.Tasks.Cached != 0 {
			t.Errorf("%s got %+v", name, j)
		}
	}
	r.reopen()
	ann, bob, carol := r.as("ann"), r.as("bob"), r.as("carol")
	if ann.submit(work); ann.wantEnd("train", status.Succeeded).Tasks.Cached != 1 {
		t.Error("ann's own results are not in her cache")
	}
	_, err := bob.Schedules().Pause(bob.ctx, "nightly")
	r.check(err)
	fired, err := r.Schedules().Trigger(r.ctx, "ann/nightly")
	r.check(err)
	if j := r.wantEnd("ann/nightly", status.Succeeded); j.FullName() != "ann/nightly" || fired.Paused {
		t.Errorf("an admin's trigger made %+v of %+v", j, fired)
	}
	if _, err := r.Cancel(r.ctx, "train"); !errors.Is(err, scheduler.ErrNotFound) || !strings.Contains(err.Error(), "ann/train") {
		t.Errorf("an admin's plain name: %v", err)
	}

	for _, name := range []string{"train", "ann/train", "1"} {
		for _, link := range []func(*job.Spec){
			func(s *job.Spec) { s.After = []string{name} },
			func(s *job.Spec) { s.EachTask = name },
			func(s *job.Spec) { s.EachOutput = &job.OutputsOf{Job: name} },
			func(s *job.Spec) { s.JobFiles = []job.OutputsOf{{Job: name}} },
		} {
			reader := shellJob("reader", 0, "true")
			link(&reader)
			carol.wantRefused(scheduler.ErrInvalid, name, only(reader))
		}
	}
	reader := shellJob("reader", 1, "true")
	reader.Files = []job.File{{Path: "out", SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte("made\n")))}}
	if _, err := carol.Submit(carol.ctx, only(reader)); err == nil || !strings.Contains(err.Error(), "upload it first") {
		t.Errorf("an output by its hash: %v", err)
	}
}

func TestAnAdminsMendedRetryStaysTheOwners(t *testing.T) {
	r := open(t, scheduler.Config{})
	spec := shellJob("train", 1, "false")
	spec.Env = map[string]string{"TOKEN": "anns"}
	r.as("ann").submit(spec)
	r.wantEnd("ann/train", status.Failed)
	spec.Command.Shell = "true"
	_, err := r.Retry(r.ctx, "ann/train", &spec)
	r.check(err)
	r.as("ann").wantEnd("train", status.Succeeded)
}

func TestServicesModelsAndRoutesHaveOneNameForAll(t *testing.T) {
	r := open(t, scheduler.Config{})
	route := job.Set{Routes: []job.Route{{Model: "chat", Targets: map[string]int{"llama": 1}}}}
	r.as("ann").submit(idleService("web", "llama"))
	_, err := r.Submit(r.as("ann").ctx, route)
	r.check(err)
	r.reopen()
	ann, bob := r.as("ann"), r.as("bob")
	for _, set := range []job.Set{only(idleService("web")), only(shellJob("web", 1, "true")), route, only(idleService("mine", "llama")), only(idleService("mine", "chat"))} {
		bob.wantRefused(scheduler.ErrForbidden, "belongs to ann", set)
		r.wantRefused(scheduler.ErrConflict, "--owner ann", set)
	}
	if err := bob.DeleteRoute(bob.ctx, "chat"); !errors.Is(err, scheduler.ErrForbidden) {
		t.Errorf("deleting another's route: %v", err)
	}
	if _, err := r.Submit(caller.ActingFor(bob.ctx, "ann"), only(idleService("web"))); !errors.Is(err, scheduler.ErrForbidden) {
		t.Errorf("bob submits for ann: %v", err)
	}
	changed, err := r.Submit(caller.ActingFor(r.ctx, "ann"), only(idleService("web", "llama", "llama2")))
	if r.check(err); changed[0].Owner != "ann" || changed[0].Service.Version != 2 {
		t.Errorf("an admin's change made %+v", changed[0])
	}

	client := shellJob("client", 1, `[ -n "$SERVICE_WEB_HTTP" ]`)
	client.After = []string{"web"}
	bob.submit(client)
	bob.wantEnd("client", status.Succeeded)
	back, web := idleService("back"), idleService("web")
	back.After, web.After = []string{"web"}, []string{"back"}
	bob.submit(back)
	ann.wantRefused(scheduler.ErrInvalid, "runs after it", only(web))

	_, err = ann.Cancel(ann.ctx, "web")
	r.check(err)
	ann.wantEnd("web", status.Cancelled)
	bob.submit(idleService("web"))
	if j, err := ann.Job(ann.ctx, "web"); err != nil || j.Owner != "bob" {
		t.Errorf("the name of a service that has ended means %+v, %v", j, err)
	}
}
