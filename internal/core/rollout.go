package core

import (
	"fmt"
	"log/slog"
	"slices"
	"time"
)

const (
	// proveAfter stands in for a health check: a new instance must stay up this long.
	proveAfter = 3 * time.Second
	// roomWait is how long a new instance waits for an offer before an old one makes room.
	roomWait = 3 * time.Second
	// rolloutPace is how often an unfinished rollout looks at the clock.
	rolloutPace = time.Second
)

// converge moves a service one step towards the wanted number of instances of
// its latest version. It works from what is there, with no plan to store, so
// that it goes on after a restart as if there had been none.
func (c *Core) converge(j *jobState) {
	c.prove(j)
	if j.rolling() && j.Stalled == "" {
		c.stallIfHopeless(j)
	}
	for _, t := range j.openTasks() {
		// An instance that never worked is not worth keeping once its version is not wanted.
		unwanted := t.queue != j.current || j.Stalled != ""
		if unwanted && !t.Proven && !t.takesRequests() && t.Version != j.Stable && t.RetireAt.IsZero() {
			c.retire(t)
		}
	}
	fresh, old := j.instances()
	switch {
	case j.Stalled != "":
		c.resize(slices.Concat(old, fresh), j.version(j.Stable))
	case len(old) == 0:
		c.resize(fresh, j.current)
		if j.Stable != j.Version && j.Stable != 0 && countProven(fresh) >= j.Instances {
			j.Stable = j.Version
			c.saveJob(j)
		}
	default:
		c.roll(j, fresh, old)
	}
	if j.Stalled == "" && (j.rolling() || len(old) > 0) {
		c.setAlarm(&j.alarm, c.now.Add(rolloutPace))
	}
}

// rolling reports whether there is an older version to fall back on.
func (j *jobState) rolling() bool { return j.Stable != 0 && j.Stable != j.Version }

// instances returns those that are not draining, of the latest version and of others.
func (j *jobState) instances() (fresh, old []*task) {
	for _, t := range j.openTasks() {
		switch {
		case !t.RetireAt.IsZero():
		case t.queue == j.current:
			fresh = append(fresh, t)
		default:
			old = append(old, t)
		}
	}
	return fresh, old
}

func (c *Core) prove(j *jobState) {
	for _, t := range j.openTasks() {
		if t.Proven || !t.takesRequests() {
			continue
		}
		if t.queue.Spec.Service.Health != nil || !j.rolling() || c.seenToStayUp(t) {
			t.Proven = true
			if j.Stable == 0 {
				j.Stable = t.Version
			}
			c.saveTask(t)
		}
	}
}

// seenToStayUp counts only the time in which we would have heard of its end.
func (c *Core) seenToStayUp(t *task) bool {
	return c.recovery.reconciled && min(c.now.Sub(t.runningSince.time()), c.now.Sub(c.link.connectedAt)) >= proveAfter
}

func countProven(instances []*task) int {
	count := 0
	for _, t := range instances {
		if t.Proven && t.takesRequests() {
			count++
		}
	}
	return count
}

// resize adds instances of a version, or retires some, until there are as many as wanted.
func (c *Core) resize(instances []*task, q *queue) {
	for range q.job.Instances - len(instances) {
		c.enqueue(c.addNextTask(q))
	}
	c.keep(instances, q.job.Instances)
}

// keep retires all but count of the instances, the unhealthy and the young first.
func (c *Core) keep(instances []*task, count int) []*task {
	if len(instances) <= count {
		return instances
	}
	rank := func(t *task) int {
		switch {
		case t.takesRequests():
			return 0
		case t.live():
			return 1
		}
		return 2
	}
	slices.SortStableFunc(instances, func(a, b *task) int { return rank(a) - rank(b) })
	for _, t := range instances[count:] {
		c.retire(t)
	}
	return instances[:count]
}

// roll replaces old instances: one extra starts, and when it is healthy an old one drains.
func (c *Core) roll(j *jobState, fresh, old []*task) {
	fresh = c.keep(fresh, j.Instances)
	proven := countProven(fresh)
	old = c.keep(old, j.Instances-proven)
	add := j.Instances - len(fresh) - len(old)
	if proven == len(fresh) && len(fresh) < j.Instances {
		add = max(add, 1)
	}
	for range add {
		c.enqueue(c.addNextTask(j.current))
	}
	draining := len(j.open) - len(fresh) - len(old) - max(add, 0)
	if draining == 0 && proven+len(old) >= j.Instances {
		c.makeRoom(j, old, proven)
	}
}

// makeRoom retires an old instance where there is no room for an extra, but
// only one whose place the new instance could take. A healthy one goes only if
// the service is then no more than one short.
func (c *Core) makeRoom(j *jobState, old []*task, proven int) {
	q := j.current
	if q.class == nil || !c.recovery.reconciled || c.now.Sub(j.waitingSince) < roomWait || c.now.Sub(c.link.connectedAt) < roomWait {
		return
	}
	healthy := proven
	for _, t := range old {
		if t.takesRequests() {
			healthy++
		}
	}
	for _, t := range old {
		if !t.live() || (t.takesRequests() && healthy < j.Instances) {
			continue
		}
		a := t.agent
		room, ports := a.left.Plus(t.queue.need.Resources), a.leftPorts+t.queue.need.Ports
		if q.need.Fits(room, ports) && (a.offeredAt.IsZero() || q.need.Allows(&a.host, c.now)) {
			c.retire(t)
			return
		}
	}
}

func (c *Core) stallIfHopeless(j *jobState) {
	limit := time.Duration(j.spec().Service.RolloutTimeout)
	fresh, _ := j.instances()
	for _, t := range fresh {
		switch {
		case t.Failures >= crashLoop && !t.Proven:
			j.Stalled = fmt.Sprintf("a new instance ended %d times in a row: %s", t.Failures, j.trouble)
		case !t.Proven && limit > 0 && c.recovery.reconciled && len(j.WaitsFor) == 0 &&
			c.now.Sub(t.created.time()) >= limit && c.now.Sub(c.link.connectedAt) >= limit:
			j.Stalled = fmt.Sprintf("a new instance was not healthy within %v", limit)
			if t.phase == waiting {
				j.Stalled += ": " + c.waitingReason(j)
			}
		default:
			continue
		}
		c.notef(slog.LevelWarn, "the rollout of service %s has stopped: %s", j.Name, j.Stalled)
		c.saveJob(j)
		return
	}
}
