// Package coretest holds what the core's scenarios and its simulation share: a
// disk in memory. Only tests import it.
package coretest

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

// Key names a task, or a version, within a job.
type Key struct {
	Job    record.JobID
	Number int
}

func (k Key) compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Job, other.Job), k.Number-other.Number)
}

// Disk is a model of the store.
type Disk struct {
	Meta      record.Meta
	Users     map[string]record.User
	Jobs      map[record.JobID]record.Job
	Versions  map[Key]*record.Version
	Tasks     map[Key]record.Task
	Plans     map[string]*record.Plan
	Schedules map[string]record.Schedule
}

// NewDisk returns an empty disk.
func NewDisk() *Disk {
	return &Disk{Jobs: map[record.JobID]record.Job{}, Versions: map[Key]*record.Version{}, Tasks: map[Key]record.Task{},
		Users: map[string]record.User{}, Plans: map[string]*record.Plan{}, Schedules: map[string]record.Schedule{}}
}

// Commit applies the writes in the order that [record.Writes] asks for.
func (d *Disk) Commit(w *record.Writes) {
	if w.Meta != nil {
		d.Meta = *w.Meta
	}
	for _, u := range w.Users {
		d.Users[u.Name] = u
	}
	for _, v := range w.Versions {
		d.Versions[Key{v.Job, v.Number}] = v
	}
	for _, v := range w.DroppedVersions {
		delete(d.Versions, Key{v.Job, v.Number})
	}
	for _, j := range w.Jobs {
		d.Jobs[j.ID] = j
	}
	for _, t := range w.Tasks {
		if d.Tasks[Key{t.Job, t.Index}] = t; t.Index >= record.FirstWorkerIndex && t.Result != "" {
			delete(d.Tasks, Key{t.Job, t.Index})
		}
	}
	for _, a := range w.Amendments {
		if t := d.Tasks[Key{a.Attempt.Job, a.Attempt.Index}]; t.Result != "" {
			a.Apply(t.Attempts)
		}
	}
	for _, id := range w.DeletedJobs {
		delete(d.Jobs, id)
		maps.DeleteFunc(d.Versions, func(k Key, _ *record.Version) bool { return k.Job == id })
		maps.DeleteFunc(d.Tasks, func(k Key, _ record.Task) bool { return k.Job == id })
	}
	for _, name := range w.DeletedSchedules {
		delete(d.Plans, name)
		delete(d.Schedules, name)
	}
	for _, plan := range w.Plans {
		d.Plans[plan.Name()] = plan
	}
	for _, s := range w.Schedules {
		d.Schedules[s.Name] = s
	}
}

// Load returns what a restart would read. Records pass through JSON, so what
// they leave out of it is lost here too.
func (d *Disk) Load() record.Snapshot {
	snapshot := record.Snapshot{Meta: reread(d.Meta), Unsuccessful: map[record.JobID][]int{}}
	for _, name := range slices.Sorted(maps.Keys(d.Users)) {
		snapshot.Users = append(snapshot.Users, reread(d.Users[name]))
	}
	for _, id := range slices.Sorted(maps.Keys(d.Jobs)) {
		snapshot.Jobs = append(snapshot.Jobs, reread(d.Jobs[id]))
		snapshot.OpenTasks = append(snapshot.OpenTasks, d.TasksOf(id, "")...)
		for index := record.FirstWorkerIndex; index < record.FirstWorkerIndex+d.Jobs[id].WorkersMade; index++ {
			if worker, ok := d.Tasks[Key{id, index}]; ok {
				worker.Attempts = reread(worker.Attempts)
				snapshot.OpenTasks = append(snapshot.OpenTasks, worker)
			}
		}
		for _, t := range d.TasksOf(id, status.Failed, status.Cancelled) {
			snapshot.Unsuccessful[id] = append(snapshot.Unsuccessful[id], t.Index)
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(d.Versions), Key.compare) {
		snapshot.Versions = append(snapshot.Versions, d.Versions[key])
	}
	for _, name := range slices.Sorted(maps.Keys(d.Plans)) {
		snapshot.Plans, snapshot.Schedules = append(snapshot.Plans, d.Plans[name]), append(snapshot.Schedules, reread(d.Schedules[name]))
	}
	return snapshot
}

// TasksOf reads a job's tasks that have one of the results, by index.
func (d *Disk) TasksOf(job record.JobID, results ...status.State) []record.Task {
	var records []record.Task
	for index := range d.Jobs[job].Next {
		if stored, ok := d.Tasks[Key{job, index}]; ok && slices.Contains(results, stored.Result) {
			stored := reread(stored)
			stored.Job, stored.Index = job, index
			records = append(records, stored)
		}
	}
	return records
}

func reread[Record any](stored Record) (read Record) {
	content, err := json.Marshal(stored)
	if err == nil {
		err = json.Unmarshal(content, &read)
	}
	if err != nil {
		panic(err)
	}
	return read
}
