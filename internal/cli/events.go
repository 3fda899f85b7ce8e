package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"example.com/mesos-scheduler/internal/follow"
	"example.com/mesos-scheduler/internal/limits"
	"example.com/mesos-scheduler/internal/plain"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

const (
	latestEvents = 100
	// eventWait is how long the server may hold back an answer that has no event.
	eventWait = 20 * time.Second
)

type eventsCmd struct {
	Job           *jobRef `arg:"" optional:"" name:"JOB" predictor:"job" help:"Only this job's: an id, or NAME or OWNER/NAME for all jobs and schedules of the name."`
	Follow        bool    `short:"f" help:"Go on printing events as they happen."`
	All           bool    `help:"Start from the oldest event that is kept, not from the last 100."`
	JSON          bool    `help:"Print each event as a line of JSON."`
	patienceFlags `embed:""`
	clientFlags   `embed:""`
}

func (*eventsCmd) Help() string {
	return `It lists who changed what, and how jobs and rollouts ended, oldest first. Events are kept for 90 days, even if their job is deleted.

Examples:

  scheduler events
  scheduler events train
  scheduler events --follow --json`
}

func (c *eventsCmd) Run(ctx context.Context) error {
	client, err := c.client()
	if err != nil {
		return err
	}
	filter := status.EventFilter{Limit: latestEvents}
	if c.Job != nil {
		if err := c.Job.Validate(); err != nil {
			return err
		}
		filter.Job = string(*c.Job)
	}
	if c.All {
		filter.After, filter.Limit = new(uint64), limits.Page
	}
	screen, table := newScreen(true), eventTable{}
	page, err := client.Events(ctx, filter)
	switch {
	case err != nil:
		return err
	case page.More && !c.All:
		screen.say("these are the last %d events; --all lists the earlier ones too", latestEvents)
		page.More = false
	case len(page.Events) == 0 && c.Job != nil:
		screen.say("there are no events of a job or schedule %q", filter.Job)
	case len(page.Events) == 0:
		screen.say("there are no events")
	}
	show, patient := table.print, c.patient(client, screen)
	if c.JSON {
		show = printEventLines
	}
	if c.Follow {
		filter.Wait = eventWait
	}
	for {
		if err := show(page.Events); err != nil || (!page.More && !c.Follow) {
			return err
		}
		filter.After, filter.Limit = new(page.Next), limits.Page
		if page, err = follow.UntilReached(ctx, patient, func() (status.EventPage, error) { return client.Events(ctx, filter) }); err != nil {
			return err
		}
	}
}

func printEventLines(events []status.Event) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	for i := range events {
		if err := encoder.Encode(&events[i]); err != nil {
			return err
		}
	}
	return nil
}

// eventTable prints events page by page. Its columns only grow, so that later lines keep in line with earlier ones.
type eventTable struct {
	userWidth, jobWidth int
	hasHeading          bool
}

func (t *eventTable) print(events []status.Event) error {
	var rows [][4]string
	if len(events) > 0 && !t.hasHeading {
		rows, t.hasHeading = append(rows, [4]string{"TIME", "BY", "JOB", "EVENT"}), true
	}
	for i := range events {
		e := &events[i]
		subject := e.Name
		if e.Name != "" && e.Owner != record.FirstAdmin {
			subject = e.Owner + "/" + e.Name
		}
		if e.JobID != 0 {
			subject += fmt.Sprintf(" #%d", e.JobID)
		}
		rows = append(rows, [4]string{e.Time.Local().Format(time.DateTime), cmp.Or(e.User, "-"), cmp.Or(subject, "-"), e.Text})
	}
	for _, row := range rows {
		t.userWidth, t.jobWidth = max(t.userWidth, len(row[1]), len(record.FirstAdmin)), max(t.jobWidth, len(row[2]))
	}
	for _, row := range rows {
		if _, err := fmt.Println(plain.Line(fmt.Sprintf("%-*s  %-*s  %-*s  %s", len(time.DateTime), row[0], t.userWidth, row[1], t.jobWidth, row[2], row[3]))); err != nil {
			return err
		}
	}
	return nil
}
