package core

// This file makes of a status what other users may see: what runs, and why it waits.
// It copies what is public, so a new field stays with the owner until it is listed here.

import (
	"regexp"
	"slices"
	"strings"

	"example.com/mesos-scheduler/internal/caller"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// hiddenCause stands for words that may quote a log, or name a file, a URL or an image.
const hiddenCause = "a cause that only the owner sees"

// harmlessCause matches the causes that say nothing of a job but how its task ended.
var harmlessCause = regexp.MustCompile(`^(|exit status \d+|signal [\w ]+|timed out|cancelled|displaced by job \S+|` +
	`went over its (memory|disk) limit|failed its health check( on 127\.0\.0\.1)?|its agent (was drained|is unreachable))$`)

func publicCause(cause string) string {
	if harmlessCause.MatchString(cause) {
		return cause
	}
	return hiddenCause
}

// publicMessage redacts a sentence of our own, in which any cause follows a colon.
func publicMessage(message string) string {
	if own, cause, found := strings.Cut(message, ": "); found {
		return own + ": " + publicCause(cause)
	}
	return message
}

// JobFor returns the status of a stored job as a caller may see it.
func (c *Core) JobFor(who caller.Caller, whole status.Job) status.Job {
	whole.Foreign = whole.Owner != who.Name
	if who.MayActFor(whole.Owner) {
		return whole
	}
	j := c.jobs.byID[record.JobID(whole.ID)]
	public := status.Job{
		ID: whole.ID, Name: whole.Name, Owner: whole.Owner, Foreign: true, Redacted: true, State: whole.State, Labels: whole.Labels,
		NeverFits: whole.NeverFits, WaitingSince: whole.WaitingSince, Message: publicMessage(j.haltMessage), CancelledBy: whole.CancelledBy,
		BehindParent: whole.BehindParent, TotalUnknown: whole.TotalUnknown, Tasks: whole.Tasks,
		User: whole.User, Ports: whole.Ports, Resources: whole.Resources, Priority: whole.Priority, After: whole.After, When: whole.When,
		Preemptible: whole.Preemptible, Displaced: whole.Displaced, Schedule: whole.Schedule, ScheduledTime: whole.ScheduledTime,
		Submitted: whole.Submitted, Started: whole.Started, Ended: whole.Ended, IdleSeconds: whole.IdleSeconds,
		Failures: publicFailures(whole.Failures), Workers: whole.Workers, Used: whole.Used, RunTime: whole.RunTime,
	}
	if whole.Waiting != "" {
		public.Waiting = j.explainWait(publicCause, publicMessage)
	}
	if j.halted == record.HaltHopeless && !strings.Contains(j.haltMessage, cannotBeLaunched) {
		public.Message = "it was stopped for " + hiddenCause
	}
	if whole.Service != nil {
		public.Service = publicService(whole.Service)
	}
	return public
}

// publicFailures joins the groups that differ only in what is hidden.
func publicFailures(whole []status.Failure) (public []status.Failure) {
	for _, group := range whole {
		cause := publicCause(group.Cause)
		if i := slices.IndexFunc(public, func(f status.Failure) bool { return f.Cause == cause }); i >= 0 {
			public[i].Count += group.Count
		} else {
			public = append(public, status.Failure{Cause: cause, Count: group.Count, Examples: group.Examples})
		}
	}
	slices.SortStableFunc(public, func(a, b status.Failure) int { return b.Count - a.Count })
	return public
}

func publicService(whole *status.Service) *status.Service {
	public := &status.Service{Wanted: whole.Wanted, Healthy: whole.Healthy, Version: whole.Version, RunningVersions: whole.RunningVersions,
		Rollout: whole.Rollout, RolloutMessage: publicMessage(whole.RolloutMessage), StoppedBy: whole.StoppedBy,
		Autoscale: whole.Autoscale, Trouble: publicMessage(whole.Trouble), Instances: []status.Instance{}}
	for i := range whole.Instances {
		w := &whole.Instances[i]
		instance := status.Instance{Index: w.Index, Version: w.Version, Health: w.Health, Restarts: w.Restarts, RecentRestarts: w.RecentRestarts,
			Flapping: w.Flapping, Running: w.Running, AgentID: w.AgentID, Hostname: w.Hostname, Addresses: w.Addresses, Metrics: w.Metrics}
		if w.Models != nil {
			instance.Models = &job.Models{Port: w.Models.Port, Names: w.Models.Names}
		}
		if end := w.LastEnd; end != nil {
			instance.LastEnd = &status.InstanceEnd{Attempt: end.Attempt, At: end.At, Cause: publicCause(end.Cause)}
		}
		public.Instances = append(public.Instances, instance)
	}
	return public
}

// PublicTask returns what others may see of a task.
func PublicTask(whole status.Task) status.Task {
	public := status.Task{Index: whole.Index, State: whole.State, Message: publicCause(whole.Message), Cached: whole.Cached, Attempts: []status.Attempt{}}
	for i := range whole.Attempts {
		public.Attempts = append(public.Attempts, publicAttempt(&whole.Attempts[i]))
	}
	return public
}

func publicAttempt(a *status.Attempt) status.Attempt {
	return status.Attempt{Number: a.Number, MesosID: a.MesosID, AgentID: a.AgentID, Hostname: a.Hostname, Ports: a.Ports, Resources: a.Resources,
		Worker: a.Worker, CPUSeconds: a.CPUSeconds, PeakMemMiB: a.PeakMemMiB, Phase: a.Phase, Outcome: a.Outcome, Cause: publicCause(a.Cause),
		ExitStatus: a.ExitStatus, DisplacedBy: a.DisplacedBy, Launched: a.Launched, Started: a.Started, Ended: a.Ended}
}

// HistoryFor returns the history of a stored service as a caller may see it.
func (c *Core) HistoryFor(who caller.Caller, id record.JobID) (status.History, error) {
	whole, err := c.History(id)
	if err != nil || who.MayActFor(c.jobs.byID[id].owner.Name) {
		return whole, err
	}
	var public status.History
	for _, v := range whole.Versions {
		public.Versions = append(public.Versions, status.Version{Number: v.Number, Current: v.Current, Instances: v.Instances,
			Submitted: v.Submitted, Restored: v.Restored, Restarted: v.Restarted, Outcome: v.Outcome, Message: publicMessage(v.Message)})
	}
	return public, nil
}

// AgentFor returns an agent's status with its jobs named as the caller would write them.
// Its tasks are on the cluster still, so they have no cause or last line to hide.
func (c *Core) AgentFor(who caller.Caller, agent status.Agent) status.Agent {
	byFullName := agent.Tasks
	if byFullName != nil {
		agent.Tasks = map[string]int{}
	}
	for full, count := range byFullName {
		agent.Tasks[record.NameFor(who.Name, full)] = count
	}
	for i := range agent.Running {
		t := &agent.Running[i]
		t.Job = c.jobs.byID[record.JobID(t.JobID)].nameFor(who.Name)
	}
	return agent
}
