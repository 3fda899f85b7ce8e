package scheduler_test

import (
	"os"
	"strings"
	"testing"

	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

func TestAStateOfFormat2OpensWholeAndGoesOn(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/format2")); err != nil {
		t.Fatal(err)
	}
	r := open(t, scheduler.Config{StateDir: dir})
	if done := r.wantEnd("done", status.Failed); done.Tasks != (status.Counts{Total: 2, Succeeded: 1, Failed: 1}) || r.output("done", 0) != "good\n" {
		t.Errorf("the ended job is %+v", done)
	}
	r.check(r.Logs(r.ctx, new(strings.Builder), "done", 1, scheduler.LogOptions{}))
	r.wantEnd("child", status.Succeeded)
	for index := range 3 {
		if out := r.output("halfway", index); out != "stored input\n" {
			t.Errorf("task %d of the unfinished job made %q", index, out)
		}
	}
	if service := r.wantEnd("service", status.Running).Service; service.Healthy != 2 || r.Directory().Routes[0].Model != "chat" {
		t.Errorf("the service is %+v, and the routes are %v", service, r.Directory().Routes)
	}
	if _, err := r.SubmitOnce(r.ctx, "key", job.Set{Jobs: []job.Spec{shellJob("other", 1, "true")}}); err == nil {
		t.Error("the idempotency key was forgotten")
	}
}
