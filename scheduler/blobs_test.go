package scheduler_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/mesos-scheduler/internal/testcluster"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

// filesJob has an input, and makes an output of it. Its task 1 fails until the rig is released.
func (r *rig) filesJob(name string) job.Spec {
	input := filepath.Join(r.dir, "input")
	r.check(os.WriteFile(input, []byte("the input of "+name), 0o644))
	spec := shellJob(name, 2, `cp input output; [ $TASK_INDEX = 0 -o -e "$DIR/release" ] || { echo last words >&2; exit 1; }`)
	spec.Env, spec.Files, spec.Outputs = map[string]string{"DIR": r.dir}, []job.File{{Path: "input", Source: input}}, []string{"output"}
	return spec
}

func (r *rig) wantOutput(name string, index int) {
	r.Helper()
	file, err := r.OpenOutput(r.ctx, name, index, "output")
	r.check(err)
	defer file.Close()
	if content, err := io.ReadAll(file); err != nil || string(content) != "the input of "+name {
		r.Errorf("the output of task %d of %s is %q, %v", index, name, content, err)
	}
}

// wantFilesOf finds the output, the kept log and the input of a filesJob that has failed.
func (r *rig) wantFilesOf(name string) {
	r.Helper()
	r.wantOutput(name, 0)
	var log strings.Builder
	if err := r.Logs(r.ctx, &log, name, 1, scheduler.LogOptions{Stderr: true}); !strings.Contains(log.String(), "last words") {
		r.Errorf("the log of the failed task is %q, %v", log.String(), err)
	}
	r.release()
	_, err := r.Retry(r.ctx, name, nil)
	r.check(err)
	r.wantEnd(name, status.Succeeded)
	r.wantOutput(name, 1)
}

func TestTheDatabaseAndTheBlobsAreAWholeState(t *testing.T) {
	t.Parallel()
	r := open(t, scheduler.Config{Master: testcluster.Start(t)})
	r.submit(r.filesJob("early"))
	r.wantEnd("early", status.Failed)
	r.config.Blobs = t.TempDir()
	r.reopen()
	r.check(r.Close())
	elsewhere := t.TempDir()
	r.check(os.Rename(filepath.Join(r.config.StateDir, "state.db"), filepath.Join(elsewhere, "state.db")))
	r.config.StateDir = elsewhere
	r.reopen()
	r.wantFilesOf("early")
}
