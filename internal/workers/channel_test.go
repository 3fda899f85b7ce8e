package workers_test

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"example.com/mesos-scheduler/internal/core/attempt"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/workers/channel"
)

func TestAWorkerGoesOnAndHandsInAfterARestart(t *testing.T) {
	r := newRig(t)
	r.connectedWorker()
	r.assign(shell(awaitFile("go")+`; seq 100000 > out; echo $$ > "$SHARED/done$TASK_INDEX"`, "out"), 0, 1)
	r.await("the start", func(h *heard) bool { return h.started[0] })
	r.closeHub()
	r.touch("go")
	r.pid("done1")
	r.openHub()
	if holds := r.connection().Holds; !slices.Equal(holds, []record.AttemptID{id(0), id(1)}) {
		t.Errorf("the worker holds %v", holds)
	}
	for i := range 2 {
		if got := r.result(i); got.Ending.Way != attempt.Succeeded || !strings.HasSuffix(r.content(got.Manifest.Outputs[0]), "\n100000\n") {
			t.Errorf("got %+v", got)
		}
	}
}

func (r *rig) wantDismissal(ticket, why string) {
	r.Helper()
	p := r.launch(ticket)
	if err := p.Wait(); err == nil || !strings.Contains(p.stderr.String(), why) {
		r.Errorf("the worker ended with %v, saying %q", err, &p.stderr)
	}
}

func TestATokenOpensOneWorkerOnce(t *testing.T) {
	r := newRig(t)
	p := r.connectedWorker()
	r.wantDismissal(r.ticket(), "used already")
	r.wantDismissal(strings.Replace(r.ticket(), `"job.1.`, `"job.2.`, 1), "not one of this scheduler's")
	r.assign(shell("true"), 0)
	r.result(0) // the first worker has kept its connection

	r.check(p.Process.Kill())
	r.closeHub()
	r.openHub()
	r.wantDismissal(r.ticket(), "used already")
}

func TestAWorkerThatTheCoreDoesNotKnowExits(t *testing.T) {
	r := newRig(t)
	r.refuse = true
	r.wantDismissal(r.ticket(), "nobody knows it")
}

func (r *rig) parsedTicket() (ticket channel.Ticket) {
	r.check(json.Unmarshal([]byte(r.ticket()), &ticket))
	return ticket
}

func TestAWorkerTalksOnlyToItsOwnScheduler(t *testing.T) {
	r := newRig(t)
	ticket := r.parsedTicket()
	ticket.Key[0]++
	if _, err := channel.Dial(t.Context(), ticket, "credential"); !errors.Is(err, channel.ErrWrongKey) {
		t.Errorf("got %v", err)
	}
}

func TestAResultCannotNameFilesOutsideItsTask(t *testing.T) {
	r := newRig(t)
	conn, err := channel.Dial(t.Context(), r.parsedTicket(), "credential")
	r.check(err)
	defer conn.Close()
	for i, path := range []string{"../escape", "/absolute", "a//b", ""} {
		result := channel.Result{Task: channel.TaskID{Index: i, Attempt: 1}, End: channel.Succeeded, Files: []channel.File{{Path: path}}}
		r.check(conn.Send(&channel.Report{Ended: []channel.Result{result}}))
		if got := r.result(i); got.Ending.Way != attempt.OutputsUnsaveable || got.Manifest != nil {
			t.Errorf("%q: got %+v", path, got)
		}
	}
}
