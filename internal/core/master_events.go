package core

import (
	"errors"
	"fmt"
	"log/slog"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/core/attempt"
)

func (e Event) apply(c *Core) error {
	switch {
	case e.Type == sched.Event_SUBSCRIBED && e.Subscribed.GetFrameworkID() != nil:
		c.connection.subscribed(e.Subscribed.FrameworkID.Value)
	case e.Type == sched.Event_OFFERS && e.Offers != nil:
		c.placer.AddOffers(e.Offers.Offers)
	case e.Type == sched.Event_RESCIND && e.Rescind != nil:
		c.placer.Rescind(e.Rescind.OfferID.Value)
	case e.Type == sched.Event_UPDATE && e.Update != nil && e.Update.Status.State != nil:
		return c.statusUpdated(&e.Update.Status)
	case e.Type == sched.Event_FAILURE && e.Failure.GetAgentID() != nil:
		c.agentOrExecutorFailed(e.Failure)
	case e.Type == sched.Event_INVERSE_OFFERS && e.InverseOffers != nil:
		c.maintenanceAnnounced(e.InverseOffers.InverseOffers)
	case e.Type == sched.Event_MESSAGE && e.Message != nil:
		c.notef(slog.LevelDebug, "ignoring %d bytes from executor %q", len(e.Message.Data), e.Message.ExecutorID.Value)
	case e.Type == sched.Event_HEARTBEAT, e.Type == sched.Event_RESCIND_INVERSE_OFFER, e.Type == sched.Event_UPDATE_OPERATION_STATUS:
		// The driver watches heartbeats. We answer no inverse offer, and ask for no operation's status.
	case e.Type == sched.Event_ERROR:
		// The stream ends next, and the driver decides whether to go on.
		return errors.New(e.Error.GetMessage())
	default:
		return fmt.Errorf("unknown or incomplete event of type %v", e.Type)
	}
	return nil
}

// agentOrExecutorFailed asks about a lost agent's attempts. Updates for them
// normally come anyway, but not if the agent missed a master failover.
func (c *Core) agentOrExecutorFailed(failure *sched.Event_Failure) {
	agent := c.placer.Agent(failure.AgentID.Value)
	if agent == nil {
		return
	}
	if failure.ExecutorID != nil {
		agent.ExecutorExited(failure.ExecutorID.Value)
		return
	}
	c.notef(slog.LevelWarn, "agent %s is lost or unreachable", agent.Address().Hostname)
	agent.MarkLost()
	for _, a := range c.attempts.onAgent[agent] {
		if a.State() != attempt.Unreachable {
			a.askAt(c.clock.Now())
		}
	}
}

// maintenanceAnnounced only takes note. Answering is advisory, and we can
// promise neither to leave in time nor to stay.
func (c *Core) maintenanceAnnounced(inverse []mesos.InverseOffer) {
	for _, offer := range inverse {
		if agent := c.placer.Agent(offer.AgentID.GetValue()); agent != nil {
			start := agent.AnnounceMaintenance(offer.Unavailability)
			c.notef(slog.LevelInfo, "agent %s goes into maintenance at %s", agent.Address().Hostname, start.Format(time.RFC3339))
		}
	}
}
