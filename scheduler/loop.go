package scheduler

import (
	"context"
	"fmt"
	"time"

	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/caller"
	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/master"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/results"
	"example.com/mesos-scheduler/status"
)

// inboxSize lets the event stream run a little ahead of the loop, and no further.
const inboxSize = 1024

// longestSleep is how late an alarm may be when the clock is set forward or the machine has slept. A timer notices neither.
const longestSleep = 30 * time.Second

// loop is the state of the event loop, which is the core's driver: it gives the
// core its inputs and carries out its effects. Only the loop's goroutine touches
// these fields. Other goroutines send it functions to run, through the inbox.
type loop struct {
	inbox chan func()
	core  *core.Core

	// stream is the latest subscription, and subscription is the number that the core's calls know it by.
	stream       *master.Stream
	subscription int
	connection   status.Connection
	// connectError is the cause of connection.Error.
	connectError error
	tornDown     bool
	// keptBack are the offers that wait for the end of a takeover.
	keptBack []*sched.Event

	// asker is the user for whom [ask] is running a function, or empty.
	asker string
	// replies are closed once all that has happened so far is on disk.
	replies []chan struct{}
	// collections are the downloaded outputs that the core has been told of since the last commit began.
	collections []*results.Collection
	// logsDue counts, by job, the failed attempts whose logs are being fetched.
	logsDue map[record.JobID]int
	// changed is closed and replaced when a job has ended, or a service or the connection has changed.
	changed chan struct{}
	// directoryStale is set until the next snapshot of services is published.
	directoryStale bool
}

// commit is a batch on its way to the disk, with those who wait for it. The
// batch has the Writes to store, and in Then the effects that must follow them.
type commit struct {
	core.Batch
	replies     []chan struct{}
	collections []*results.Collection
	err         error
}

func (s *Scheduler) startLoop(snapshot record.Snapshot, wasEmbedded bool, earlierURL string) error {
	state, err := core.New(core.Config{
		UnreachableGrace: s.config.UnreachableGrace, StagingTimeout: s.config.StagingTimeout,
		RetryDelay: s.config.RetryDelay, Workers: s.config.Workers, ExecutorID: s.builder.ExecutorID, LastAlive: s.lastAlive(),
		OneUnixUser: s.config.embedded(), DiscoveryURL: s.builder.DiscoveryURLs(), EarlierDiscoveryURL: earlierURL,
	}, now(), snapshot)
	if err != nil {
		return invalidf("the state in %s is damaged: %v", s.config.StateDir, err)
	}
	s.loop = loop{core: state, inbox: make(chan func(), inboxSize), changed: make(chan struct{}), logsDue: map[record.JobID]int{}}
	if wasEmbedded && len(snapshot.Jobs) > 0 {
		s.step(core.FrameworkRemoved{Why: "the embedded cluster stopped", SandboxesGone: true})
	}
	s.publishDirectory()
	s.tokens.Update(snapshot.Users)
	s.warnOfServices()
	s.reportSchedules(&record.Writes{Schedules: snapshot.Schedules})
	s.workers.Go(s.run)
	s.config.Metrics.WatchUsers(s.Users().forMetrics)
	return nil
}

// now is in UTC, as records are, and has no monotonic reading to differ from stored times by.
func now() time.Time { return time.Now().UTC() }

// run is the event loop. One commit is under way at a time, and the next covers
// all that arrives meanwhile, so the disk's latency does not limit the rate.
func (s *Scheduler) run() {
	l := &s.loop
	timer := time.NewTimer(0)
	defer timer.Stop()
	var timerAt time.Time
	committed, committing := make(chan *commit, 1), false
	for {
		select {
		case do := <-l.inbox:
			do()
			// What is already waiting joins the same commit.
			for range len(l.inbox) {
				(<-l.inbox)()
			}
		case <-timer.C:
			// For a held state no schedule fires, and no time runs out.
			if timerAt = (time.Time{}); s.hold.why() == "" {
				s.step(core.Tick{})
			}
		case done := <-committed:
			committing = false
			if done.err != nil {
				s.stop(fmt.Errorf("%w; nothing that could not be stored was launched or acknowledged, so the same command goes on from here", done.err))
				return
			}
			s.tokens.Update(done.Writes.Users)
			s.events.Stored(done.Writes.Events)
			s.reportCached(&done.Writes)
			s.reportSchedules(&done.Writes)
			s.perform(&done.Then)
			s.publish()
			for _, reply := range done.replies {
				close(reply)
			}
		case <-s.ctx.Done():
			return
		}
		s.publish()
		if !committing {
			committing = s.startCommit(committed)
		}
		if wake := l.core.Wake(); !wake.IsZero() && s.hold.why() == "" && (timerAt.IsZero() || wake.Before(timerAt)) {
			timerAt = wake
			timer.Reset(min(time.Until(wake), longestSleep))
		}
	}
}

