package core

import (
	"time"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

// The core's names for what is stored.
type (
	VersionRecord  = record.Version
	TaskRecord     = record.Task
	AttemptRecord  = record.Attempt
	AgentRecord    = record.Agent
	ExecutorRecord = record.Executor
	JobID          = record.JobID
	AttemptID      = record.AttemptID
	Receipt        = record.Receipt
	Meta           = record.Meta
	Snapshot       = record.Snapshot
	Writes         = record.Writes
	Items          = record.Items
	Amendment      = record.Amendment
	Parent         = record.Parent
	Halt           = record.Halt
)

const (
	haltCancelled = record.HaltCancelled
	haltParent    = record.HaltParent
	haltFailures  = record.HaltFailures
	haltHopeless  = record.HaltHopeless
)

func parseAttemptID(text string) (AttemptID, bool) { return record.ParseAttemptID(text) }

type jobProgress struct {
	ID                                JobID
	Name                              string
	Version, LastVersion, Total, Next int
	WaitsFor                          []Parent
	Uses                              []string
	Halt                              Halt
	Message                           string
	Submitted, Started, Ended         time.Time
	Tally                             tally
	Cells                             []tally
	RunTimes                          runTimes
	Failures                          []status.Failure
	Unmatched                         map[string]int
	Instances, Stable                 int
	Stalled                           string
}

type tally struct {
	record.Tally
	Running int
}

func (p jobProgress) record() record.Job {
	r := record.Job{ID: p.ID, Name: p.Name, Version: p.Version, LastVersion: p.LastVersion, Total: p.Total, Next: p.Next, WaitsFor: p.WaitsFor, Uses: p.Uses,
		Halt: p.Halt, Message: p.Message, Submitted: p.Submitted, Started: p.Started, Ended: p.Ended, Tally: p.Tally.Tally, RunTimes: record.RunTimes(p.RunTimes),
		Unmatched: p.Unmatched, Instances: p.Instances, Stable: p.Stable, Stalled: p.Stalled}
	for _, cell := range p.Cells {
		r.Cells = append(r.Cells, cell.Tally)
	}
	for _, group := range p.Failures {
		r.Failures = append(r.Failures, record.Failure(group))
	}
	return r
}

func progressOf(p record.Job) jobProgress {
	r := jobProgress{ID: p.ID, Name: p.Name, Version: p.Version, LastVersion: p.LastVersion, Total: p.Total, Next: p.Next, WaitsFor: p.WaitsFor, Uses: p.Uses,
		Halt: p.Halt, Message: p.Message, Submitted: p.Submitted, Started: p.Started, Ended: p.Ended, Tally: tally{Tally: p.Tally}, RunTimes: runTimes(p.RunTimes),
		Unmatched: p.Unmatched, Instances: p.Instances, Stable: p.Stable, Stalled: p.Stalled}
	for _, cell := range p.Cells {
		r.Cells = append(r.Cells, tally{Tally: cell})
	}
	for _, group := range p.Failures {
		r.Failures = append(r.Failures, status.Failure(group))
	}
	return r
}
