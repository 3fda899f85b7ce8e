package simulation

import (
	"fmt"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/core/coretest"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
)

// weather is what goes wrong in a seed. Each seed has its own few kinds of
// fault, since all of them at once would mostly hide one another.
type weather struct {
	// calm seeds have no faults, so that more can be asked of them. Roomy ones never lack resources.
	calm, roomy bool
	// In a crowded seed all jobs have one shape, and there are more tasks than room.
	crowded      bool
	stormEnds    time.Duration
	offerTimeout time.Duration
	// These are chances per effect, call, update, launch and download.
	crashes, badCalls, badUpdates, badLaunches, badDownloads, badChannels float64
	// firewall keeps workers from reaching the scheduler during the storm.
	firewall bool
}

// strikes reports whether a fault with the given chance happens now.
func (w *world) strikes(chance float64) bool { return w.now < w.stormEnds && w.chance(chance) }

func (w *world) planWeather() {
	w.config = core.Config{
		UnreachableGrace: pick(w, 20*time.Second, 5*time.Minute), StagingTimeout: 2 * time.Minute,
		ExecutorID: func(v *record.Version, resources []mesos.Resource) string {
			return fmt.Sprintf("%s.%d.%d(%s)", v.Spec.Name, v.Job, v.Number, coretest.Resources(resources))
		},
	}
	w.config.Workers = pick(w, "", job.WorkersAuto, job.WorkersAuto)
	if w.seed%4 == 3 { // so that offers wait for their round, as they do on a large cluster
		w.config.AgentsPerRound, w.config.MaxLaunching = 1, 1
	}
	w.stormEnds = w.between(20*time.Second, 4*time.Minute)
	w.crowded = w.chance(0.2)
	if w.calm = w.chance(0.25); w.calm {
		w.roomy = !w.crowded && w.chance(0.4)
		w.after(0, w.referee.watchWaitingWork)
		return
	}
	w.crashes = pick(w, 0, 0.005, 0.03)
	w.badCalls, w.badUpdates = pick(w, 0, 0.03, 0.2), pick(w, 0, 0.03, 0.2)
	w.badLaunches, w.badDownloads = pick(w, 0, 0, 0.1), pick(w, 0, 0.3, 0.9)
	w.badChannels, w.firewall = pick(w, 0, 0.01, 0.1), w.chance(0.15)
	w.offerTimeout = pick(w, 0, 0, 5*time.Second, 20*time.Second)
	for _, fault := range []func(){
		w.crash, w.dropStream, w.silenceStream, w.master.failOver, w.removeFramework, w.partitionAgent, w.partitionAgent,
		w.loseAgent, w.drainAgent, w.spoilAgent, w.announceMaintenance, w.harmTask, w.interrupt,
	} {
		for range pick(w, 0, 0, 0, 1, 2) {
			w.after(w.between(0, pick(w, w.stormEnds/4, w.stormEnds)), fault)
		}
	}
}

func (w *world) planCluster() {
	for slot := range 2 + w.random.IntN(3) {
		if w.crowded && slot == 2 {
			break
		}
		total := resources{cpus: 4000, mem: 2048_000, ports: 1<<12 - 1}
		if w.roomy {
			total = resources{cpus: 200_000, mem: 100_000_000, ports: 1<<64 - 1}
		} else if w.chance(0.3) {
			total.cpus, total.reserved = 2500, 1500
		}
		w.addAgent([]string{"x", "y"}[slot%2], total)
	}
}

func (w *world) dropStream() {
	if s := w.master.stream; s != nil {
		w.logf("FAULT the stream breaks")
		s.cut(w.between(0, time.Second))
		w.after(w.between(0, time.Second), func() { w.master.hungUp(s) })
	}
}

func (w *world) silenceStream() {
	if s := w.master.stream; s != nil {
		w.logf("FAULT the stream goes silent")
		s.cut(75 * time.Second)
	}
}

func (w *world) removeFramework() {
	if w.chance(0.4) && w.master.framework != "" {
		w.logf("FAULT an operator removes the framework")
		w.master.removeFramework()
	}
}

// someAgent picks one that is up and connected, or nil.
func (w *world) someAgent() *agent {
	if a := pick(w, w.agents...); a.linked {
		return a
	}
	return nil
}

func (w *world) partitionAgent() {
	if a := w.someAgent(); a != nil {
		span := w.between(time.Second, pick(w, time.Minute, 3*time.Minute, 12*time.Minute))
		w.logf("FAULT %s is cut off for %v", a.id, span)
		a.unlink()
		w.after(span, func() {
			w.logf("%s is connected again", a.id)
			a.linked = true
			w.master.register(a)
		})
	}
}

func (w *world) loseAgent() {
	a := w.someAgent()
	if a == nil {
		return
	}
	w.logf("FAULT %s dies", a.id)
	a.unlink()
	for _, r := range a.runs {
		if !isTerminal(r.state) {
			r.state = mesos.TASK_GONE
		}
	}
	a.runs, a.executors = nil, nil
	if how := pick(w, unreachable, shutDown, markedGone); how != unreachable {
		w.after(w.between(0, 30*time.Second), func() { w.master.removeAgent(a, how) })
	}
	w.after(w.between(0, time.Minute), func() { w.addAgent(a.rack, a.total) })
}

func (w *world) drainAgent() {
	if a := w.someAgent(); a != nil {
		w.logf("FAULT %s is drained", a.id)
		a.draining = true
		w.master.rescindAll(a)
		for _, r := range a.runs {
			r.kill(mesos.REASON_AGENT_DRAINING.Enum())
		}
		w.after(w.between(time.Second, time.Minute), func() {
			a.draining = false
			w.master.allocateSoon()
		})
	}
}

func (w *world) spoilAgent() {
	a := pick(w, w.agents...)
	w.logf("FAULT every launch on %s will fail", a.id)
	a.spoilt = true
}

func (w *world) announceMaintenance() {
	a := pick(w, w.agents...)
	w.logf("maintenance is announced for %s", a.id)
	a.maintenance = &mesos.Unavailability{Start: mesos.TimeInfo{Nanoseconds: w.clock().Add(time.Minute).UnixNano()},
		Duration: &mesos.DurationInfo{Nanoseconds: int64(time.Minute)}}
}

func (w *world) harmTask() {
	a := pick(w, w.agents...)
	if len(a.runs) == 0 {
		return
	}
	r := pick(w, a.runs...)
	w.logf("FAULT something happens to %s", r.id)
	switch harm := w.random.IntN(4); {
	case harm == 0:
		r.kill(nil)
	case harm == 1:
		r.report(mesos.TASK_GONE, mesos.REASON_CONTAINER_PREEMPTED.Enum(), "preempted")
	case r.executor != "":
		a.stopExecutor(r.executor)
	case r.healthy != nil && r.state == mesos.TASK_RUNNING:
		r.checked(false)
		w.after(4*time.Second, func() {
			if harm == 2 {
				r.checked(true)
			} else {
				r.kill(nil)
			}
		})
	default:
		r.report(mesos.TASK_FAILED, mesos.REASON_EXECUTOR_TERMINATED.Enum(), "Executor terminated")
	}
}

// crashInstance is a service's own fault, so it happens in calm seeds too.
func (w *world) crashInstance() {
	for _, r := range pick(w, w.agents...).runs {
		if r.serves() {
			w.logf("instance %s crashes", r.id)
			w.seen["instance crashed"]++
			w.referee.crashed[r.attempt.Name] = true
			r.exit(true)
			return
		}
	}
}
