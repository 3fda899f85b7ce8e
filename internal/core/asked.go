package core

// This file records who asked for what. happenings.go records what follows.

import (
	"cmp"
	"fmt"
	"strings"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

// Asked is a command with the user who gave it. Unless it is refused or
// changes nothing, it leaves an event in the same commit as its changes.
type Asked struct {
	User    string
	Command Input
}

// Mention is a command that changes nothing in the core, but must be on record.
type Mention struct {
	Kind status.EventKind
	Text string
}

func (Mention) apply(*Core) error { return nil }

// cancelledBy starts the message of a job that a user has cancelled.
const cancelledBy = "cancelled on request by "

func (a Asked) apply(c *Core) error {
	c.asker = a.User
	defer func() { c.asker = "" }()
	// The event is made first, since the command may delete what it is about.
	event, place := c.eventOf(a.Command), len(c.unsaved.batch.Writes.Events)
	if err := a.Command.apply(c); err != nil || event.Kind == "" {
		return err
	}
	event.User = a.User
	c.insertEvent(place, event)
	return nil
}

// eventOf describes a command that has yet to be applied. The event has no kind if there is nothing to record.
func (c *Core) eventOf(command Input) record.Event {
	switch r := command.(type) {
	case Submit: // it has an event for each thing that it changes, from [Core.submitted]
	case Cancel:
		if j := c.jobs.byID[r.Job]; j != nil && !j.ended() && !j.killsItsTasks() {
			return j.event(status.EventCancel, "cancelled")
		}
	case Retry:
		if j := c.jobs.byID[r.Job]; j != nil && j.state() != status.Succeeded {
			return j.event(status.EventRetry, r.describe(j))
		}
	case Scale:
		if s, err := c.jobs.getService(r.Job, ""); err == nil && s.wanted != r.Instances {
			return s.event(status.EventScale, fmt.Sprintf("scaled from %d to %d", s.wanted, r.Instances))
		}
	case Restart:
		if j := c.jobs.byID[r.Job]; j != nil {
			return j.event(status.EventRestart, "restarted")
		}
	case Rollback:
		if s, err := c.jobs.getService(r.Job, ""); err == nil && (r.Version != s.current.Number || s.stalled != "") {
			return s.event(status.EventRollback, fmt.Sprintf("rolled back from version %d to %d", s.current.Number, cmp.Or(r.Version, s.lastGoodVersion())))
		}
	case Delete:
		if j := c.jobs.byID[r.Job]; j != nil {
			return j.event(status.EventDelete, "deleted")
		}
	case Trigger:
		return c.scheduleEvent(r.Schedule, status.EventTrigger, "triggered the schedule")
	case Pause:
		if s := c.schedules.Named(r.Schedule); s != nil && !s.Describe().Paused {
			return c.scheduleEvent(r.Schedule, status.EventPause, "paused the schedule")
		}
	case Resume:
		if s := c.schedules.Named(r.Schedule); s != nil && s.Describe().Paused {
			return c.scheduleEvent(r.Schedule, status.EventResume, "resumed the schedule")
		}
	case DeleteSchedule:
		return c.scheduleEvent(r.Schedule, status.EventDelete, "deleted the schedule")
	case DeleteRoute:
		return record.Event{Kind: status.EventDelete, Text: "deleted the route of the model " + r.Model}
	case Interrupt:
		if !c.stopping {
			return record.Event{Kind: status.EventInterrupt, Text: "interrupted all jobs"}
		}
	case ChangeSecret:
		return r.event()
	case Teardown:
		if !c.connection.tearingDown {
			return record.Event{Kind: status.EventTeardown, Text: "tore the framework down"}
		}
	case Mention:
		return record.Event{Kind: r.Kind, Text: r.Text}
	case SetUser:
		return c.userEvent(r.User)
	default:
		// No command goes unrecorded. Its fields are left out, since they may be secret.
		return record.Event{Kind: status.EventOther, Text: strings.TrimPrefix(fmt.Sprintf("%T", command), "core.")}
	}
	return record.Event{}
}

func (r Retry) describe(j *jobState) string {
	text := "retried"
	if r.OnlyThese {
		text += " " + counted(len(r.Tasks), "task")
	}
	if r.Mended != nil && r.Mended.Digest != j.current.Digest {
		text += " with a changed spec"
	}
	return text
}

// submitted records one of the changes of a submission.
func (c *Core) submitted(event record.Event) {
	event.User = c.asker
	c.addEvent(event)
}

func (c *Core) cancelMessage() string {
	if c.asker == "" {
		return "cancelled on request"
	}
	return cancelledBy + c.asker
}

// canceller names the user who has cancelled the job, or is empty.
func (j *jobState) canceller() string {
	if name, found := strings.CutPrefix(j.haltMessage, cancelledBy); found && j.halted == record.HaltCancelled {
		return name
	}
	return ""
}
