package core

import "example.com/mesos-scheduler/offers"

// claim is the room that an instance has left on an agent. It is kept from
// batch tasks until the instance is back: they would take it during the
// back-off, and might not give it up for hours. Claims are not stored.
type claim struct {
	job   *jobState
	agent *agent
	room  offers.Resources
}

func (c *Core) claimRoom(t *task) {
	left := &claim{job: t.job, agent: t.agent, room: t.queue.need.Resources}
	t.job.claims, t.agent.claims = append(t.job.claims, left), append(t.agent.claims, left)
}

// trimClaims keeps one claim, the oldest, for each instance that is missing.
// One on trial counts as missing, since the old version may need its room back.
func (c *Core) trimClaims(j *jobState) {
	missing := j.Instances
	for _, t := range j.open {
		if t.live() && t.RetireAt.IsZero() && (t.Proven || !j.rolling() || t.Version == j.Stable) {
			missing--
		}
	}
	if j.Halt != "" || missing < 0 {
		missing = 0
	}
	for len(j.claims) > missing {
		last := j.claims[len(j.claims)-1]
		j.claims, last.agent.claims = without(j.claims, last), without(last.agent.claims, last)
		c.wantOffersNow()
	}
}

// claimedFrom returns the room on an agent that a queue may not use. Services, and
// batch jobs of higher priority, may use all.
func (a *agent) claimedFrom(q *queue) (room offers.Resources) {
	for _, left := range a.claims {
		if !q.job.isService() && q.Spec.Priority <= left.job.spec().Priority {
			room = room.Plus(left.room)
		}
	}
	return room
}
