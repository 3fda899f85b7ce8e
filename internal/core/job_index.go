package core

import (
	"cmp"
	"slices"

	"example.com/mesos-scheduler/internal/core/tally"
	"example.com/mesos-scheduler/internal/record"
)

// jobIndex finds jobs.
type jobIndex struct {
	byID  map[record.JobID]*jobState
	byAge []*jobState
	// byName has all jobs, and servicesByName the services of all users. The oldest is first.
	byName         map[ownedName][]*jobState
	servicesByName map[string][]*jobState
	// children has, for a name, the jobs of all users that run after it.
	children map[string][]*jobState
	// services are those that have not ended.
	services []*service
	// workers counts those of all jobs.
	workers int
	lastID  record.JobID
	totals  tally.Totals
}

func newJobIndex() jobIndex {
	return jobIndex{byID: map[record.JobID]*jobState{}, byName: map[ownedName][]*jobState{},
		servicesByName: map[string][]*jobState{}, children: map[string][]*jobState{}}
}

func (x *jobIndex) add(j *jobState) {
	x.byID[j.id] = j
	x.byAge = append(x.byAge, j)
	x.byName[j.ownedName()] = append(x.byName[j.ownedName()], j)
	if j.asService() != nil {
		x.servicesByName[j.name] = append(x.servicesByName[j.name], j)
	}
}

func (x *jobIndex) remove(j *jobState) {
	delete(x.byID, j.id)
	age := x.olderThan(j.id)
	x.byAge = slices.Delete(x.byAge, age, age+1)
	removeFrom(x.byName, j.ownedName(), j)
	removeFrom(x.servicesByName, j.name, j)
	x.unfollow(j)
	x.totals.Replace(&j.partOfTotals, tally.Part{})
}

func removeFrom[K comparable](lists map[K][]*jobState, name K, j *jobState) {
	if lists[name] = without(lists[name], j); len(lists[name]) == 0 {
		delete(lists, name)
	}
}

// follow makes a job hear of changes to the jobs that it runs after.
func (x *jobIndex) follow(j *jobState) {
	for _, name := range j.spec().Parents() {
		x.children[name] = append(x.children[name], j)
	}
}

func (x *jobIndex) unfollow(j *jobState) {
	for _, name := range j.spec().Parents() {
		removeFrom(x.children, name, j)
	}
}

// get returns the job with an id, or an error for the user.
func (x *jobIndex) get(id record.JobID) (*jobState, error) {
	if j := x.byID[id]; j != nil {
		return j, nil
	}
	return nil, Refuse(ErrNotFound, "there is no job %d", id)
}

// olderThan counts the jobs that are older than the one with the id.
func (x *jobIndex) olderThan(id record.JobID) int {
	count, _ := slices.BinarySearchFunc(x.byAge, id, func(j *jobState, id record.JobID) int { return cmp.Compare(j.id, id) })
	return count
}

// latest returns a user's newest job of a name, or nil.
func (x *jobIndex) latest(name ownedName) *jobState {
	if named := x.byName[name]; len(named) > 0 {
		return named[len(named)-1]
	}
	return nil
}

// unfinished returns the latest job of a name if it has not ended, or nil.
func (x *jobIndex) unfinished(name ownedName) *jobState {
	if j := x.latest(name); j != nil && !j.ended() {
		return j
	}
	return nil
}

// openTask returns the open task that an id belongs to, whichever of its attempts it names, or nil.
func (x *jobIndex) openTask(id record.AttemptID) *task {
	if id.IsWorker() {
		if w := x.worker(id); w != nil && !w.gone() {
			return w.own.task
		}
	} else if j := x.byID[id.Job]; j != nil && j.name == id.Name {
		return j.open[id.Index]
	}
	return nil
}

// liveAttempt returns the attempt with an id if it has not ended, or nil.
func (x *jobIndex) liveAttempt(id record.AttemptID) *liveAttempt {
	if t := x.openTask(id); t != nil && t.current != nil && t.current.number == id.Number {
		return t.current
	}
	return nil
}
