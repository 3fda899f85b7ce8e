package simulation

import (
	"time"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/core/coretest"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

// process is one life of the scheduler. It drives the core as the event loop does.
type process struct {
	*world
	core       *core.Core
	committing *core.Batch
	tickAt     time.Time

	// framework is the id that the next subscription asks for.
	framework     string
	stream        *stream
	subscriptions int
	// channels are the workers' connections, by their numbers from 1.
	channels []*channel
	// stopping is set from an interrupt, and tearingDown if a teardown follows it.
	stopping, tearingDown bool
}

func (w *world) startProcess() {
	w.logf("the scheduler starts")
	w.timekeeper.lifeBegan, w.timekeeper.caughtUp = w.clock(), 0
	restored, err := core.New(w.config, w.clock(), w.disk.Load())
	if err != nil {
		w.failf("the core cannot start from what it stored: %v", err)
	}
	w.process = &process{world: w, core: restored, framework: restored.FrameworkID()}
	w.process.later(w.between(0, 50*time.Millisecond), w.process.connect)
	w.process.step(core.Tick{})
}

func (p *process) alive() bool { return p.process == p }

// later does something unless the process has died by then.
func (p *process) later(delay time.Duration, do func()) {
	p.after(delay, func() {
		if p.alive() {
			do()
		}
	})
}

// crash stops the process dead. A commit that is under way happens whole or not at all.
func (w *world) crash() {
	p := w.process
	if p == nil {
		return
	}
	w.logf("FAULT the scheduler crashes")
	if p.committing != nil && w.chance(0.5) {
		w.seen["crash after a commit"]++
		w.write(&p.committing.Writes)
	} else if p.committing != nil {
		w.seen["crash before a commit"]++
	}
	p.exit()
}

func (p *process) exit() {
	p.process = nil
	p.referee.processEnded()
	for _, c := range p.channels {
		c.cut()
	}
	if s := p.stream; s != nil {
		p.after(p.between(0, time.Second), func() { p.master.hungUp(s) })
	}
	p.after(p.between(0, pick(p.world, time.Second, time.Second, 90*time.Second)), p.startProcess)
}

// step reports whether the core took the input.
func (p *process) step(input core.Input) bool {
	effects, err := p.core.Step(p.clock(), input)
	if err != nil {
		p.logf("refused: %v", err)
	}
	p.perform(&effects)
	if p.alive() {
		p.referee.stepped(p.core, &effects)
		p.carryOn()
	}
	return err == nil
}

// carryOn starts a commit if the disk is free, and sets the timer.
func (p *process) carryOn() {
	if p.committing == nil {
		if batch, due := p.core.Flush(); due {
			p.startCommit(&batch)
		} else {
			p.referee.atRest(p.core)
			p.checkPunctual()
		}
	}
	if wake := p.core.Wake(); p.alive() && !wake.IsZero() && (p.tickAt.IsZero() || wake.Before(p.tickAt)) {
		p.tickAt = wake
		p.later(max(0, wake.Sub(p.clock())), func() {
			if p.tickAt.Equal(wake) {
				p.tickAt = time.Time{}
				p.step(core.Tick{})
			}
		})
	}
}

func (p *process) startCommit(batch *core.Batch) {
	p.committing = batch
	takes := p.between(time.Millisecond, 20*time.Millisecond)
	if p.strikes(p.crashes) {
		takes = p.between(0, 3*time.Second)
	}
	p.later(takes, func() {
		if p.strikes(p.crashes) {
			p.crash()
			return
		}
		p.committing = nil
		p.write(&batch.Writes)
		if p.perform(&batch.Then); p.alive() {
			p.carryOn()
		}
	})
}

func (w *world) write(writes *record.Writes) {
	for i := range writes.Tasks {
		if w.tracing {
			w.logf("    disk: %s", coretest.Task(&writes.Tasks[i]))
		}
		w.referee.storing(&writes.Tasks[i])
	}
	w.checkNoTimeIsLost(writes)
	w.checkEndEvents(writes)
	w.disk.Commit(writes)
	w.checkFirings()
	w.referee.stored(writes)
}

// perform may crash before any effect.
func (p *process) perform(effects *core.Effects) {
	survives := func() bool {
		if p.alive() && p.strikes(p.crashes/2) {
			p.seen["crash between effects"]++
			p.crash()
		}
		return p.alive()
	}
	for _, note := range effects.Notes {
		p.logf("    log: %s", note.Text)
	}
	for _, call := range effects.Calls {
		if survives() {
			p.call(call)
		}
	}
	for _, collect := range effects.Collects {
		if survives() {
			p.download(collect)
		}
	}
	for i := range effects.Orders {
		if survives() {
			p.order(&effects.Orders[i])
		}
	}
	for _, listing := range effects.Listings {
		if survives() {
			p.listOutputs(listing)
		}
	}
	for _, lookup := range effects.Lookups {
		if survives() {
			p.lookUp(lookup)
		}
	}
	for i := range effects.Ends {
		p.readLastLine(&effects.Ends[i])
	}
	if effects.TornDown && p.alive() {
		p.exit()
	}
}

func (p *process) download(collect core.Collect) {
	p.later(p.between(time.Millisecond, 2*time.Second), func() {
		a, result := p.referee.attempts[collect.Attempt], core.Collected{Attempt: collect.Attempt}
		a.sandboxGone = a.sandboxGone || p.strikes(p.badDownloads/10)
		switch {
		case !p.agent(collect.Sandbox.Agent.ID).linked || p.strikes(p.badDownloads):
			result.Error = "no answer"
		case p.strikes(p.badDownloads):
			result.Error, result.Passing = "too many open files", true
			p.seen["download short of descriptors"]++
		case a.sandboxGone:
			result.Error, result.SandboxGone = "not found", true
		}
		if result.Error == "" && !collect.Failed && len(collect.Version.Spec.RequiredOutputs) > 0 && p.chance(0.3) {
			result.Unmatched, a.run.failedItself = collect.Patterns, true
		}
		if collect.Failed {
			p.seen["files of a failure saved"]++
		}
		a.saved, a.saveFailed = a.saved || result.Error == "", a.saveFailed || (result.Error != "" && !result.Passing)
		p.logf("download of %s: error %q", collect.Attempt, result.Error)
		p.step(result)
	})
}

// readLastLine may answer after the task has been retried or its job deleted. There are more lines than groups.
func (p *process) readLastLine(end *core.AttemptEnd) {
	outcome := end.Record.Outcome
	if end.Record.WrittenOff || (outcome != status.OutcomeFailed && outcome != status.OutcomeDropped && outcome != status.OutcomeLost) {
		return
	}
	line := core.LastLine{Attempt: end.ID, Failure: end.Failure, Unstarted: outcome == status.OutcomeDropped, From: "stderr",
		Text: pick(p.world, "", "a", "a", "b", "c", "d", "e", "f", "g", "h", "i")}
	p.later(p.between(time.Millisecond, pick(p.world, time.Second, 30*time.Second)), func() {
		p.logf("last line of %s: %q", line.Attempt, line.Text)
		p.step(line)
	})
}

// interrupt is Ctrl-C. Once all has stopped, the scheduler may tear down, and is started again.
func (w *world) interrupt() {
	p := w.process
	if p == nil || p.stopping {
		return
	}
	w.logf("user: interrupt")
	p.stopping = true
	p.step(core.Interrupt{})
	var leave func()
	leave = func() {
		switch {
		case !p.core.Quiet() || p.committing != nil:
			p.later(3*time.Second, leave)
		case p.chance(0.5):
			p.tearingDown = true
			p.step(core.Teardown{})
		default:
			p.exit()
		}
	}
	p.later(0, leave)
}
