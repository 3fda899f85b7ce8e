// Package inputs answers one question: what does this task get? The core holds
// no item, so launches, statuses and all else that needs one ask here.
package inputs

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"example.com/mesos-scheduler/artifacts"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/table"
	"example.com/mesos-scheduler/job"
)

// maxIndexes is how many tables have their index in memory.
const maxIndexes = 256

// Task is what a task gets besides the Env and the Files of its spec.
type Task struct {
	Item string
	// Env holds the ITEM_ variables that the spec's Env does not override.
	Env map[string]string
	// Files go to this task alone. No two, and none of the spec's, have one path.
	Files []job.File
}

// TimeVariable holds the time of the firing that a task belongs to.
const TimeVariable = "SCHEDULED_TIME"

// ScheduledTime returns the value of TimeVariable. It is empty if the job is of no firing, or sets the variable itself.
func ScheduledTime(spec *job.Spec, in *record.Inputs) string {
	if _, overridden := spec.Env[TimeVariable]; overridden || in == nil || in.ScheduledTime.IsZero() {
		return ""
	}
	return in.ScheduledTime.Format(time.RFC3339)
}

// Finder looks up what tasks get. It is safe for concurrent use.
type Finder struct {
	artifacts *artifacts.Store
	records   Records

	mu      sync.Mutex
	indexes map[string]*table.Index
	// summaries are those of the archives of whole jobs.
	summaries map[summaryKey]func() (Archive, error)
}

// NewFinder reads tables from a store, and plain items and outputs from records.
func NewFinder(store *artifacts.Store, records Records) *Finder {
	return &Finder{artifacts: store, records: records, indexes: map[string]*table.Index{}, summaries: map[summaryKey]func() (Archive, error){}}
}

// Task returns what one task of a job gets. in may be nil.
func (f *Finder) Task(version *record.Version, in *record.Inputs, index int) (Task, error) {
	spec := &version.Spec
	if spec.Table != nil {
		in = &record.Inputs{Table: spec.Table.SHA256} // each version has its own files
	}
	row, err := f.Row(version.Job, version.HasItems, in, index)
	if err != nil {
		return Task{}, err
	}
	maps.DeleteFunc(row.Env, func(name, _ string) bool {
		_, overridden := spec.Env[name]
		return overridden
	})
	task := Task{Item: row.Item, Env: row.Env}
	if spec.Table == nil {
		return task, nil // The table's files are those of another job.
	}
	for _, file := range row.Files {
		samePlace := func(other job.File) bool { return other.Path == file.Path && !other.Extract }
		if !slices.ContainsFunc(spec.Files, samePlace) && !slices.ContainsFunc(task.Files, samePlace) {
			task.Files = append(task.Files, file)
		}
	}
	return task, nil
}

// Row returns a task's row as it is stored: that of the job's table, a plain item, or nothing.
func (f *Finder) Row(id record.JobID, hasItems bool, in *record.Inputs, index int) (row job.Row, err error) {
	switch {
	case in != nil && in.Table != "":
		if row, err = f.tableRow(in.Table, index); err != nil {
			err = fmt.Errorf("read the items of job %d: %w", id, err)
		}
	case hasItems || in != nil && in.CopiedItems:
		row.Item, err = f.records.Item(id, index)
	}
	return row, err
}

func (f *Finder) tableRow(sha string, number int) (job.Row, error) {
	file, err := f.artifacts.Open(sha)
	if err != nil {
		return job.Row{}, err
	}
	defer file.Close()
	f.mu.Lock()
	index := f.indexes[sha]
	f.mu.Unlock()
	if index == nil {
		if index, err = table.NewIndex(file); err != nil {
			return job.Row{}, err
		}
		f.remember(sha, index)
	}
	return index.Row(file, number)
}

func (f *Finder) remember(sha string, index *table.Index) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for other := range f.indexes { // in no fixed order
		if len(f.indexes) < maxIndexes {
			break
		}
		delete(f.indexes, other)
	}
	f.indexes[sha] = index
}
