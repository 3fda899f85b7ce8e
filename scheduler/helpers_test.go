package scheduler_test

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"example.com/mesos-scheduler/internal/testenv"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// rig is a scheduler under test, with a folder in which its tasks leave traces.
type rig struct {
	*testing.T
	*scheduler.Scheduler
	ctx    context.Context
	config scheduler.Config
	dir    string
}

// open starts a scheduler that is torn down with the test.
func open(t *testing.T, config scheduler.Config) *rig {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 90*time.Second)
	r := &rig{T: t, ctx: ctx, config: config, dir: t.TempDir()}
	if config.StateDir == "" {
		r.config.StateDir = t.TempDir()
	}
	r.config.RetryDelay = 20 * time.Millisecond
	r.reopen()
	t.Cleanup(func() {
		defer cancel()
		if r.Err() == nil {
			r.check(r.Teardown(ctx))
		}
		r.check(r.Close())
	})
	return r
}

func (r *rig) reopen() {
	r.Helper()
	if r.Scheduler != nil {
		r.check(r.Close())
	}
	s, err := scheduler.Open(r.config)
	r.check(err)
	r.Scheduler = s
	r.check(r.Connect(r.ctx))
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func shellJob(name string, tasks int, command string) job.Spec {
	return job.Spec{Name: name, Count: tasks, Command: job.Command{Shell: command}, Resources: job.Resources{CPUs: 0.25, MemMiB: 32}}
}

// ledgerJob has tasks that note their start and then wait for release.
func (r *rig) ledgerJob(name string, tasks int) job.Spec {
	spec := shellJob(name, tasks, `echo $TASK_INDEX >> "$DIR/ledger"; until [ -e "$DIR/release" ]; do sleep 0.05; done`)
	spec.Env = map[string]string{"DIR": r.dir}
	return spec
}

func (r *rig) release() { r.check(os.WriteFile(filepath.Join(r.dir, "release"), nil, 0o644)) }

func (r *rig) ledger() []string {
	content, _ := os.ReadFile(filepath.Join(r.dir, "ledger"))
	return strings.Fields(string(content))
}

func (r *rig) awaitStarts(count int) {
	r.Helper()
	testenv.Eventually(r, strconv.Itoa(count)+" starts", func() bool { return len(r.ledger()) >= count })
}

func (r *rig) wantEachStartedOnce(tasks int) {
	r.Helper()
	seen := map[string]bool{}
	for _, index := range r.ledger() {
		seen[index] = true
	}
	if len(seen) != tasks || len(r.ledger()) != tasks {
		r.Errorf("these tasks started: %v; want each of %d once", r.ledger(), tasks)
	}
}

func (r *rig) submit(specs ...job.Spec) []status.Job {
	r.Helper()
	jobs, err := r.Submit(r.ctx, job.Set{Jobs: specs})
	r.check(err)
	return jobs
}

func (r *rig) wantEnd(name string, state status.State) status.Job {
	r.Helper()
	j, err := r.Wait(r.ctx, name)
	if err != nil || j.State != state {
		r.Fatalf("job %s: %v, %+v; want it %s", name, err, j, state)
	}
	return j
}

func (r *rig) task(name string, index int) status.Task {
	r.Helper()
	task, err := r.Task(r.ctx, name, index)
	r.check(err)
	return task
}
