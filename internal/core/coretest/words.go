package coretest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/record"
)

// Call words a call on one line.
func Call(call *core.Call) string {
	words := slices.Concat([]string{call.Type.String(), call.TaskID, call.ExecutorID}, call.OfferIDs)
	if call.RefuseFor > 0 {
		words = append(words, "refuse="+call.RefuseFor.String())
	}
	for _, q := range call.Questions {
		words = append(words, q.TaskID+"@"+q.AgentID)
	}
	for _, launch := range call.Launches {
		words = append(words, fmt.Sprintf("[%s %s", launch.Attempt, Resources(launch.Resources)))
		if launch.Version.Number > 1 {
			words = append(words, fmt.Sprint("v", launch.Version.Number))
		}
		words = append(words, launch.ExecutorID)
		for _, name := range slices.Sorted(maps.Keys(launch.ServiceEnv)) {
			words = append(words, name+"="+launch.ServiceEnv[name])
		}
		words = append(words, "]")
	}
	return strings.ReplaceAll(strings.Join(strings.Fields(strings.Join(words, " ")), " "), " ]", "]")
}

// Resources words resources, with a star on those that are reserved.
func Resources(resources []mesos.Resource) string {
	var words []string
	for _, r := range resources {
		word := r.Name + strings.Repeat("*", len(r.Reservations)) + "="
		if r.Scalar != nil {
			word += fmt.Sprint(r.Scalar.Value)
		}
		for _, ports := range r.GetRanges().GetRange() {
			if word += fmt.Sprint(ports.Begin); ports.End > ports.Begin {
				word += fmt.Sprint("-", ports.End)
			}
			word += ","
		}
		words = append(words, strings.TrimSuffix(word, ","))
	}
	return strings.Join(words, " ")
}

// Task words the record of a task and of its latest attempt.
func Task(t *record.Task) string {
	text := fmt.Sprintf("task %d.%d", t.Job, t.Index)
	if t.Index >= record.FirstWorkerIndex {
		text = fmt.Sprintf("worker %d.w%d", t.Job, t.Index-record.FirstWorkerIndex)
	} else if t.Result != "" {
		text += " " + strings.ToUpper(string(t.Result))
	}
	if t.Cached {
		text += " from the cache"
	}
	if !t.RetireAt.IsZero() && t.Result == "" {
		text += " draining"
	}
	if len(t.Attempts) == 0 {
		return text
	}
	a := &t.Attempts[len(t.Attempts)-1]
	text += fmt.Sprintf(", attempt %d ", a.Number)
	switch {
	case a.Outcome != "":
		text += strings.TrimSuffix(fmt.Sprintf("%s: %s", a.Outcome, a.Cause), ": ")
	case !a.Ended.IsZero():
		text += "saving"
	case a.Worker != "":
		text += "in " + a.Worker
	case a.Healthy:
		text += "healthy"
	default:
		text += "on " + a.Agent.ID
	}
	if t.Failures+t.Losses > 0 {
		text += fmt.Sprintf(" (failures %d, losses %d)", t.Failures, t.Losses)
	}
	return text
}

// Order words an order to a worker on one line.
func Order(order *core.Order) string {
	text := "tell " + order.Worker.String()
	var assigned []record.AttemptID
	for _, launch := range order.Assign {
		assigned = append(assigned, launch.Attempt)
	}
	for i, ids := range [][]record.AttemptID{order.Forget, assigned, order.Return, order.Kill} {
		if len(ids) > 0 {
			text += fmt.Sprintf(" %s %v", []string{"forget", "run", "return", "kill"}[i], ids)
		}
	}
	if order.Exit {
		text += " exit"
	}
	return text
}
