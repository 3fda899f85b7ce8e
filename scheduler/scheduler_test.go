package scheduler_test

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"example.com/mesos-scheduler/internal/testcluster"
	"example.com/mesos-scheduler/internal/testenv"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/metrics"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

func TestTasksArePagedAcrossAllStates(t *testing.T) {
	t.Parallel()
	r := open(t, scheduler.Config{Master: testcluster.Start(t)})
	spec := r.ledgerJob("work", 6)
	spec.MaxRunning, spec.Command.Shell = 1, `case $TASK_INDEX in 0|2) exit 0;; 1) exit 9;; esac; `+spec.Command.Shell
	r.submit(spec)
	r.awaitStarts(1)

	list := func(state status.State) (states []string) {
		for filter := (status.TaskFilter{State: state, Limit: 2}); ; {
			page, err := r.Tasks(r.ctx, "work", filter)
			r.check(err)
			for _, task := range page.Tasks {
				states = append(states, string(rune('0'+task.Index))+string(task.State[0]))
			}
			if filter.From = page.Next; page.Next == 0 {
				return states
			}
		}
	}
	for state, want := range map[status.State]string{
		"": "0s 1f 2s 3r 4p 5p", status.Succeeded: "0s 2s", status.Failed: "1f", status.Running: "3r", status.Pending: "4p 5p", status.Cancelled: "",
	} {
		if got := strings.Join(list(state), " "); got != want {
			t.Errorf("tasks in state %q: got %q, want %q", state, got, want)
		}
	}
	if exit := r.task("work", 1).Attempts[0].ExitStatus; exit == nil || *exit != 9 {
		t.Errorf("task 1 has the exit status %v, want 9", exit)
	}

	_, err := r.Cancel(r.ctx, "work")
	r.check(err)
	r.wantEnd("work", status.Cancelled)
	if got := list(status.Cancelled); !slices.Equal(got, []string{"3c", "4c", "5c"}) {
		t.Errorf("cancelled are %v", got)
	}
}

func TestPortsAreDistinctAndNamed(t *testing.T) {
	t.Parallel()
	r := open(t, scheduler.Config{Master: testcluster.Start(t)})
	spec := r.ledgerJob("work", 3)
	spec.Ports, spec.Command.Shell = []string{"http", "admin"}, strings.Replace(spec.Command.Shell, "$TASK_INDEX", "$PORT_HTTP $PORT_ADMIN", 1)
	r.submit(spec)
	r.awaitStarts(6)
	r.release()
	r.wantEnd("work", status.Succeeded)
	r.wantEachStartedOnce(6)
}

func TestOutputsAndTheLastOfStderrOutliveTheSandbox(t *testing.T) {
	t.Parallel()
	r := open(t, scheduler.Config{})
	spec := shellJob("work", 2, `echo made > out; echo sorry >&2; exit $TASK_INDEX`)
	spec.Outputs = []string{"out"}
	r.submit(spec)
	r.wantEnd("work", status.Failed)
	stderrOf := func(index int) (string, error) {
		var log strings.Builder
		err := r.Logs(r.ctx, &log, "work", index, scheduler.LogOptions{Stderr: true})
		return log.String(), err
	}
	r.reopen() // the embedded cluster's sandboxes go with it

	file, err := r.OpenOutput(r.ctx, "work", 0, "out")
	r.check(err)
	defer file.Close()
	if content, _ := io.ReadAll(file); string(content) != "made\n" {
		t.Errorf("the output is %q", content)
	}
	if log, err := stderrOf(1); log != "sorry\n" || err != nil {
		t.Errorf("the failed task's stderr is %q, %v", log, err)
	}
	if _, err := stderrOf(0); !errors.Is(err, scheduler.ErrNotFound) || !strings.Contains(err.Error(), "is gone") {
		t.Errorf("the other's gives %v", err)
	}
	if _, err := r.OpenOutput(r.ctx, "work", 0, "../../../../state.db"); !errors.Is(err, scheduler.ErrNotFound) {
		t.Errorf("a path out of the outputs gives %v", err)
	}
}

func TestPruningNeitherStrandsAChildNorRepeatsWork(t *testing.T) {
	t.Parallel()
	r := open(t, scheduler.Config{Master: testcluster.Start(t), Retention: time.Millisecond})
	child := shellJob("child", 1, "echo child >> "+r.dir+"/ledger")
	child.After = []string{"quick", "slow"}
	set := func() job.Set {
		return job.Set{Jobs: []job.Spec{shellJob("quick", 1, "true"), r.ledgerJob("slow", 1), child}}
	}
	_, err := r.SubmitOnce(r.ctx, "key", set())
	r.check(err)
	pruned := func(name string) func() bool {
		return func() bool { _, err := r.Job(r.ctx, name); return errors.Is(err, scheduler.ErrNotFound) }
	}
	testenv.Eventually(t, "the first parent to be pruned", pruned("quick"))
	r.reopen()
	r.release()
	testenv.Eventually(t, "the child to be pruned", pruned("child"))

	if jobs, err := r.SubmitOnce(r.ctx, "key", set()); err != nil || len(jobs) != 0 {
		t.Errorf("the repeated submission gave %v, %v", jobs, err)
	}
	if got := r.ledger(); !slices.Equal(got, []string{"0", "child"}) {
		t.Errorf("these ran: %v", got)
	}
}

func TestMetricsFollowARun(t *testing.T) {
	t.Parallel()
	registry := prometheus.NewRegistry()
	r := open(t, scheduler.Config{Master: testcluster.Start(t), Metrics: metrics.NewScheduler(registry)})
	spec := shellJob("work", 3, `test $TASK_INDEX != 0`)
	spec.Files = []job.File{{Source: "scheduler_test.go", Path: "input"}}
	r.submit(spec)
	r.wantEnd("work", status.Failed)
	want := `
# HELP example_scheduler_tasks_finished Attempts that reached TASK_FINISHED.
# TYPE example_scheduler_tasks_finished counter
example_scheduler_tasks_finished 2
# HELP example_scheduler_tasks_launched Attempts that the master has taken.
# TYPE example_scheduler_tasks_launched counter
example_scheduler_tasks_launched 3
# HELP mesos_scheduler_tasks Tasks of the stored jobs, by state.
# TYPE mesos_scheduler_tasks gauge
mesos_scheduler_tasks{state="cancelled"} 0
mesos_scheduler_tasks{state="failed"} 1
mesos_scheduler_tasks{state="pending"} 0
mesos_scheduler_tasks{state="running"} 0
mesos_scheduler_tasks{state="skipped"} 0
mesos_scheduler_tasks{state="succeeded"} 2
`
	r.check(testutil.GatherAndCompare(registry, strings.NewReader(want),
		"example_scheduler_tasks_finished", "example_scheduler_tasks_launched", "mesos_scheduler_tasks"))
	families, err := registry.Gather()
	r.check(err)
	for _, family := range families {
		total := 0.0
		for _, series := range family.Metric {
			total += series.GetCounter().GetValue() + float64(series.GetSummary().GetSampleCount())
		}
		name := family.GetName()
		if isError := strings.Contains(name, "error"); strings.HasPrefix(name, "example_") && name != "example_scheduler_offers_declined" && (total == 0) != isError {
			t.Errorf("%s adds up to %v", name, total)
		}
	}
}
