package simulation

import (
	"slices"
	"strings"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

// checkEndEvents sees that each end of a job has one event, in the commit that
// stores the end. A crash takes a commit whole or not at all, so it holds across those.
func (w *world) checkEndEvents(writes *record.Writes) {
	for _, e := range writes.Events {
		w.seen["event "+string(e.Kind)]++
		stored := func(j record.Job) bool { return uint64(j.ID) == e.JobID }
		if isEnd(e) && !slices.ContainsFunc(writes.Jobs, stored) {
			w.failf("job %d has the event %q in a commit that does not store the job", e.JobID, e.Text)
		}
	}
	for i := range writes.Jobs {
		j := &writes.Jobs[i]
		ended := w.disk.Jobs[j.ID].Ended
		mayBeReopened := false
		for _, e := range writes.Events {
			switch {
			case e.Kind == status.EventRetry: // which also reopens the jobs that follow
				mayBeReopened = true
			case !isEnd(e) || e.JobID != uint64(j.ID):
			case !ended.IsZero() && !mayBeReopened:
				w.failf("job %s has a second event for its end: %q", j.Name, e.Text)
			default:
				ended = e.Time
			}
		}
		if !j.Ended.Equal(ended) && (!j.Ended.IsZero() || !mayBeReopened) {
			w.failf("job %s is stored as ended at %v, but its events say %v", j.Name, j.Ended, ended)
		}
	}
}

func isEnd(e record.Event) bool { return strings.HasPrefix(string(e.Kind), "job_") }
