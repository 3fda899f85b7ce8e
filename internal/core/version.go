package core

import (
	"slices"

	"example.com/mesos-scheduler/internal/core/placement"
	"example.com/mesos-scheduler/internal/record"
)

// version is one spec of a job, with the tasks that wait to run by it.
type version struct {
	*record.Version
	job *jobState
	waitList
	// larger are the lists of tasks that need more memory than the spec says.
	larger []*waitList
	// workerDemand is made when it first wants a worker. openTasks includes its workers.
	workerDemand *placement.Demand
	openTasks    int
	// asUser is the copy that toRun has last made.
	asUser *record.Version
}

// toRun returns the spec with the Unix user that its owner has now. Only an admin's own choice goes before that.
func (v *version) toRun() *record.Version {
	owner := v.job.owner
	if owner.UnixUser == "" || v.job.core.config.OneUnixUser || (owner.Admin && v.Spec.User != "") {
		return v.Version
	}
	if v.asUser == nil || v.asUser.Spec.User != owner.UnixUser {
		v.asUser = new(*v.Version)
		v.asUser.Spec.User = owner.UnixUser
	}
	return v.asUser
}

// addVersion stores a new spec, which the command has checked.
func (j *jobState) addVersion(submitted NewJob) *version {
	j.lastVersion++
	stored := &record.Version{Job: j.id, Number: j.lastVersion, Owner: j.owner.Name, Spec: submitted.Spec,
		HasItems: len(submitted.Spec.Each) > 0, Digest: submitted.Digest, ItemsDigest: submitted.ItemsDigest}
	stored.Spec.Each = nil
	j.core.writes().Versions = append(j.core.writes().Versions, stored)
	v, _ := j.loadVersion(stored)
	return v
}

func (j *jobState) loadVersion(stored *record.Version) (v *version, err error) {
	v = &version{Version: stored, job: j}
	v.waitList = waitList{version: v}
	v.demand, err = j.placement.NewDemand(&stored.Spec, &v.waitList)
	j.versions = append(j.versions, v)
	return v, err
}

// switchTo makes a version the job's latest.
func (j *jobState) switchTo(v *version) {
	if j.current != nil {
		j.core.jobs.unfollow(j)
	}
	j.current = v
	j.core.jobs.follow(j)
	j.save()
}

// version returns the version with a number, or nil.
func (j *jobState) version(number int) *version {
	for _, v := range j.versions {
		if v.Number == number {
			return v
		}
	}
	return nil
}

// shelveUnusedVersions hands the job's kind the specs that nothing runs by.
func (j *jobState) shelveUnusedVersions() {
	fallback := j.kind.fallback()
	j.versions = slices.DeleteFunc(j.versions, func(v *version) bool {
		unused := v != j.current && v != fallback && v.openTasks == 0
		if unused {
			for _, list := range v.lists() {
				list.demand.Forget()
			}
			if v.workerDemand != nil {
				v.workerDemand.Forget()
			}
			j.kind.shelve(v.Version)
		}
		return unused
	})
}

// dropVersion lets go of a spec, and with it of its input files.
func (j *jobState) dropVersion(v *record.Version) {
	j.core.writes().DroppedVersions = append(j.core.writes().DroppedVersions, v)
}

// clearReadyTasks empties the lists at once, which is cheaper than taking each task out.
func (j *jobState) clearReadyTasks() {
	for _, v := range j.versions {
		for _, list := range v.lists() {
			list.ready = nil
		}
	}
}
