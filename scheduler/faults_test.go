package scheduler_test

import (
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"example.com/mesos-scheduler/internal/localcluster"
	"example.com/mesos-scheduler/internal/testcluster"
	"example.com/mesos-scheduler/internal/testenv"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

func quickCluster() localcluster.Config {
	config := testcluster.Plain()
	config.CPUs, config.HeartbeatInterval, config.UpdateRetryInterval = 1, 200*time.Millisecond, 200*time.Millisecond
	return config
}

func inject(r *rig, cluster *localcluster.Cluster, faults ...localcluster.Fault) {
	r.Helper()
	for _, fault := range faults {
		// A fault of the stream has to wait for the subscription that follows the one before.
		testenv.Eventually(r, "a chance for "+string(fault.Type), func() bool { return cluster.Inject(fault) == nil })
	}
}

// mishap is what goes wrong before a job is submitted, and while its first tasks run.
type mishap struct {
	before, during    []localcluster.Fault
	standby, reserved bool
}

func TestEachTaskRunsOnceWhateverGoesWrong(t *testing.T) {
	type faults = []localcluster.Fault
	mishaps := map[string]mishap{
		"the stream drops":       {during: faults{{Type: localcluster.DropStream}}},
		"the stream goes silent": {during: faults{{Type: localcluster.SilenceStream}}},
		"a record is broken":     {during: faults{{Type: localcluster.CorruptRecord}}},
		"an ACCEPT is lost":      {before: faults{{Type: localcluster.LoseCalls, Call: "ACCEPT"}}},
		"its answer is lost":     {before: faults{{Type: localcluster.LoseAnswers, Call: "ACCEPT"}}},
		"an offer is rescinded":  {before: faults{{Type: localcluster.RescindOnAccept}}},
		"REVIVE fails":           {before: faults{{Type: localcluster.AnswerStatus, Call: "REVIVE", Status: http.StatusInternalServerError, Count: 2}}},
		"acks are lost":          {before: faults{{Type: localcluster.LoseCalls, Call: "ACKNOWLEDGE", Count: 5}}},
		"updates come twice":     {before: faults{{Type: localcluster.DuplicateUpdates, Count: 100}}},
		"the master restarts":    {during: faults{{Type: localcluster.RestartMaster, Duration: 200 * time.Millisecond}}},
		"the master is standby":  {standby: true},
		"CPUs are reserved":      {reserved: true},
	}
	all := mishap{standby: true, reserved: true}
	for _, m := range mishaps {
		all.before, all.during = append(all.before, m.before...), append(all.during, m.during...)
	}
	mishaps["all at once"] = all

	for name, m := range mishaps {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const tasks = 20
			shape, config := quickCluster(), scheduler.Config{Role: "batch"}
			if m.standby {
				shape.Standbys = 1
			}
			if m.reserved {
				shape.Resources = []string{"cpus(batch):0.9;cpus:0.1"}
			}
			cluster := testcluster.Local(t, shape)
			config.Master = cluster.Addrs()[shape.Standbys]
			r := open(t, config)

			inject(r, cluster, m.before...)
			r.submit(r.ledgerJob("work", tasks))
			r.awaitStarts(8)
			inject(r, cluster, m.during...)
			r.release()
			r.wantEnd("work", status.Succeeded)
			r.wantEachStartedOnce(tasks)
		})
	}
}

func TestARestartAdoptsRunningTasks(t *testing.T) {
	t.Parallel()
	r := open(t, scheduler.Config{Master: testcluster.Start(t)})
	r.submit(r.ledgerJob("work", 3))
	r.awaitStarts(3)
	r.reopen()
	testenv.Eventually(t, "reconciliation", r.Ready)
	r.release()
	r.wantEnd("work", status.Succeeded)
	r.wantEachStartedOnce(3)
}

