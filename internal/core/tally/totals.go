package tally

import "example.com/mesos-scheduler/status"

// Totals counts all jobs and their tasks. It is kept up to date job by job, so reading it needs no scan.
type Totals struct {
	Jobs, Tasks status.Counts
}

// Part is what one job adds to the totals. The zero Part adds nothing.
type Part struct {
	State status.State
	Tasks status.Counts
}

// Replace takes a job's old part out of the totals, and puts its new one in.
func (t *Totals) Replace(old *Part, next Part) {
	t.add(old, -1)
	*old = next
	t.add(old, +1)
}

func (t *Totals) add(part *Part, sign int) {
	if part.State == "" {
		return
	}
	t.Jobs.Total += sign
	*field(&t.Jobs, part.State) += sign
	t.Tasks.Total += sign * part.Tasks.Total
	t.Tasks.Pending += sign * part.Tasks.Pending
	t.Tasks.Running += sign * part.Tasks.Running
	t.Tasks.Succeeded += sign * part.Tasks.Succeeded
	t.Tasks.Failed += sign * part.Tasks.Failed
	t.Tasks.Cancelled += sign * part.Tasks.Cancelled
	t.Tasks.Skipped += sign * part.Tasks.Skipped
	t.Tasks.Saving += sign * part.Tasks.Saving
	t.Tasks.Cached += sign * part.Tasks.Cached
}
