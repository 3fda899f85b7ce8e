package api_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/mesos-scheduler/artifacts"
	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/internal/web"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
)

// role is how much a caller is trusted. Each may do what the lower ones may.
type role int

const (
	stranger role = iota
	anyUser
	owner
	admin
)

// leastRoles has every route of the API and the dashboard, in the order of the walk: what destroys comes last.
var leastRoles = []struct {
	route string
	least role
}{
	{"GET /{$}", anyUser}, {"GET /", anyUser}, {"GET /static/{file}", anyUser},
	{"GET /jobs", anyUser}, {"GET /jobs/{job}", anyUser}, {"GET /jobs/{job}/tasks", anyUser}, {"GET /jobs/{job}/tasks/{index}", anyUser},
	{"GET /schedules", anyUser}, {"GET /schedules/{schedule}", anyUser}, {"GET /services", anyUser},
	{"GET /models", anyUser}, {"GET /models/{model...}", anyUser}, {"GET /events", anyUser}, {"GET /users", anyUser},
	{"GET /agents", anyUser}, {"GET /agents/{agent}", anyUser},

	{"GET /api/v1/openapi.yaml", anyUser}, {"GET /api/v1/overview", anyUser}, {"GET /api/v1/events", anyUser},
	{"GET /api/v1/agents", anyUser}, {"GET /api/v1/agents/{agent}", anyUser}, {"GET /api/v1/users", anyUser}, {"GET /api/v1/routes", anyUser},
	{"GET /api/v1/jobs", anyUser}, {"GET /api/v1/jobs/{job}", anyUser}, {"GET /api/v1/jobs/{job}/history", anyUser},
	{"GET /api/v1/jobs/{job}/tasks", anyUser}, {"GET /api/v1/jobs/{job}/tasks/{index}", anyUser},
	{"GET /api/v1/schedules", anyUser}, {"GET /api/v1/schedules/{schedule}", anyUser},
	// These act on what is the caller's own.
	{"POST /api/v1/artifacts", anyUser}, {"POST /api/v1/artifacts/missing", anyUser}, {"PUT /api/v1/artifacts/{sha256}", anyUser},
	{"POST /api/v1/plan", anyUser}, {"POST /api/v1/jobs", anyUser},
	{"GET /api/v1/secrets", anyUser}, {"PUT /api/v1/secrets/{secret}", anyUser}, {"DELETE /api/v1/secrets/{secret}", anyUser},

	{"GET /api/v1/jobs/{job}/spec", owner}, {"GET /api/v1/jobs/{job}/spec.yaml", owner}, {"GET /api/v1/jobs/{job}/tasks.csv", owner},
	{"GET /api/v1/jobs/{job}/tasks/{index}/logs", owner}, {"GET /api/v1/jobs/{job}/tasks/{index}/logs/size", owner},
	{"GET /api/v1/jobs/{job}/tasks/{index}/outputs", owner}, {"GET /api/v1/jobs/{job}/tasks/{index}/outputs/{path...}", owner},
	{"POST /jobs/{job}/retry", owner}, {"POST /jobs/{job}/tasks/{index}/retry", owner}, {"POST /api/v1/jobs/{job}/retry", owner},
	{"POST /jobs/{job}/restart", owner}, {"POST /jobs/{job}/rollback/{version}", owner},
	{"POST /api/v1/jobs/{job}/restart", owner}, {"POST /api/v1/jobs/{job}/rollback", owner}, {"POST /api/v1/jobs/{job}/scale", owner},
	{"POST /schedules/{schedule}/pause", owner}, {"POST /schedules/{schedule}/resume", owner}, {"POST /schedules/{schedule}/trigger", owner},
	{"POST /api/v1/schedules/{schedule}/pause", owner}, {"POST /api/v1/schedules/{schedule}/resume", owner},
	{"POST /api/v1/schedules/{schedule}/trigger", owner}, {"DELETE /api/v1/schedules/{schedule}", owner},
	{"POST /jobs/{job}/cancel", owner}, {"POST /api/v1/jobs/{job}/cancel", owner}, {"DELETE /api/v1/jobs/{job}", owner},
	{"DELETE /api/v1/routes/{model...}", owner},

	{"POST /api/v1/users/{user}", admin}, {"PATCH /api/v1/users/{user}", admin}, {"POST /api/v1/users/{user}/token", admin},
	{"DELETE /api/v1/users/{user}/token", admin}, {"DELETE /api/v1/users/{user}", admin},
	{"POST /api/v1/backup", admin}, {"GET /takeover", admin}, {"GET /api/v1/takeover", admin}, {"POST /api/v1/takeover", admin},
	{"POST /api/v1/teardown", admin},
}

// private is in all that only a job's owner may read.
const private = "PRIVATE"