// startCommit stores what the core has changed, on another goroutine, and sends the
// result to committed. It returns false if there is nothing to store and nobody waits.
func (s *Scheduler) startCommit(committed chan<- *commit) bool {
	l := &s.loop
	batch, due := l.core.Flush()
	if !due && len(l.replies)+len(l.collections) == 0 {
		return false
	}
	next := &commit{Batch: batch, replies: l.replies, collections: l.collections}
	l.replies, l.collections = nil, nil
	if batch.Writes.Empty() && len(next.collections) == 0 {
		committed <- next
		return true
	}
	s.workers.Go(func() {
		began := time.Now()
		next.err = s.store.Commit(&next.Writes)
		s.config.Metrics.Committed(time.Since(began))
		if next.err == nil {
			// Outputs are in the results folder before anyone hears that their task has succeeded.
			next.err = s.results.Settle(s.ctx, next.collections, &next.Writes)
		}
		committed <- next
	})
	return true
}

// step is try for the inputs that the core cannot refuse, such as the time. It logs an error as a fault.
func (s *Scheduler) step(input core.Input) {
	launched, err := s.try(input)
	if launched > 0 { // on offers that had to wait
		s.config.Metrics.Round(launched)
	}
	if err != nil {
		s.config.Logger.Error("internal fault", "input", fmt.Sprintf("%T", input), "error", err)
	}
}

// try gives the core one input, and carries out the effects that need no commit.
// The core calls the input's apply method, and then places tasks on the offers that wait.
func (s *Scheduler) try(input core.Input) (launched int, err error) {
	if s.loop.asker != "" {
		input = core.Asked{User: s.loop.asker, Command: input}
	}
	effects, err := s.loop.core.Step(now(), input)
	s.perform(&effects)
	return effects.Launched, err
}

// perform carries out effects. It hands those that need the network or the disk
// to other goroutines, whose answers come back through the inbox.
func (s *Scheduler) perform(effects *core.Effects) {
	l := &s.loop
	for _, call := range effects.Calls {
		out := outgoing{Call: call}
		if call.Subscription == l.subscription {
			out.stream = l.stream
		}
		s.calls.Put(out)
	}
	for _, collect := range effects.Collects {
		s.downloads.Put(collect.Sandbox.Agent.ID, func() { s.collect(collect) })
	}
	for _, request := range effects.Lookups {
		s.downloads.Put(ownDisk, func() { s.lookUp(request) })
	}
	for _, request := range effects.Listings {
		s.workers.Go(func() { s.listOutputs(request) })
	}
	for i := range effects.Orders {
		s.hub.Send(&effects.Orders[i])
		for _, launch := range effects.Orders[i].Assign {
			s.config.Metrics.Launched(launch.Waited)
		}
	}
	for i := range effects.Ends {
		s.attemptEnded(&effects.Ends[i])
	}
	for _, note := range effects.Notes {
		s.config.Logger.Log(s.ctx, note.Level, note.Text)
	}
	if effects.Finished > 0 {
		s.config.Metrics.Finished(effects.Finished)
	}
	l.directoryStale = l.directoryStale || effects.DirectoryChanged
	l.tornDown = l.tornDown || effects.TornDown
	if effects.JobsChanged || effects.TornDown || (len(effects.Ends) > 0 && l.core.Quiet()) {
		l.announce()
	}
}

func (l *loop) announce() {
	close(l.changed)
	l.changed = make(chan struct{})
}

// publish updates all that is read without asking the loop.
func (s *Scheduler) publish() {
	overview := s.overview()
	s.config.Metrics.Show(&overview)
	s.ready.Store(overview.Ready)
	if s.loop.directoryStale {
		s.loop.directoryStale = false
		s.publishDirectory()
	}
}

func (s *Scheduler) publishDirectory() {
	directory := s.loop.core.Directory()
	s.directory.Store(directory)
	s.config.Metrics.ShowServices(directory)
}

// post runs do on the loop, unless the scheduler stops first.
func (s *Scheduler) post(do func()) {
	select {
	case s.loop.inbox <- do:
	case <-s.ctx.Done():
	}
}

// ask runs do on the loop, and returns its answer once all that it saw or did
// is on disk. So no caller is ever told what a crash could take back.
// Whatever do gives the core is recorded as a command of the context's user.
func ask[T any](ctx context.Context, s *Scheduler, do func(*core.Core) (T, error)) (T, error) {
	var answer, none T
	var err error
	stored := make(chan struct{})
	s.post(func() {
		s.loop.asker = caller.From(ctx).Name
		answer, err = do(s.loop.core)
		s.loop.asker = ""
		s.loop.replies = append(s.loop.replies, stored)
	})
	select {
	case <-stored:
		return answer, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	case <-s.ctx.Done():
		return none, s.Err()
	}
}

// await asks again after each change, until do says that it is done.
func await[T any](ctx context.Context, s *Scheduler, do func(*core.Core) (answer T, done bool, err error)) (T, error) {
	for {
		var changed <-chan struct{}
		answer, err := ask(ctx, s, func(c *core.Core) (T, error) {
			answer, done, err := do(c)
			if !done {
				changed = s.loop.changed
			}
			return answer, err
		})
		if err != nil || changed == nil {
			return answer, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return answer, context.Cause(ctx)
		case <-s.ctx.Done():
			return answer, s.Err()
		}
	}
}
