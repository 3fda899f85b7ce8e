package attempt

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func after(m Machine, events ...Event) Machine {
	for i := range events {
		m.Apply(start.Add(time.Duration(i)*time.Second), &events[i])
	}
	return m
}

func is(kind Kind) Event            { return Event{Kind: kind} }
func ends(kind Kind, way Way) Event { return Event{Kind: kind, Ending: Ending{Way: way}} }

func TestEveryStateIsReachedAndCanEnd(t *testing.T) {
	reached := []State{Launching, Assigned}
	for i := 0; i < len(reached); i++ { // the list grows meanwhile
		for _, to := range nextState[reached[i]] {
			if to != 0 && !slices.Contains(reached, to) {
				reached = append(reached, to)
			}
		}
	}
	for state := Launching; state < Ended; state++ {
		if !slices.Contains(reached, state) || nextState[state][GivenUp] != Ended {
			t.Errorf("%v cannot be reached, or cannot end", state)
		}
	}
	if slices.Max(nextState[Ended][:]) != 0 {
		t.Error("an attempt can leave Ended")
	}
}

func TestTheArchitectureDrawsEveryStateAndOnlyRealTransitions(t *testing.T) {
	page, err := os.ReadFile("../../../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	_, drawing, _ := strings.Cut(string(page), "stateDiagram")
	drawing, _, _ = strings.Cut(drawing, "```")
	for state := Launching; state <= Ended; state++ {
		if !slices.Contains(strings.Fields(strings.ReplaceAll(drawing, ":", " ")), state.String()) {
			t.Errorf("%v is not drawn", state)
		}
	}
	named := map[string][]State{"Alive": {Staging, Starting, Running, Killing}}
	for state := Launching; state <= Ended; state++ {
		named[state.String()] = []State{state}
	}
	for _, arrow := range regexp.MustCompile(`(\w+) --> (\w+)`).FindAllStringSubmatch(drawing, -1) {
		isTarget := func(to State) bool { return slices.Contains(named[arrow[2]], to) }
		if !slices.ContainsFunc(named[arrow[1]], func(from State) bool { return slices.ContainsFunc(nextState[from][:], isTarget) }) {
			t.Errorf("%s is drawn, but is not in the table", arrow[0])
		}
	}
}

func TestHistories(t *testing.T) {
	stopped := func(reason StopReason, sent bool) Machine {
		m := New()
		if m.Stop(reason); sent {
			m.KillSent()
		}
		return m
	}
	for name, c := range map[string]struct {
		got   Machine
		state State
		way   Way
	}{
		"a late report moves nothing back":        {after(New(), is(IsRunning), is(BecameUnreachable), is(IsStarting)), Running, 0},
		"the refusal of a copy is ignored":        {after(New(), is(IsRunning), ends(LaunchRefused, Dropped)), Running, 0},
		"a refusal is borne out":                  {after(New(), ends(LaunchRefused, Dropped), ends(NotFound, Gone)), Ended, Dropped},
		"a recalled launch never arrived":         {after(New(), is(LaunchUnanswered), is(OffersDeclined), ends(NotFound, Gone)), Ended, Dropped},
		"unless we may have missed news of it":    {after(New(), is(LaunchUnanswered), is(Resubscribed), ends(NotFound, Gone)), Ended, Gone},
		"the agent's report has the last word":    {after(New(), ends(FailedSecondHand, Failed), ends(Exited, FailedToLaunch)), Ended, FailedToLaunch},
		"an executor dies before the start":       {after(New(), ends(Exited, ExecutorDied)), Ended, LostAtLaunch},
		"an earlier process may have seen it run": {after(Restore(false), ends(Exited, ExecutorDied)), Ended, Gone},
		"a kill that we asked for":                {after(stopped(Cancelled, true), ends(Exited, Killed)), Ended, Stopped},
		"a kill while it drains is not ours":      {after(stopped(Retired, false), ends(Exited, Killed)), Ended, Gone},
		"saving ends as the attempt did":          {after(New(), ends(ExitedWithFiles, Succeeded), ends(NotFound, Gone), is(FilesSaved)), Ended, Succeeded},
		"saving outlasts the agent": {
			after(New(), ends(ExitedWithFiles, Succeeded), is(DownloadFailed), is(DownloadOverdue), is(FoundUnreachable)), Ended, Gone},
	} {
		if c.got.State() != c.state || (c.state == Ended && c.got.Ending().Way != c.way) {
			t.Errorf("%s: it is %v with %+v, want %v in way %d", name, c.got.State(), c.got.ending, c.state, c.way)
		}
	}
}

func TestANewOutageStartsTheGracePeriodOver(t *testing.T) {
	away := func(outage int64) Event { return Event{Kind: FoundUnreachable, Outage: outage} }
	if m := after(New(), away(1), away(1)); !m.Since().Equal(start) {
		t.Errorf("one outage counts from %v", m.Since())
	}
	if m := after(New(), away(1), away(2)); !m.Since().Equal(start.Add(time.Second)) {
		t.Errorf("a second outage counts from %v", m.Since())
	}
}