func TestAnUnreachableAgentGetsItsGrace(t *testing.T) {
	t.Parallel()
	cluster := testcluster.Local(t, quickCluster())
	r := open(t, scheduler.Config{Master: cluster.Addr()})
	r.submit(r.ledgerJob("work", 1))
	r.awaitStarts(1)
	agent := r.task("work", 0).Attempts[0].AgentID

	inject(r, cluster, localcluster.Fault{Type: localcluster.AgentUnreachable, Agent: agent})
	testenv.Eventually(t, "the reason", func() bool {
		j, _ := r.Job(r.ctx, "work")
		return strings.Contains(j.Waiting, "is unreachable")
	})
	inject(r, cluster, localcluster.Fault{Type: localcluster.RestoreAgent, Agent: agent})
	r.release()
	r.wantEnd("work", status.Succeeded)
	r.wantEachStartedOnce(1)
}

func TestLostWorkRunsAgainUnlessItMustNot(t *testing.T) {
	for _, fault := range []localcluster.FaultType{localcluster.AgentUnreachable, localcluster.DrainAgent, localcluster.RemoveAgent, localcluster.RemoveFramework} {
		for onLost, want := range map[job.OnLost]status.State{job.OnLostRetry: status.Succeeded, job.OnLostFail: status.Failed} {
			t.Run(string(fault)+"/"+string(onLost), func(t *testing.T) {
				t.Parallel()
				cluster := testcluster.Local(t, quickCluster())
				r := open(t, scheduler.Config{Master: cluster.Addr(), UnreachableGrace: 100 * time.Millisecond})
				spec := r.ledgerJob("work", 1)
				spec.OnLost = onLost
				r.submit(spec)
				r.awaitStarts(1)

				inject(r, cluster, localcluster.Fault{Type: fault, Agent: r.task("work", 0).Attempts[0].AgentID})
				testenv.Eventually(t, "the loss", func() bool { return r.task("work", 0).Attempts[0].Outcome == status.OutcomeLost })
				r.release()
				r.wantEnd("work", want)
				if starts := len(r.ledger()); (starts == 2) != (onLost == job.OnLostRetry) {
					t.Errorf("the task started %d times", starts)
				}
			})
		}
	}
}

func TestAnAgentThatFailsLaunchesIsAvoided(t *testing.T) {
	t.Parallel()
	cluster := testcluster.Local(t, quickCluster())
	r := open(t, scheduler.Config{Master: cluster.Addr()})
	inject(r, cluster, localcluster.Fault{Type: localcluster.FailLaunches, Agent: "0"})
	r.submit(shellJob("work", 40, "true"))
	r.wantEnd("work", status.Succeeded)
	page, err := r.Agents(r.ctx, 0, 0)
	r.check(err)
	for _, agent := range page.Agents {
		if avoided, bad := !agent.AvoidedUntil.IsZero(), strings.HasSuffix(agent.ID, "S0"); avoided != bad {
			t.Errorf("agent %s: avoided is %v", agent.ID, avoided)
		}
	}
}

func TestTheLogOnALostAgentIsSaidToBeGone(t *testing.T) {
	t.Parallel()
	cluster := testcluster.Local(t, quickCluster())
	r := open(t, scheduler.Config{Master: cluster.Addr()})
	r.submit(shellJob("work", 1, "true"))
	r.wantEnd("work", status.Succeeded)
	inject(r, cluster, localcluster.Fault{Type: localcluster.RemoveAgent, Agent: r.task("work", 0).Attempts[0].AgentID})
	testenv.Eventually(t, "a plain answer", func() bool {
		err := r.Logs(r.ctx, io.Discard, "work", 0, scheduler.LogOptions{})
		return errors.Is(err, scheduler.ErrNotFound) && strings.Contains(err.Error(), "is gone")
	})
}

func TestATakeoverStopsTheScheduler(t *testing.T) {
	t.Parallel()
	first := open(t, scheduler.Config{Master: testcluster.Start(t)})
	copied := t.TempDir()
	first.check(os.CopyFS(copied, os.DirFS(first.config.StateDir)))
	second := first.openHeld(copied)
	second.check(second.TakeOver(second.ctx))
	defer func() { second.check(second.Teardown(second.ctx)) }()
	testenv.Eventually(t, "the first to stop", func() bool { return first.Err() != nil })
	if err := first.Err(); !errors.Is(err, scheduler.ErrRefused) || !strings.Contains(err.Error(), "taken over") {
		t.Errorf("it stopped with %v", err)
	}
}
