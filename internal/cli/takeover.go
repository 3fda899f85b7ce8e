package cli

import (
	"context"
	"os"
	"strconv"
	"strings"
	"time"

	"example.com/mesos-scheduler/status"
)

type takeOverCmd struct {
	Yes         bool `help:"Go on. Without it, nothing changes."`
	JSON        bool `help:"Print what would happen as JSON."`
	clientFlags `embed:""`
}

func (*takeOverCmd) Help() string {
	return `A server is held if its state was restored from a backup, or is a copy of one in use. Going on evicts any other scheduler that has the framework, and kills the tasks that are newer than the state. Jobs can be cancelled and schedules paused first.

Examples:

  scheduler take-over
  scheduler take-over --yes`
}

func (c *takeOverCmd) Run(ctx context.Context) error {
	client, err := c.client()
	if err != nil {
		return err
	}
	plan, err := client.PlanTakeover(ctx)
	if err == nil && c.Yes {
		err = client.TakeOver(ctx)
	}
	switch {
	case err != nil:
		return err
	case c.JSON:
		return printJSON(plan)
	}
	page := &page{now: time.Now()}
	page.takeover(&plan, c.Yes)
	_, err = page.WriteTo(os.Stdout)
	return err
}

func (p *page) takeover(plan *status.Takeover, done bool) {
	other := ""
	if plan.Connected {
		other = strings.TrimSpace("the scheduler that has the framework now " + plan.ConnectedURL)
	}
	unknown := ""
	if plan.Unknown != "" {
		unknown = "what is killed, adopted or run again: " + plan.Unknown
	}
	prunes := ""
	if plan.Prunes != "" {
		prunes = "the inputs and outputs in " + plan.Prunes + " that this state does not have"
	}
	p.facts([][]string{{"Held", plan.Held}, {"Evicts", other}, {"Deletes", prunes}, {"Fires", strings.Join(plan.Schedules, ", ")}, {"NOT KNOWN", unknown}})
	if len(plan.Jobs) > 0 {
		list(p, plan.Jobs, []string{"ID", "JOB", "KILL", "ADOPT", "RUN AGAIN", "START"}, func(j *status.TakeoverJob) []string {
			id := "newer"
			if j.ID != 0 {
				id = strconv.FormatUint(j.ID, 10)
			}
			return []string{id, j.Name, unlessZero(j.Kill), unlessZero(j.Adopt), unlessZero(j.RunAgain), unlessZero(j.Start)}
		})
	} else if plan.Unknown == "" {
		p.paragraph("No task runs or waits.")
	}
	if done {
		p.paragraph("The server is taking over. Make sure that the earlier one never starts again, or it may take the framework back.")
	} else {
		p.paragraph("Nothing has changed. To go on, add --yes.")
	}
}
