package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

const (
	// teardownGrace is how long cancelled tasks have to end before Mesos ends them with the framework.
	teardownGrace = 30 * time.Second
	// teardownPatience is how long the client then waits for the master's answer.
	teardownPatience = 15 * time.Second
)

func (h *handler) overview(r *http.Request) (status.Overview, error) {
	overview, err := h.scheduler.Overview(r.Context())
	overview.Gateway = h.gatewayURL
	return overview, err
}

func (h *handler) agents(r *http.Request) (status.AgentPage, error) {
	p := parametersOf(r)
	filter := status.AgentFilter{
		Search: p.query.Get("search"), Offset: p.position("offset"), Limit: p.limit(),
		State: status.AgentState(p.oneOf("state", string(status.AgentActive), string(status.AgentDrained), string(status.AgentSilent), string(status.AgentLost))),
		Order: status.AgentOrder(p.oneOf("order", string(status.ByName), string(status.ByTasks), string(status.ByCapacity), string(status.ByOffer))),
	}
	if p.err != nil {
		return status.AgentPage{}, p.err
	}
	return h.scheduler.FindAgents(r.Context(), filter)
}

func (h *handler) agent(r *http.Request) (status.Agent, error) {
	return h.scheduler.Agent(r.Context(), r.PathValue("agent"))
}

func (h *handler) teardown(r *http.Request) error {
	ctx := context.WithoutCancel(r.Context()) // a client that leaves must not leave it half done
	overview, err := h.scheduler.Overview(ctx)
	if err != nil {
		return err
	}
	if overview.Held != "" {
		return h.scheduler.Teardown(ctx) // it refuses, before any job is cancelled
	}
	if overview.Master != "" && overview.FrameworkID != "" && !overview.Connection.Connected {
		return refusal(http.StatusServiceUnavailable, "nothing was changed, since the server cannot reach the master at %s: %s",
			overview.Master, cmp.Or(overview.Connection.Error, "no answer yet"))
	}
	h.logger.Info("tearing the framework down on request")
	if err := h.stopAllJobs(ctx); err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() { done <- h.scheduler.Teardown(ctx) }()
	select {
	case err := <-done:
		return err
	case <-time.After(teardownPatience):
		return refusal(http.StatusServiceUnavailable,
			"the jobs are cancelled, but the master at %s does not answer; the server tears the framework down and exits once it does", overview.Master)
	}
}

func (h *handler) stopAllJobs(ctx context.Context) error {
	if err := h.cancelAll(ctx); err != nil {
		return err
	}
	grace, cancel := context.WithTimeout(ctx, teardownGrace)
	defer cancel()
	_ = h.scheduler.Interrupt(grace) // the teardown ends whatever has not ended
	return h.cancelAll(ctx)          // a job may have been submitted before Interrupt began to refuse them
}

func (h *handler) cancelAll(ctx context.Context) error {
	all, err := h.scheduler.Jobs(ctx, status.JobFilter{})
	if err != nil {
		return err
	}
	for i := range all.Jobs {
		if j := &all.Jobs[i]; !j.State.Ended() {
			if _, err := h.scheduler.Cancel(ctx, Ref(j)); err != nil && !errors.Is(err, scheduler.ErrNotFound) {
				return err
			}
		}
	}
	return nil
}