func TestEveryRouteAsEachKindOfCaller(t *testing.T) {
	t.Parallel()
	for name, is := range map[string]role{"revoked": stranger, "removed": stranger, "bob": anyUser, "ann": owner, "root": admin} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			tokens, hash := foundATeam(r)
			checkThatAllRoutesAreKnown(r)
			cookie := fmt.Sprintf("Cookie: scheduler_%d=%s", r.server.Addr().Port, api.Pass(tokens[name]))
			for _, entry := range leastRoles {
				method, pattern, _ := strings.Cut(entry.route, " ")
				credentials := []string{"Authorization: Bearer " + tokens[name]}
				if method == http.MethodGet || !strings.HasPrefix(pattern, api.Prefix) {
					credentials = append(credentials, cookie)
				}
				for _, path := range pathsOf(pattern) {
					for _, credential := range credentials {
						got := r.raw(method, path, bodyFor(entry.route), credential, "Content-Type: application/json")
						if problem := judge(got, is, entry.least, hash); problem != "" {
							t.Errorf("%s %s with %.6s %s: %d %.300s", method, path, credential, problem, got.status, got.body)
						}
					}
				}
			}
		})
	}
}

func judge(got reply, is, least role, hash string) (problem string) {
	switch refused := got.status == http.StatusUnauthorized || got.status == http.StatusForbidden; {
	case is < owner && (strings.Contains(got.body, private) || strings.Contains(got.body, hash)):
		return "shows what is the owner's"
	case is == stranger && got.status != http.StatusUnauthorized:
		return "does not ask for a token"
	case is != stranger && is < least && got.status != http.StatusForbidden:
		return "is not forbidden"
	case is >= least && (refused || got.status >= http.StatusInternalServerError):
		return "is not served"
	}
	return ""
}

func checkThatAllRoutesAreKnown(r *rig) {
	served := web.New(r.scheduler, prometheus.NewRegistry(), "", slog.New(slog.DiscardHandler)).Patterns()
	for _, e := range api.Endpoints() {
		served = append(served, e.Method+" "+api.Prefix+e.Path)
	}
	for _, entry := range leastRoles {
		i := slices.Index(served, entry.route)
		if i < 0 {
			r.tb.Fatalf("%s is not served", entry.route)
		}
		served = slices.Delete(served, i, i+1)
	}
	if len(served) > 0 {
		r.tb.Fatalf("say in leastRoles who may use %q", served)
	}
}

// foundATeam gives ann one of everything. It returns the users' tokens, and the hash of her input.
func foundATeam(r *rig) (tokens map[string]string, hash string) {
	tb := r.tb
	tokens = map[string]string{}
	for _, name := range []string{"ann", "bob", "root", "revoked", "removed", "spare"} {
		tokens[name] = must(r.client.AddUser(r.ctx, name, scheduler.UserSettings{Admin: new(name == "root" || name == "removed")}))(tb)
	}
	check(tb, r.client.RevokeToken(r.ctx, "revoked"))
	check(tb, r.client.RemoveUser(r.ctx, "removed"))

	batch := shell("batch", `echo PRIVATE | tee PRIVATE >&2; exit $TASK_INDEX`)
	batch.Each, batch.Outputs = []string{private + "0", private + "1"}, []string{private}
	batch.Files = []job.File{inputFile(tb, private+".in", "content")}
	service, nightly := shell("web", "exec sleep 600 # PRIVATE"), shell("nightly", "true PRIVATE")
	service.Ports, service.Service = []string{"http"}, &job.Service{Instances: 1, Models: &job.Models{Names: []string{"small"}}}
	nightly.Schedule = &job.Schedule{Cron: "@yearly"}
	set := job.Set{Jobs: []job.Spec{batch, service, nightly}, Routes: []job.Route{{Model: "chat", Targets: map[string]int{"small": 1}}}}
	ann := clientOf(tb, r.server.URL(), tokens["ann"])
	must(ann.Upload(r.ctx, artifacts.Hasher{}, set.Jobs))(tb)
	must(ann.Submit(r.ctx, "", set))(tb)
	r.settle("ann/batch")
	r.settle("web")
	return tokens, set.Jobs[0].Files[0].SHA256
}

// pathsOf fills a pattern with what is ann's, and names her jobs in each way that there is.
func pathsOf(pattern string) (paths []string) {
	filled := strings.NewReplacer("{$}", "", "{file}", "live.js", "{index}", "0", "{path...}", private, "{schedule}", "ann%2Fnightly",
		"{model...}", "chat", "{agent}", "127.0.0.1", "{version}", "1", "{user}", "spare", "{secret}", "key",
		"{sha256}", strings.Repeat("0", 64)).Replace(pattern)
	for _, ref := range []string{"ann%2Fbatch", "1", "web"} {
		paths = append(paths, strings.ReplaceAll(filled, "{job}", ref))
	}
	return slices.Compact(paths)
}

func bodyFor(route string) string {
	switch {
	case strings.HasSuffix(route, "/scale"):
		return `{"instances": 1}`
	case strings.HasSuffix(route, "/missing"):
		return `{"sha256": []}`
	case strings.HasPrefix(route, http.MethodGet):
		return ""
	}
	return "{}"
}
