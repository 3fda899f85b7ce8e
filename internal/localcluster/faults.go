package localcluster

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"
	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/localcluster/wire"
)

// FaultType names something that can be made to go wrong.
type FaultType string

// Faults of frameworks, which Fault.Framework selects.
const (
	DropStream      FaultType = "drop_stream"      // cut the connection
	SilenceStream   FaultType = "silence_stream"   // lose every event and heartbeat, until it subscribes again
	CorruptRecord   FaultType = "corrupt_record"   // send a record that cannot be decoded
	RescindOffers   FaultType = "rescind_offers"   // rescind the offers that it holds
	RemoveFramework FaultType = "remove_framework" // kill its tasks and refuse its id
)

// Faults of the next Fault.Count calls or updates.
const (
	LoseCalls        FaultType = "lose_calls"        // close the connection, and do not apply the call
	LoseAnswers      FaultType = "lose_answers"      // apply the call, and close the connection
	AnswerStatus     FaultType = "answer_status"     // answer Status and Body, and do not apply the call
	RescindOnAccept  FaultType = "rescind_on_accept" // rescind an ACCEPT's offers as it arrives
	DuplicateUpdates FaultType = "duplicate_updates" // send an agent's update twice
)

// Faults of the agent that Fault.Agent selects. RestoreAgent undoes all but the last two.
const (
	AgentDisconnected FaultType = "agent_disconnected" // as while it restarts: its updates wait
	AgentUnreachable  FaultType = "agent_unreachable"  // its tasks run on, and are reported unreachable
	DrainAgent        FaultType = "drain_agent"        // kill its tasks and stop offering it
	FailLaunches      FaultType = "fail_launches"      // fail every task that is launched on it
	Maintenance       FaultType = "maintenance"        // announce that it goes down After from now, for Duration
	RestoreAgent      FaultType = "restore_agent"
	RemoveAgent       FaultType = "remove_agent" // it shuts down: its tasks are lost
	AgentGone         FaultType = "agent_gone"   // an operator marks it as gone
)

// ExceedMemory ends the running command tasks of Fault.Framework, or only Fault.Task, as over their memory.
const ExceedMemory FaultType = "exceed_memory"

// RestartMaster makes the next master the leader, or restarts the only one. The
// leader answers 503 for Duration, and the agents register with it After that.
const RestartMaster FaultType = "restart_master"

// Fault is a request for something to go wrong.
type Fault struct {
	Type      FaultType     `json:"type"`
	Framework string        `json:"framework,omitempty"` // an id or name; default all
	Agent     string        `json:"agent,omitempty"`     // an index from 0, id or hostname; default the first
	Task      string        `json:"task,omitempty"`      // an id; default all
	Call      string        `json:"call,omitempty"`      // a type such as ACCEPT; default any
	Count     int           `json:"count,omitempty"`     // default 1
	Status    int           `json:"status,omitempty"`
	Body      string        `json:"body,omitempty"`
	After     time.Duration `json:"-"` // "after" in a request, as text such as "1.5s"
	Duration  time.Duration `json:"-"` // "duration" likewise
}

// pendingFaults wait for a call or an update to happen to.
type pendingFaults struct {
	calls      []*callFault
	rescinds   int
	duplicates int
}

type callFault struct {
	Fault
	call scheduler.Call_Type // UNKNOWN matches all
}

// Inject makes a fault happen, or arms it, before it returns.
func (c *Cluster) Inject(fault Fault) error {
	if fault.Count < 0 || fault.After < 0 || fault.Duration < 0 {
		return errors.New("a fault's count, after and duration cannot be negative")
	}
	fault.Count = cmp.Or(fault.Count, 1)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.log.Info("injecting a fault", "type", fault.Type)
	switch fault.Type {
	case DropStream, SilenceStream, CorruptRecord, RescindOffers, RemoveFramework:
		return c.injectIntoFrameworks(fault)
	case LoseCalls, LoseAnswers, AnswerStatus:
		return c.armCallFault(fault)
	case AgentDisconnected, AgentUnreachable, DrainAgent, FailLaunches, Maintenance, RestoreAgent, RemoveAgent, AgentGone:
		return c.injectIntoAgent(fault)
	case ExceedMemory:
		return c.injectExceededMemory(fault)
	case RescindOnAccept:
		c.faults.rescinds += fault.Count
	case DuplicateUpdates:
		c.faults.duplicates += fault.Count
	case RestartMaster:
		c.restartMaster(fault.Duration, fault.After)
	default:
		return fmt.Errorf("there is no fault of type %q: docs/local-cluster.md lists them", fault.Type)
	}
	return nil
}

