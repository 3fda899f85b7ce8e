package scheduler

import (
	"errors"
	"testing"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
)

func TestWhatOnlyAnAdminsJobMayAskFor(t *testing.T) {
	config := Config{Master: "master:5050", User: "mesos", Allowed: &Allowed{
		Users: []string{"bob"}, Docker: []string{"privileged", "user", "mount", "shm-size"}, Volumes: []string{"/scratch", "/data:ro"}}}
	volume := func(host string, readOnly bool) job.Spec {
		return job.Spec{Volumes: []job.Volume{{Host: host, Container: "/v", ReadOnly: readOnly}}}
	}
	parameter := func(p string) job.Spec { return job.Spec{Docker: &job.Docker{Parameters: []string{p}}} }
	for name, c := range map[string]struct {
		spec    job.Spec
		allowed bool
	}{
		"her own user":          {job.Spec{User: "ann"}, true},
		"an allowed user":       {job.Spec{User: "bob"}, false},
		"the server's user":     {job.Spec{User: "mesos"}, false},
		"privileged":            {job.Spec{Docker: &job.Docker{Privileged: true}}, false},
		"a user by parameter":   {parameter("user=0"), false},
		"a mount by parameter":  {parameter("mount=type=bind,src=/,dst=/v"), false},
		"a harmless parameter":  {parameter("shm-size=1g"), true},
		"a loader's variable":   {job.Spec{Env: map[string]string{"LD_PRELOAD": "x.so"}}, false},
		"an alias for one":      {job.Spec{EnvAlias: map[string]string{"LD_PRELOAD": "TASK_ITEM"}}, false},
		"a listed path":         {volume("/scratch/", false), true},
		"a read-only path":      {volume("/data", true), true},
		"writing to that":       {volume("/data", false), false},
		"what may be a link":    {volume("/scratch/link", false), false},
		"a way back from there": {volume("/scratch/link/..", false), false},
	} {
		c.spec.Image = "image"
		if err := config.checkFor(&record.User{Name: "ann", UnixUser: "ann"}, &c.spec); (err == nil) != c.allowed || (err != nil && !errors.Is(err, ErrForbidden)) {
			t.Errorf("%s: %v", name, err)
		}
		if err := config.checkFor(&record.User{Name: "ann", UnixUser: "ann", Admin: true}, &c.spec); err != nil {
			t.Errorf("%s, for an admin: %v", name, err)
		}
	}
}
