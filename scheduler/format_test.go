package scheduler_test

import (
	"flag"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"example.com/mesos-scheduler/internal/testenv"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

var writeFixture = flag.String("write-fixture", "", "write a state directory of the current format to this folder")

// TestWriteFixture makes the fixture for a new format. That of a released format is never written again.
func TestWriteFixture(t *testing.T) {
	if *writeFixture == "" {
		t.Skip("runs only with -write-fixture")
	}
	r := open(t, scheduler.Config{StateDir: *writeFixture})
	input := filepath.Join(r.dir, "input.txt")
	r.check(os.WriteFile(input, []byte("stored input\n"), 0o644))

	done := shellJob("done", 0, `echo "$TASK_ITEM" > out; test "$TASK_ITEM" = good`)
	done.Each, done.Outputs = []string{"good", "bad"}, []string{"out"}
	halfway := shellJob("halfway", 3, `if [ $TASK_INDEX$TASK_ATTEMPT = 11 ]; then sleep 60; fi; cp input.txt out`)
	halfway.MaxRunning, halfway.Outputs, halfway.Files = 1, []string{"out"}, []job.File{{Source: input, Path: "input.txt"}}
	child, service := shellJob("child", 1, "true"), shellJob("service", 0, "sleep 60")
	child.After, service.Service = []string{"halfway"}, &job.Service{Instances: 2}
	_, err := r.SubmitOnce(r.ctx, "key", job.Set{Jobs: []job.Spec{done, halfway, child, service}, Routes: []job.Route{{Model: "chat", Targets: map[string]int{"small": 1}}}})
	r.check(err)
	r.wantEnd("done", status.Failed)
	r.wantEnd("service", status.Running)
	testenv.Eventually(t, "the second task", func() bool {
		return r.task("halfway", 0).State == status.Succeeded && r.task("halfway", 1).State == status.Running
	})
	r.check(r.Close())
}

func TestAStateOfFormat1OpensWholeAndGoesOn(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/format1")); err != nil {
		t.Fatal(err)
	}
	r := open(t, scheduler.Config{StateDir: dir})
	output := func(name string, index int) string {
		file, err := r.OpenOutput(r.ctx, name, index, "out")
		r.check(err)
		defer file.Close()
		content, err := io.ReadAll(file)
		r.check(err)
		return string(content)
	}

	if done := r.wantEnd("done", status.Failed); done.Tasks != (status.Counts{Total: 2, Succeeded: 1, Failed: 1}) || done.Failures[0].Cause != "exit status 1" {
		t.Errorf("the ended job is %+v", done)
	}
	if item, out := r.task("done", 1).Item, output("done", 0); item != "bad" || out != "good\n" {
		t.Errorf("its item is %q, and its output %q", item, out)
	}

	r.wantEnd("child", status.Succeeded)
	var attempts []int
	for index := range 3 {
		attempts = append(attempts, len(r.task("halfway", index).Attempts))
	}
	if !slices.Equal(attempts, []int{1, 2, 1}) || output("halfway", 2) != "stored input\n" {
		t.Errorf("the unfinished job took %v attempts, and made %q", attempts, output("halfway", 2))
	}

	if service := r.wantEnd("service", status.Running).Service; service.Healthy != 2 || r.Directory().Routes[0].Model != "chat" {
		t.Errorf("the service is %+v, and the routes are %v", service, r.Directory().Routes)
	}
	if _, err := r.SubmitOnce(r.ctx, "key", job.Set{Jobs: []job.Spec{shellJob("other", 1, "true")}}); err == nil {
		t.Error("the idempotency key was forgotten")
	}
}
