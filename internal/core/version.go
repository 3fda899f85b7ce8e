package core

import (
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/internal/core/placement"
	"example.com/mesos-scheduler/internal/record"
)

// version is one spec of a job, with the tasks that wait to run by it. It is
// the [placement.Tasks] behind the demand for their room.
type version struct {
	*record.Version
	job    *jobState
	demand *placement.Demand
	// ready are the open tasks that wait for nothing but an offer, oldest first.
	ready     []*task
	openTasks int
}

// addVersion stores a new spec, which the command has checked.
func (j *jobState) addVersion(submitted NewJob) *version {
	j.lastVersion++
	stored := &record.Version{Job: j.id, Number: j.lastVersion, Spec: submitted.Spec,
		HasItems: len(submitted.Spec.Each) > 0, Digest: submitted.Digest, ItemsDigest: submitted.ItemsDigest}
	stored.Spec.Each = nil
	j.core.writes().Versions = append(j.core.writes().Versions, stored)
	v, _ := j.loadVersion(stored)
	return v
}

func (j *jobState) loadVersion(stored *record.Version) (v *version, err error) {
	v = &version{Version: stored, job: j}
	v.demand, err = j.placement.NewDemand(stored.Number, &stored.Spec, v)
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

// dropUnusedVersions lets go of old specs, and with them of their input files.
func (j *jobState) dropUnusedVersions() {
	fallback := j.kind.fallback()
	j.versions = slices.DeleteFunc(j.versions, func(v *version) bool {
		unused := v != j.current && v != fallback && v.openTasks == 0
		if unused {
			v.demand.Forget()
			j.core.writes().DroppedVersions = append(j.core.writes().DroppedVersions, v.Version)
		}
		return unused
	})
}

// clearReadyTasks empties the lists at once, which is cheaper than taking each task out.
func (j *jobState) clearReadyTasks() {
	for _, v := range j.versions {
		v.ready = nil
	}
}

// Ready reports whether a task could be launched, given an offer.
func (v *version) Ready() bool {
	j := v.job
	return j.mayLaunch() && !j.paused() && !j.atMaxRunning() && (len(v.ready) > 0 || j.kind.hasUnopenedTasks(v)) && v.parentsAllow()
}

// Aversion steers a retry away from the agents that it has been on.
func (v *version) Aversion(agent *placement.Agent) int {
	if len(v.ready) == 0 {
		return 0
	}
	t := v.ready[0]
	aversion := v.job.kind.aversion(t, agent)
	for i := range t.past {
		if t.past[i].Agent.ID == agent.Address().ID {
			aversion++
		}
	}
	return aversion
}

// ExecutorID names the version's custom executor.
func (v *version) ExecutorID(resources []mesos.Resource) string {
	return v.job.core.config.ExecutorID(v.Version, resources)
}
