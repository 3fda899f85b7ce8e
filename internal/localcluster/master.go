package localcluster

import (
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/localcluster/wire"
)

const streamHeader = "Mesos-Stream-Id"

// masterRoutes returns what the master with the given index serves.
func (c *Cluster) masterRoutes(index int) http.Handler {
	mux := http.NewServeMux()
	calls := c.authenticated("mesos-master-scheduler", func(w http.ResponseWriter, r *http.Request) { c.serveCall(index, w, r) })
	for _, prefix := range []string{"", "/master"} {
		mux.Handle(prefix+"/api/v1/scheduler", calls)
		mux.HandleFunc(prefix+"/redirect", func(w http.ResponseWriter, r *http.Request) { c.serveRedirect(w, r, "") })
		mux.Handle("GET "+prefix+"/frameworks", c.authenticated("mesos-master-readonly", func(w http.ResponseWriter, r *http.Request) { c.serveFrameworks(index, w, r) }))
		mux.HandleFunc("GET "+prefix+"/health", func(http.ResponseWriter, *http.Request) {})
	}
	mux.Handle("POST /faults", c.authenticated("mesos-master-readwrite", c.serveFault))
	mux.Handle("GET /summary", c.authenticated("mesos-master-readonly", c.serveSummary))
	return mux
}

func (c *Cluster) serveRedirect(w http.ResponseWriter, r *http.Request, path string) {
	var port int
	c.locked(func() { port = c.masters[c.leader].Port })
	w.Header().Set("Location", "//"+net.JoinHostPort(reachedAt(r).String(), strconv.Itoa(port))+path)
	w.WriteHeader(http.StatusTemporaryRedirect)
}

func (c *Cluster) serveCall(index int, w http.ResponseWriter, r *http.Request) {
	var call scheduler.Call
	answer := wire.ReadCall(w, r, &call)
	if answer == nil {
		if err := validateCall(&call, c.cfg.Principal); err != nil {
			answer = wire.BadRequest("Failed to validate scheduler::Call: %v", err)
		}
	}
	if c.cfg.CallDelay > 0 {
		select {
		case <-time.After(c.cfg.CallDelay):
		case <-c.ctx.Done():
		}
	}
	var sub *subscription
	var leading, lost bool
	c.locked(func() {
		switch leading = index == c.leader; {
		case !leading:
		case time.Now().Before(c.recovered):
			answer = &wire.Answer{Status: http.StatusServiceUnavailable, Body: "Master has not finished recovery"}
		case answer == nil:
			c.counts.calls[call.Type]++
			lost, answer = c.withFaults(call.Type, func() (answer *wire.Answer) {
				if call.Type != scheduler.Call_SUBSCRIBE {
					return c.takeCall(&call, r.Header.Get(streamHeader))
				}
				sub, answer = c.subscribe(call.Subscribe, r)
				return answer
			})
		}
	})
	if sub != nil {
		defer c.locked(func() { c.streamEnded(sub) })
	}
	switch {
	case !leading:
		c.serveRedirect(w, r, "/master/api/v1/scheduler") // Mesos names its own process, whichever path was called
	case lost:
		abort()
	case answer != nil:
		answer.Write(w)
	case sub == nil:
		w.WriteHeader(http.StatusAccepted)
	default:
		w.Header().Set(streamHeader, sub.id)
		if err := sub.stream.Serve(w, r); err != nil {
			c.log.Info("a framework's stream broke", "error", err)
			abort()
		}
	}
}

// takeCall applies any call but SUBSCRIBE. No answer means 202.
func (c *Cluster) takeCall(call *scheduler.Call, streamID string) *wire.Answer {
	f := c.frameworks[call.FrameworkID.Value]
	switch {
	case f == nil || f.forgotten:
		return wire.BadRequest("Framework cannot be found")
	case f.sub == nil:
		return &wire.Answer{Status: http.StatusForbidden, Body: "Framework is not subscribed"}
	case streamID == "":
		return wire.BadRequest("All non-subscribe calls should include the 'Mesos-Stream-Id' header")
	case streamID != f.sub.id:
		return wire.BadRequest("The stream ID '%s' included in this request didn't match the stream ID currently associated with framework ID %s", streamID, f.id)
	}
	switch call.Type {
	case scheduler.Call_TEARDOWN:
		c.removeFramework(f)
	case scheduler.Call_ACCEPT:
		c.accept(f, call.Accept)
	case scheduler.Call_DECLINE:
		c.decline(f, call.Decline)
	case scheduler.Call_ACCEPT_INVERSE_OFFERS:
		c.answerInverseOffers(f, call.AcceptInverseOffers.InverseOfferIDs, call.AcceptInverseOffers.Filters)
	case scheduler.Call_DECLINE_INVERSE_OFFERS:
		c.answerInverseOffers(f, call.DeclineInverseOffers.InverseOfferIDs, call.DeclineInverseOffers.Filters)
	case scheduler.Call_REVIVE:
		c.revive(f.clientsOf(call.Revive.GetRoles()))
	case scheduler.Call_SUPPRESS:
		for _, client := range f.clientsOf(call.Suppress.GetRoles()) {
			client.suppressed = true
		}
	case scheduler.Call_KILL:
		c.kill(f, call.Kill)
	case scheduler.Call_ACKNOWLEDGE:
		c.acknowledge(f, call.Acknowledge)
	case scheduler.Call_RECONCILE:
		c.reconcile(f, call.Reconcile.Tasks)
	case scheduler.Call_RECONCILE_OPERATIONS:
		for _, operation := range call.ReconcileOperations.Operations {
			f.sendOperationStatus(mesos.OperationStatus{OperationID: &operation.OperationID, AgentID: operation.AgentID, State: mesos.OPERATION_UNKNOWN})
		}
	case scheduler.Call_SHUTDOWN:
		c.shutDownByID(f, call.Shutdown)
	case scheduler.Call_MESSAGE:
		c.messageExecutor(f, call.Message)
	case scheduler.Call_UPDATE_FRAMEWORK:
		return c.updateFramework(f, call.UpdateFramework)
	}
	return nil
}

func (c *Cluster) masterInfo(ip net.IP) *mesos.MasterInfo {
	host, port := ip.String(), c.masters[c.leader].Port
	info := &mesos.MasterInfo{
		ID: c.masterID, Port: new(uint32(port)), Hostname: &host, Version: new("1.12.0-imitation"),
		PID:     new("master@" + net.JoinHostPort(host, strconv.Itoa(port))),
		Address: &mesos.Address{Hostname: &host, IP: &host, Port: int32(port)},
	}
	for i, octet := range ip.To4() {
		info.IP |= uint32(octet) << (8 * i)
	}
	return info
}

// callType reads the name of a call in any letter case.
func callType(name string) (scheduler.Call_Type, bool) {
	number := scheduler.Call_Type_value[strings.ToUpper(name)]
	return scheduler.Call_Type(number), number != 0
}
