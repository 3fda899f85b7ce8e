package core_test

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/core"
)

// hear gives the core an event from the master.
func (s *script) hear(verb, rest string) {
	first, second, _ := strings.Cut(rest, " ")
	event := &sched.Event{Type: sched.Event_Type(sched.Event_Type_value[strings.ToUpper(verb)])}
	switch verb {
	case "subscribed":
		if s.core.FrameworkID() == "" {
			s.frameworks++
		}
		event.Subscribed = &sched.Event_Subscribed{FrameworkID: &mesos.FrameworkID{Value: fmt.Sprint("f", s.frameworks)}}
	case "offers": // AGENT NAME=VALUE ...; AGENT ...
		event.Offers = &sched.Event_Offers{}
		for text := range strings.SplitSeq(rest, "; ") {
			event.Offers.Offers = append(event.Offers.Offers, s.parseOffer(strings.Fields(text)))
		}
	case "agent", "master": // TASK STATE [REASON] [healthy|unhealthy] [again] ["MESSAGE"]
		event.Type, event.Update = sched.Event_UPDATE, &sched.Event_Update{Status: s.parseUpdate(rest, verb == "agent")}
	case "rescind":
		event.Rescind = &sched.Event_Rescind{OfferID: mesos.OfferID{Value: rest}}
	case "failure": // AGENT [EXECUTOR]
		event.Failure = &sched.Event_Failure{AgentID: &mesos.AgentID{Value: first}}
		if second != "" {
			event.Failure.ExecutorID = &mesos.ExecutorID{Value: second}
		}
	case "inverse_offers": // AGENT DELAY
		inverse := mesos.InverseOffer{AgentID: &mesos.AgentID{Value: first}, Unavailability: *s.maintenanceIn(second)}
		event.InverseOffers = &sched.Event_InverseOffers{InverseOffers: []mesos.InverseOffer{inverse}}
	case "message": // EXECUTOR DATA
		event.Message = &sched.Event_Message{ExecutorID: mesos.ExecutorID{Value: first}, Data: []byte(second)}
	case "error":
		event.Error = &sched.Event_Error{Message: rest}
	case "heartbeat", "rescind_inverse_offer", "update_operation_status", "update", "unknown":
	default:
		s.t.Fatalf("no such command: %s", verb)
	}
	s.step(core.Event{Event: event})
}

func (s *script) maintenanceIn(delay string) *mesos.Unavailability {
	return &mesos.Unavailability{Start: mesos.TimeInfo{Nanoseconds: s.now.Add(must(time.ParseDuration(delay))).UnixNano()}}
}

// parseOffer numbers offers from o1. A star marks a reserved resource. Memory is ample unless named.
func (s *script) parseOffer(words []string) mesos.Offer {
	s.offers++
	offer := mesos.Offer{ID: mesos.OfferID{Value: fmt.Sprint("o", s.offers)}, AgentID: mesos.AgentID{Value: words[0]}, Hostname: words[0]}
	if !strings.Contains(strings.Join(words, " "), " mem") {
		words = append(words, "mem=4096")
	}
	for _, word := range words[1:] {
		name, value, _ := strings.Cut(word, "=")
		r := mesos.Resource{Name: strings.TrimRight(name, "*?")}
		if strings.HasSuffix(name, "*") {
			r.Reservations = []mesos.Resource_ReservationInfo{{Role: new("ours")}}
		} else if strings.HasSuffix(name, "?") {
			r.Revocable = &mesos.Resource_RevocableInfo{}
		}
		switch r.Name {
		case "executor":
			offer.ExecutorIDs = append(offer.ExecutorIDs, mesos.ExecutorID{Value: s.executorOn[words[0]]})
		case "maintenance":
			offer.Unavailability = s.maintenanceIn(value)
		case "host":
			offer.Hostname = value
		case "rack":
			offer.Attributes = append(offer.Attributes, mesos.Attribute{Name: name, Text: &mesos.Value_Text{Value: value}})
		case "ports":
			begin, end, _ := strings.Cut(value, "-")
			r.Ranges = &mesos.Value_Ranges{Range: []mesos.Value_Range{{Begin: must(strconv.ParseUint(begin, 10, 16)), End: must(strconv.ParseUint(end, 10, 16))}}}
			offer.Resources = append(offer.Resources, r)
		default:
			r.Scalar = &mesos.Value_Scalar{Value: must(strconv.ParseFloat(value, 64))}
			offer.Resources = append(offer.Resources, r)
		}
	}
	return offer
}

// parseUpdate gives an agent's update a uuid. A master's has none, and by default answers a question.
func (s *script) parseUpdate(text string, fromAgent bool) mesos.TaskStatus {
	text, message, _ := strings.Cut(text, ` "`)
	words := strings.Fields(text)
	state, known := mesos.TaskState_value["TASK_"+words[1]]
	if !known {
		state = int32(must(strconv.Atoi(words[1])))
	}
	update := mesos.TaskStatus{TaskID: mesos.TaskID{Value: words[0]}, State: new(mesos.TaskState(state)),
		AgentID: &mesos.AgentID{Value: cmp.Or(s.agentOf[words[0]], "a1")}, Message: new(strings.TrimSuffix(message, `"`))}
	if fromAgent {
		update.UUID = []byte(text)
	} else {
		update.Reason = mesos.REASON_RECONCILIATION.Enum()
	}
	for _, word := range words[2:] {
		switch reason, ok := mesos.TaskStatus_Reason_value["REASON_"+word]; {
		case ok:
			update.Reason = new(mesos.TaskStatus_Reason(reason))
		case word == "healthy", word == "unhealthy":
			update.Healthy = new(word == "healthy")
		case word == "again": // the agent has been back, and is away again
			s.outage++
		default:
			s.t.Fatalf("no such reason: %s", word)
		}
	}
	if *update.State == mesos.TASK_UNREACHABLE {
		update.UnreachableTime = &mesos.TimeInfo{Nanoseconds: s.outage}
	}
	return update
}
