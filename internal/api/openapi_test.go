package api_test

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"maps"
	"net/http"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"example.com/mesos-scheduler/artifacts"
	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/internal/backup"
	"example.com/mesos-scheduler/internal/blobs"
	"example.com/mesos-scheduler/internal/testenv"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

// loadDescription closes every object, so that a field which the file leaves out is a fault.
func loadDescription(t *testing.T) *openapi3.T {
	document := must(openapi3.NewLoader().LoadFromData([]byte(api.Description)))(t)
	check(t, document.Validate(t.Context()))
	for _, schema := range document.Components.Schemas {
		if len(schema.Value.Properties) > 0 {
			schema.Value.AdditionalProperties.Has = new(false)
		}
	}
	return document
}

func documentedPath(e api.Endpoint) string { return strings.ReplaceAll(e.Path, "...}", "}") }

// referee checks real traffic against the description.
type referee struct {
	t        *testing.T
	document *openapi3.T

	mu        sync.Mutex
	succeeded map[string]bool
}

func newReferee(t *testing.T) *referee {
	return &referee{t: t, document: loadDescription(t), succeeded: map[string]bool{}}
}

func (f *referee) watch(next http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", next)
	for _, e := range api.Endpoints() {
		mux.HandleFunc(e.Method+" "+api.Prefix+e.Path, func(w http.ResponseWriter, r *http.Request) {
			input := &openapi3filter.RequestValidationInput{Request: r.Clone(context.Background()), PathParams: map[string]string{},
				Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, IncludeResponseStatus: true, SkipSettingDefaults: true}}
			for _, name := range []string{"job", "index", "path", "model", "sha256", "agent", "secret", "user", "schedule"} {
				input.PathParams[name] = r.PathValue(name)
			}
			var sent bytes.Buffer
			copied := r.WithContext(r.Context())
			copied.Body = io.NopCloser(io.TeeReader(r.Body, &sent))
			answer := &recorder{ResponseWriter: w}
			next.ServeHTTP(answer, copied)
			input.Request.Body = io.NopCloser(&sent)
			f.judge(e, input, answer)
		})
	}
	return mux
}

func (f *referee) judge(e api.Endpoint, input *openapi3filter.RequestValidationInput, answer *recorder) {
	f.mu.Lock()
	defer f.mu.Unlock()
	ctx, item := context.Background(), f.document.Paths.Value(documentedPath(e))
	input.Route = &routers.Route{Spec: f.document, Path: documentedPath(e), PathItem: item, Method: e.Method, Operation: item.GetOperation(e.Method)}
	code := cmp.Or(answer.status, http.StatusOK)
	if code < http.StatusBadRequest {
		f.succeeded[e.Method+" "+e.Path] = true
		if err := openapi3filter.ValidateRequest(ctx, input); err != nil && input.Request.Header.Get(lenient) == "" {
			f.t.Errorf("%s %s was taken, but is not as described: %v", e.Method, input.Request.URL, err)
		}
	}
	if err := openapi3filter.ValidateResponse(ctx, &openapi3filter.ResponseValidationInput{RequestValidationInput: input,
		Status: code, Header: answer.Header(), Body: io.NopCloser(&answer.body), Options: input.Options}); err != nil {
		f.t.Errorf("the answer to %s %s is not as described: %v", e.Method, input.Request.URL, err)
	}
}

// lenient is a header by which a test marks a request that the API takes without describing it.
const lenient = "Test-Lenient"

type recorder struct {
	http.ResponseWriter
	status int
	body   bytes.Buffer
}

func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

