package core

import (
	"cmp"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

const (
	// steadyAfter is how long an instance must have run for its back-off to start over.
	steadyAfter = time.Minute
	// crashLoop is how many quick ends in a row show as a crash loop.
	crashLoop = 3
)

// takesRequests reports whether an instance is healthy and here to stay.
func (t *task) takesRequests() bool {
	return t.phase == running && t.attempt().Healthy && t.unreachableSince.IsZero() && t.doubt == nil && t.killedFor == notKilled
}

func (r Scale) apply(c *Core) error {
	j, err := c.job(r.Job)
	switch {
	case err != nil:
		return err
	case !j.isService():
		return Refuse(ErrInvalid, "%s is a batch job; only a service can be scaled", j.Name)
	case j.Halt != "":
		return Refuse(ErrConflict, "service %s has been stopped; submit it again", j.Name)
	}
	j.Instances = r.Instances
	c.saveJob(j)
	return nil
}

// updateService takes a resubmitted service, and reports whether its spec changed.
func (c *Core) updateService(j *jobState, submitted NewJob) bool {
	j.Instances, j.Stalled = submitted.Spec.Service.Instances, ""
	c.saveJob(j)
	switch i := slices.IndexFunc(j.queues, func(q *queue) bool { return q.Digest == submitted.Digest }); {
	case i < 0:
		c.switchVersion(j, c.addVersion(j, submitted))
	case j.queues[i] != j.current:
		c.switchVersion(j, j.queues[i]) // going back keeps the instances that never left
	default:
		return false
	}
	return true
}

func (c *Core) instanceUpdated(t *task, s *mesos.TaskStatus) {
	attempt := t.attempt()
	healthy := attempt.Healthy
	if t.phase == running && t.runningSince.IsZero() {
		t.runningSince = momentOf(c.now)
	}
	if t.queue.Spec.Service.Health == nil {
		healthy = t.phase == running
	} else if s.Healthy != nil {
		healthy, t.failedCheck = *s.Healthy, !*s.Healthy
	}
	if c.touch(t.job); healthy != attempt.Healthy {
		attempt.Healthy = healthy
		c.saveTask(t)
	}
}

// instanceEnded restarts an instance whatever it ended of, even of success.
func (c *Core) instanceEnded(t *task, v verdict) {
	j, attempt := t.job, t.attempt()
	if j.Halt != "" || !t.RetireAt.IsZero() {
		c.endTask(t, status.Cancelled)
		return
	}
	if v.outcome == status.OutcomeKilled || v.uncounted {
		c.runAgain(t, 0, v.cause)
		return
	}
	if v.outcome == status.OutcomeSucceeded {
		attempt.Cause = "exit status 0"
	}
	j.noteFailure(t.Index, attempt.Cause)
	if !attempt.Started.IsZero() && attempt.Ended.Sub(attempt.Started) >= steadyAfter && t.Proven {
		t.Failures, t.Losses = 0, 0
	}
	if (v.outcome == status.OutcomeInvalid || c.hopeless(t, v)) && j.Stable == 0 {
		c.endTask(t, status.Failed)
		c.halt(j, haltFailures, "its instances cannot be launched: "+v.cause)
		return
	}
	if v.launchFault || v.outcome == status.OutcomeLost || v.outcome == status.OutcomeDropped {
		t.Losses++
	}
	if !v.launchFault && (v.outcome == status.OutcomeLost || v.outcome == status.OutcomeDropped) {
		c.runAgain(t, c.lossDelay(t, v), attempt.Cause)
		return
	}
	t.Failures++
	if t.Proven && t.Version != j.Stable { // a version on trial has to prove itself again
		t.Proven, t.created = false, momentOf(c.now)
	}
	c.runAgain(t, c.retryDelay(t.Failures), attempt.Cause)
}

func (c *Core) settleService(j *jobState) {
	if j.Halt == "" && !c.interrupted {
		c.converge(j)
	}
	c.trimClaims(j)
	healthy := 0
	for _, t := range j.open {
		if t.takesRequests() {
			healthy++
		}
	}
	serving := healthy > 0 && healthy >= j.Instances
	if serving != j.serving || (healthy == 0) != (j.healthy == 0) {
		c.touchDependents(j)
	}
	j.healthy, j.serving = healthy, serving
	c.effects.DirectoryChanged, c.effects.JobsChanged = true, true
}

// retire takes an instance out of service now, and kills it when it has drained.
func (c *Core) retire(t *task) {
	if t.phase == waiting {
		c.endTask(t, status.Cancelled)
		return
	}
	t.RetireAt = c.now
	if t.takesRequests() {
		t.RetireAt = c.now.Add(time.Duration(t.queue.Spec.Service.Drain))
	}
	c.killAt(t, killRetired, t.RetireAt)
	c.saveTask(t)
}

// addresses prefer the agent's IP address, since its hostname need not resolve.
func (t *task) addresses() map[string]string {
	addresses, agent := map[string]string{}, t.attempt().Agent
	for name, port := range t.attempt().Ports {
		addresses[name] = net.JoinHostPort(cmp.Or(agent.IP, agent.Hostname), strconv.Itoa(port))
	}
	return addresses
}

// serviceEnv lists the healthy addresses of the services that a job uses.
func (c *Core) serviceEnv(q *queue) map[string]string {
	services := c.servicesUsed(q)
	if len(services) == 0 {
		return nil
	}
	env := map[string]string{}
	for _, name := range services {
		for _, t := range c.latest(name).openTasks() {
			if t.takesRequests() {
				for port, address := range t.addresses() {
					variable := job.ServiceVariable(name, port)
					env[variable] = strings.TrimPrefix(env[variable]+","+address, ",")
				}
			}
		}
	}
	return env
}
