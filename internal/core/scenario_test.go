package core_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/core/coretest"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
)

var update = flag.Bool("update", false, "rewrite the answers in testdata")

// TestScenarios plays the conversations in testdata. A line that starts with
// ">" is said to the core (see script.do), and the indented lines under it are
// all that it does in reply, in order. Unless a scenario says otherwise, commits
// are instant and the master takes every call.
func TestScenarios(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatal("no scenarios", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			want, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			s := newScript(t)
			for line := range strings.Lines(string(want)) {
				if !strings.HasPrefix(line, " ") {
					s.transcript.WriteString(line)
				}
				if command, ok := strings.CutPrefix(line, ">"); ok {
					s.do(strings.TrimSpace(command))
				}
			}
			if *update {
				err = os.WriteFile(path, []byte(s.transcript.String()), 0o644)
			} else {
				err = firstDifference(s.transcript.String(), string(want))
			}
			if err != nil {
				t.Fatalf("%s:%v", path, err)
			}
		})
	}
}

func firstDifference(got, want string) error {
	gotLines, wantLines := strings.Split(got+"(end)", "\n"), strings.Split(want+"(end)", "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			return fmt.Errorf("%d:\n got %s\nwant %s\nif that is right, run with -update", i+1, gotLines[i], wantLines[i])
		}
	}
	return nil
}

// script drives a core as the event loop does.
type script struct {
	lastAlive time.Time

	t          *testing.T
	transcript strings.Builder
	core       *core.Core
	disk       *coretest.Disk
	now        time.Time
	// waitBegan is set during a wait, whose lines show how far into it they are.
	waitBegan time.Time
	muted     bool

	diskStalled bool
	fates       map[string]string // of the next call of a type
	answers     []core.Answered
	delayed     []*core.Call

	offers, frameworks int
	// connections counts those of workers. A scenario speaks for the latest.
	connections int
	agentOf     map[string]string // by task id
	executorOn  map[string]string // the latest, by agent id
	outage      int64
}

func newScript(t *testing.T) *script {
	s := &script{t: t, disk: coretest.NewDisk(), now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), outage: 1,
		fates: map[string]string{}, agentOf: map[string]string{}, executorOn: map[string]string{}}
	s.restart()
	return s
}

func (s *script) restart() {
	config := core.Config{LastAlive: s.lastAlive, Workers: job.WorkersAuto, ExecutorID: func(v *record.Version, _ []mesos.Resource) string { return v.Spec.Name + "-executor" }}
	s.core = must(core.New(config, s.now, s.disk.Load()))
	s.diskStalled, s.answers, s.delayed = false, nil, nil
	s.step(core.Tick{})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s *script) say(format string, args ...any) {
	if s.muted {
		return
	}
	if !s.waitBegan.IsZero() {
		format = "+" + s.now.Sub(s.waitBegan).String() + " " + format
	}
	fmt.Fprintf(&s.transcript, "  "+format+"\n", args...)
}

// step gives the core an input, and then all that follows at the same instant.
func (s *script) step(input core.Input) {
	for input != nil {
		effects, err := s.core.Step(s.now, input)
		if err != nil {
			s.say("error: %v", err)
		}
		s.perform(&effects)
		if !s.diskStalled {
			s.commit()
		}
		input = nil
		if len(s.answers) > 0 {
			input, s.answers = s.answers[0], s.answers[1:]
		} else if wake := s.core.Wake(); !wake.IsZero() && !wake.After(s.now) {
			input = core.Tick{}
		}
	}
}

func (s *script) commit() {
	batch, _ := s.core.Flush()
	w := &batch.Writes
	if w.Meta != nil && w.Meta.FrameworkID != s.disk.Meta.FrameworkID {
		s.say("store framework %q", w.Meta.FrameworkID)
	}
	for i := range w.Tasks {
		s.say("store %s", coretest.Task(&w.Tasks[i]))
	}
	for _, j := range w.Jobs {
		if !j.Ended.IsZero() && s.disk.Jobs[j.ID].Ended.IsZero() {
			s.say("store job %s %s", j.Name, strings.ToUpper(string(must(s.core.Job(s.now, j.ID)).State)))
		}
	}
	for _, id := range w.DeletedJobs {
		s.say("delete job %d", id)
	}
	s.disk.Commit(w)
	s.perform(&batch.Then)
}

func (s *script) perform(effects *core.Effects) {
	for _, note := range effects.Notes {
		s.say("log: %s", note.Text)
	}
	for _, call := range effects.Calls {
		s.send(call)
	}
	for _, collect := range effects.Collects {
		s.say("download %s of %s from %s", collect.Patterns, collect.Attempt, collect.Sandbox.Agent.ID)
	}
	for i := range effects.Orders {
		s.say("%s", coretest.Order(&effects.Orders[i]))
	}
	if effects.TornDown {
		s.say("torn down")
	}
}

func (s *script) send(call *core.Call) {
	for _, launch := range call.Launches {
		s.agentOf[launch.Attempt.String()], s.executorOn[call.AgentID] = call.AgentID, launch.ExecutorID
	}
	fate := s.fates[call.Type.String()]
	delete(s.fates, call.Type.String())
	s.say("%s", strings.TrimSuffix(coretest.Call(call)+" -- "+fate, " -- "))
	switch {
	case fate == "slow":
		s.delayed = append(s.delayed, call)
	case call.WantsAnswer():
		fates := map[string]core.Fate{"": core.Applied, "refused": core.NotApplied, "unanswered": core.Unknown}
		s.answers = append(s.answers, core.Answered{Call: call, Fate: fates[fate]})
	}
}

func (s *script) wait(span time.Duration) {
	s.waitBegan = s.now
	end := s.now.Add(span)
	for wake := s.core.Wake(); !wake.IsZero() && !wake.After(end); wake = s.core.Wake() {
		s.now = wake
		s.step(core.Tick{})
	}
	s.now, s.waitBegan = end, time.Time{}
}
