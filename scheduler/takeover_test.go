package scheduler_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"example.com/mesos-scheduler/internal/backup"
	"example.com/mesos-scheduler/internal/blobs"
	"example.com/mesos-scheduler/internal/testcluster"
	"example.com/mesos-scheduler/internal/testenv"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

func (r *rig) restoreInto(dir string) {
	r.Helper()
	var file bytes.Buffer
	r.check(r.Backup(r.ctx, &file))
	_, err := backup.Restore(r.ctx, bytes.NewReader(file.Bytes()), blobs.Config{StateDir: dir})
	r.check(err)
}

// openHeld opens another state with the rig's settings.
func (r *rig) openHeld(dir string) *rig {
	r.Helper()
	held := *r
	held.config.StateDir = dir
	s, err := scheduler.Open(held.config)
	r.check(err)
	r.Cleanup(func() { r.check(s.Close()) })
	if held.Scheduler = s; !errors.Is(s.Connect(r.ctx), scheduler.ErrHeld) {
		r.Fatal("the state is not held")
	}
	return &held
}

func (r *rig) startService(name string) {
	r.Helper()
	service := shellJob(name, 0, "sleep 600")
	service.Service = &job.Service{Instances: 1}
	r.submit(service)
	r.wantEnd(name, status.Running)
}

func TestARestoreDrillDisturbsNothingUntilAnAdminTakesOver(t *testing.T) {
	t.Parallel()
	live := open(t, scheduler.Config{Master: testcluster.Start(t)})
	live.submit(live.filesJob("files"))
	live.wantEnd("files", status.Failed)
	live.startService("older")
	live.submit(live.ledgerJob("halfway", 1))
	live.awaitStarts(1)
	dir := t.TempDir()
	live.restoreInto(dir)
	live.release()
	live.wantEnd("halfway", status.Succeeded)
	live.startService("newer")

	held := live.openHeld(dir)
	held.check(held.Close())
	held = live.openHeld(dir) // a restart does not end the hold
	held.wantOutput("files", 0)
	if _, err := held.Submit(held.ctx, job.Set{Jobs: []job.Spec{shellJob("refused", 1, "true")}}); !errors.Is(err, scheduler.ErrHeld) {
		t.Errorf("a submission gives %v", err)
	}
	if err := held.Teardown(held.ctx); !errors.Is(err, scheduler.ErrHeld) {
		t.Errorf("a teardown gives %v", err)
	}
	want := []status.TakeoverJob{{Name: "newer", Kill: 1}, {ID: 3, Name: "halfway", RunAgain: 1}, {ID: 2, Name: "older", Adopt: 1}}
	testenv.Eventually(t, "the plan to be right, once the master has forgotten what has ended", func() bool {
		plan, err := held.PlanTakeover(held.ctx)
		held.check(err)
		return plan.Connected && slices.Equal(plan.Jobs, want)
	})
	if !live.Ready() || len(live.task("newer", 0).Attempts) != 1 {
		t.Fatal("the drill has disturbed the live server")
	}

	held.check(held.TakeOver(held.ctx))
	<-live.Done()
	live.check(live.Close())
	testenv.Eventually(t, "the restored server to be ready", held.Ready)
	live.openHeld(live.config.StateDir) // as after a reboot
	held.startService("newer")          // its first task has the very id of the one that had to be killed
	held.wantEnd("halfway", status.Succeeded)
	held.wantFilesOf("files")
	if task := held.task("older", 0); len(task.Attempts) != 1 || task.State != status.Running {
		t.Errorf("the instance that was to be adopted: %+v", task)
	}
	// A Mesos agent drops a launch while the executor of the killed task lingers, which uses no retry.
	if task := held.task("newer", 0); slices.ContainsFunc(task.Attempts, func(a status.Attempt) bool { return a.Outcome != "" && a.Outcome != status.OutcomeDropped }) {
		t.Errorf("the instance with a used id: %+v", task)
	}
	held.check(held.Teardown(held.ctx))
}

func TestAHeldStateFiresAndPrunesNothing(t *testing.T) {
	t.Parallel()
	live := open(t, scheduler.Config{})
	live.submit(live.filesJob("files"))
	live.wantEnd("files", status.Failed)
	ticker := shellJob("ticker", 1, "true")
	ticker.Schedule = &job.Schedule{Cron: "@every 1s"}
	live.submit(ticker)
	dir := t.TempDir()
	live.restoreInto(dir)
	live.config.Retention = time.Millisecond
	held := live.openHeld(dir)
	newest := func(r *rig) uint64 {
		page, err := r.Jobs(r.ctx, status.JobFilter{Limit: 1})
		r.check(err)
		return page.Jobs[0].ID
	}
	before := newest(held)
	testenv.Eventually(t, "the live server to fire twice", func() bool { return newest(live) >= before+2 })
	if held.wantOutput("files", 0); newest(held) != before {
		t.Error("a schedule of the held state has fired")
	}
	held.check(held.TakeOver(held.ctx))
	testenv.Eventually(t, "a firing, and the old job to be pruned", func() bool {
		_, err := held.Job(held.ctx, "files")
		schedule, _ := held.Schedules().Get(held.ctx, "ticker")
		return errors.Is(err, scheduler.ErrNotFound) && schedule.LastResult == status.Succeeded
	})
}

func TestACopyIsHeldAndAMovedStateGoesOn(t *testing.T) {
	t.Parallel()
	live := open(t, scheduler.Config{Master: testcluster.Start(t)})
	live.startService("web")
	live.check(live.Close())
	copied, moved := filepath.Join(t.TempDir(), "copied"), filepath.Join(t.TempDir(), "moved")
	for _, dir := range []string{copied, moved} {
		live.check(os.CopyFS(dir, os.DirFS(live.config.StateDir)))
	}
	live.config.StateDir = moved
	live.reopen()
	held := live.openHeld(copied)
	live.check(errors.Join(held.Close(), live.Close()))
	live.openHeld(copied) // also while the original restarts
	live.reopen()
	testenv.Eventually(t, "the moved state to be ready", live.Ready)
	if task := live.task("web", 0); len(task.Attempts) != 1 || task.State != status.Running {
		t.Errorf("the instance: %+v", task)
	}
}

func TestACopyOnAnotherMasterLeavesTheOriginalsFilesAlone(t *testing.T) {
	t.Parallel()
	live := open(t, scheduler.Config{Master: testcluster.Local(t, testcluster.Plain()).Addr(), Blobs: t.TempDir()})
	live.submit(live.ledgerJob("waiting", 2))
	live.awaitStarts(1)
	live.check(live.Close())
	copied := t.TempDir()
	live.check(os.CopyFS(copied, os.DirFS(live.config.StateDir)))
	live.reopen()
	live.config.Master = testcluster.Local(t, testcluster.Plain()).Addr()
	if plan, err := live.openHeld(copied).PlanTakeover(live.ctx); err != nil || plan.Prunes != live.config.Blobs {
		t.Errorf("the plan: %+v, %v", plan, err)
	}
}