func (r *recorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

func (r *recorder) Write(p []byte) (int, error) {
	r.body.Write(p)
	return r.ResponseWriter.Write(p)
}

func TestTheDescriptionListsExactlyTheEndpoints(t *testing.T) {
	var served, described []string
	for _, e := range api.Endpoints() {
		served = append(served, e.Method+" "+documentedPath(e))
	}
	for path, item := range loadDescription(t).Paths.Map() {
		for method := range item.Operations() {
			described = append(described, method+" "+path)
		}
	}
	slices.Sort(served)
	slices.Sort(described)
	if !slices.Equal(served, described) {
		t.Errorf("served:\n%s\ndescribed:\n%s", strings.Join(served, "\n"), strings.Join(described, "\n"))
	}
}

// Traffic shows only the fields that a test happens to fill.
func TestTheDescriptionListsExactlyTheFields(t *testing.T) {
	schemas := loadDescription(t).Components.Schemas
	for name, goType := range map[string]reflect.Type{
		"Submission": reflect.TypeFor[job.Set](), "Retry": reflect.TypeFor[api.RetryRequest](), "Scale": reflect.TypeFor[api.ScaleRequest](),
		"Rollback": reflect.TypeFor[api.RollbackRequest](), "History": reflect.TypeFor[status.History](), "Plan": reflect.TypeFor[status.Plan](), "ShownSpec": reflect.TypeFor[status.Spec](),
		"UserList": reflect.TypeFor[api.UserList](), "UserSettings": reflect.TypeFor[scheduler.UserSettings](), "NewToken": reflect.TypeFor[api.NewToken](),
		"HashList": reflect.TypeFor[api.HashList](), "Problem": reflect.TypeFor[api.Problem](), "RouteList": reflect.TypeFor[api.RouteList](),
		"JobList": reflect.TypeFor[api.JobList](), "JobPage": reflect.TypeFor[status.JobPage](), "TaskPage": reflect.TypeFor[status.TaskPage](),
		"OutputList": reflect.TypeFor[status.Manifest](), "Overview": reflect.TypeFor[status.Overview](), "AgentPage": reflect.TypeFor[status.AgentPage](),
		"SecretList": reflect.TypeFor[api.SecretList](), "SecretValue": reflect.TypeFor[api.SecretValue](),
		"Takeover":     reflect.TypeFor[status.Takeover](),
		"EventPage":    reflect.TypeFor[status.EventPage](),
		"SchedulePage": reflect.TypeFor[status.SchedulePage](),
	} {
		compareFields(t, name, goType, schemas[name].Value)
	}
}

func compareFields(t *testing.T, where string, goType reflect.Type, schema *openapi3.Schema) {
	switch {
	case goType.Kind() == reflect.Pointer:
		compareFields(t, where, goType.Elem(), schema)
	case goType.Kind() == reflect.Slice:
		compareFields(t, where, goType.Elem(), schema.Items.Value)
	case goType.Kind() == reflect.Struct && !schema.Type.Is("string"):
		described := maps.Clone(schema.Properties)
		for field := range goType.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if property := described[name]; property != nil {
				compareFields(t, where+"."+name, field.Type, property.Value)
			} else if name != "-" {
				t.Errorf("%s.%s is not described", where, name)
			}
			delete(described, name)
		}
		for name := range described {
			t.Errorf("%s.%s is described, but there is no such field", where, name)
		}
	}
}