func (c *Cluster) serveFault(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Fault
		AfterText    string `json:"after"`
		DurationText string `json:"duration"`
	}
	if r.Header.Get("Origin") != "" {
		http.Error(w, "a web page may not inject faults", http.StatusForbidden)
		return
	}
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<20))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&request)
	if err == nil {
		request.After, err = time.ParseDuration(cmp.Or(request.AfterText, "0"))
	}
	if err == nil {
		request.Duration, err = time.ParseDuration(cmp.Or(request.DurationText, "0"))
	}
	if err == nil {
		err = c.Inject(request.Fault)
	}
	if err != nil {
		http.Error(w, "cannot inject this fault: "+err.Error(), http.StatusBadRequest)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

func (c *Cluster) injectIntoFrameworks(fault Fault) error {
	targets := slices.DeleteFunc(c.sortedFrameworks(), func(f *framework) bool {
		named := fault.Framework == "" || fault.Framework == f.id || fault.Framework == f.info.Name
		return !named || f.sub == nil && fault.Type != RemoveFramework
	})
	if len(targets) == 0 {
		return fmt.Errorf("%s found no subscribed framework to act on: GET /summary lists the frameworks", fault.Type)
	}
	for _, f := range targets {
		switch fault.Type {
		case DropStream:
			f.sub.stream.Break()
			c.streamEnded(f.sub)
		case SilenceStream:
			f.sub.stream.Silence()
		case CorruptRecord:
			f.sub.stream.Corrupt()
		case RescindOffers:
			for o := range f.offers {
				c.rescind(o)
			}
		default:
			c.removeFramework(f)
		}
	}
	return nil
}

func (c *Cluster) armCallFault(fault Fault) error {
	call, ok := callType(fault.Call)
	if !ok && fault.Call != "" {
		return fmt.Errorf("%q is not a type of call, such as ACCEPT or ACKNOWLEDGE", fault.Call)
	}
	if fault.Type == AnswerStatus && (fault.Status < 200 || fault.Status > 599) {
		return errors.New("answer_status needs a status from 200 to 599")
	}
	c.faults.calls = append(c.faults.calls, &callFault{fault, call})
	return nil
}

// withFaults applies a call, as far as the first fault that waits for it allows.
func (c *Cluster) withFaults(call scheduler.Call_Type, apply func() *wire.Answer) (lost bool, answer *wire.Answer) {
	at := slices.IndexFunc(c.faults.calls, func(f *callFault) bool { return f.call == call || f.call == scheduler.Call_UNKNOWN })
	if at < 0 {
		return false, apply()
	}
	fault := c.faults.calls[at]
	if fault.Count--; fault.Count == 0 {
		c.faults.calls = slices.Delete(c.faults.calls, at, at+1)
	}
	switch fault.Type {
	case AnswerStatus:
		return false, &wire.Answer{Status: fault.Status, Body: fault.Body}
	case LoseAnswers:
		apply()
	}
	return true, nil
}

func (c *Cluster) rescindIfAsked(ids []mesos.OfferID) {
	if c.faults.rescinds == 0 {
		return
	}
	c.faults.rescinds--
	for _, id := range ids {
		if o := c.offers[id.Value]; o != nil {
			c.rescind(o)
		}
	}
}

// restartMaster forgets all that a master keeps only in memory.
func (c *Cluster) restartMaster(recovery, agentDelay time.Duration) {
	for _, f := range c.frameworks {
		if f.sub != nil {
			f.sub.stream.Break()
		}
		c.disconnect(f)
		c.timers.cancel(f.failover)
		f.forgotten = true
	}
	c.masterID, c.removed = uuid.NewString(), nil
	c.leader, c.recovered = (c.leader+1)%len(c.masters), time.Now().Add(recovery)
	for _, a := range c.agents {
		if a.deferred = nil; a.link == registered || a.link == returning {
			c.setLink(a, returning)
			a.comeback = c.timers.after(recovery+agentDelay, func() { c.reconnect(a) })
		}
	}
}

func (c *Cluster) findAgent(name string) (*agent, error) {
	if index, err := strconv.Atoi(cmp.Or(name, "0")); err == nil && index >= 0 && index < len(c.agents) {
		return c.agents[index], nil
	}
	if at := slices.IndexFunc(c.agents, func(a *agent) bool { return a.id.Value == name || a.hostname == name }); at >= 0 {
		return c.agents[at], nil
	}
	return nil, fmt.Errorf("there is no agent %q: give an id, a hostname, or an index from 0 to %d", name, len(c.agents)-1)
}