func TestEveryEndpointAnswersAsDescribed(t *testing.T) {
	t.Parallel()
	f := newReferee(t)
	r := openRig(t, scheduler.Config{StateDir: t.TempDir()}, f.watch)
	check(t, r.scheduler.Connect(r.ctx))

	batch, service := shell("batch", `echo log; cp input out; exit "$TASK_ITEM"`), shell("service", "sleep 600")
	batch.Each, batch.Outputs, batch.Files = []string{"0", "3"}, []string{"out", "none"}, []job.File{inputFile(t, "input", "content")}
	service.Ports, service.Service = []string{"http"}, &job.Service{Instances: 1,
		Metrics: &job.Metrics{Port: "http"}, Models: &job.Models{Port: "http", Names: []string{"small"}}}
	files := shell("files", "true")
	files.Table = must(job.EachFile(filepath.Dir(inputFile(t, "own", "of one task").Source), "*"))(t)
	set := job.Set{Jobs: []job.Spec{batch, service, files}, Routes: []job.Route{{Model: "org/chat", Targets: map[string]int{"small": 1}}}}
	must(r.client.Upload(r.ctx, artifacts.Hasher{}, set.Jobs))(t)
	must(r.client.Submit(r.ctx, "key", set))(t)
	r.settle("batch")
	r.settle("service")
	for _, path := range []string{"/openapi.yaml", "/overview", "/agents?search=service&state=active&order=tasks", "/agents/127.0.0.1",
		"/routes", "/jobs?limit=1", "/jobs/batch/tasks?limit=1", "/jobs/service/tasks", "/jobs/batch/tasks.csv",
		"/jobs/batch/tasks/1", "/jobs/batch/tasks/0/logs", "/jobs/batch/tasks/0/logs/size", "/jobs/batch/tasks/0/outputs", "/jobs/batch/tasks/0/outputs/out"} {
		r.call(http.MethodGet, path, "")
	}
	must(r.client.Retry(r.ctx, "batch", &set.Jobs[0], 1))(t)
	for _, path := range []string{"/jobs/batch/spec", "/jobs/files/spec.yaml", "/jobs/service/spec?version=1", "/jobs/service/history"} {
		r.call(http.MethodGet, path, "")
	}
	tendAUser(t, r)
	must(r.client.Plan(r.ctx, set))(t)
	must(r.client.Restart(r.ctx, "service"))(t)
	must(r.client.Rollback(r.ctx, "service", 1))(t)
	must(r.client.Scale(r.ctx, "service", 0))(t)
	must(r.client.Cancel(r.ctx, "batch"))(t)
	r.settle("batch")
	check(t, r.client.Delete(r.ctx, "batch"))
	tendASchedule(t, r)
	check(t, r.client.SetSecret(r.ctx, "key", "hunter2"))
	must(r.client.Secrets(r.ctx))(t)
	check(t, r.client.DeleteSecret(r.ctx, "key"))
	check(t, r.client.DeleteRoute(r.ctx, "org/chat"))
	must(r.client.Events(r.ctx, status.EventFilter{}))(t)
	must(r.client.Events(r.ctx, status.EventFilter{Job: "batch", After: new(uint64), Limit: 2}))(t)
	takeOverFromABackup(t, r, f)
	check(t, r.client.Teardown(r.ctx))

	for _, e := range api.Endpoints() {
		// The referee judges an answer after it has been sent.
		testenv.Eventually(t, "a success of "+e.Method+" "+e.Path, func() bool {
			f.mu.Lock()
			defer f.mu.Unlock()
			return f.succeeded[e.Method+" "+e.Path]
		})
	}
}

func takeOverFromABackup(t *testing.T, r *rig, f *referee) {
	file := r.call(http.MethodPost, "/backup", "").body
	config := scheduler.Config{StateDir: t.TempDir()}
	must(backup.Restore(r.ctx, strings.NewReader(file), blobs.Config{StateDir: config.StateDir}))(t)
	restored := openRig(t, config, f.watch)
	must(restored.client.Overview(r.ctx))(t)
	must(restored.client.PlanTakeover(r.ctx))(t)
	check(t, restored.client.TakeOver(r.ctx))
}

func tendAUser(t *testing.T, r *rig) {
	must(r.client.AddUser(r.ctx, "ada", scheduler.UserSettings{UnixUser: new("ada"), Quota: status.Quota{CPUs: new(2.0)}}))(t)
	check(t, r.client.SetUser(r.ctx, "ada", scheduler.UserSettings{Admin: new(true), Lift: []string{"gpus"}}))
	must(r.client.ReplaceToken(r.ctx, "ada"))(t)
	check(t, r.client.RevokeToken(r.ctx, "ada"))
	must(r.client.Users(r.ctx))(t)
	check(t, r.client.RemoveUser(r.ctx, "ada"))
}

func tendASchedule(t *testing.T, r *rig) {
	yearly := shell("yearly", "exit 1")
	yearly.Schedule = &job.Schedule{Cron: "@yearly", Zone: "Europe/Berlin"}
	must(r.client.Submit(r.ctx, "", job.Set{Jobs: []job.Spec{yearly}}))(t)
	must(r.client.Pause(r.ctx, "yearly"))(t)
	must(r.client.Trigger(r.ctx, "yearly"))(t)
	r.settle("yearly")
	must(r.client.Resume(r.ctx, "yearly"))(t)
	must(r.client.Schedule(r.ctx, "yearly"))(t)
	for result, want := range map[status.State]int{status.Failed: 1, status.Succeeded: 0} {
		if page := must(r.client.Schedules(r.ctx, status.ScheduleFilter{Search: "YEAR", LastResult: result, Limit: 5}))(t); len(page.Schedules) != want {
			t.Errorf("the schedules that last %s: %+v", result, page)
		}
	}
	check(t, r.client.DeleteSchedule(r.ctx, "yearly"))
}
