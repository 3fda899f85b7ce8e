package cli

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	"example.com/mesos-scheduler/status"
)

type historyCmd struct {
	Job         jobRef `arg:"" name:"JOB" predictor:"job" help:"The name or id of a service."`
	JSON        bool   `help:"Print the history as JSON."`
	clientFlags `embed:""`
}

func (*historyCmd) Help() string {
	return `It lists the last 10 versions, newest first: when each was submitted, what it changed, and how its rollout went. scheduler show JOB VERSION prints one in full.

Example:

  scheduler history llama`
}

func (c *historyCmd) Run(ctx context.Context) error {
	client, err := c.client()
	if err != nil {
		return err
	}
	history, err := client.History(ctx, string(c.Job))
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(history)
	}
	page := &page{now: time.Now()}
	page.history(history.Versions)
	if history.RollbackTo != 0 {
		page.paragraph(fmt.Sprintf("scheduler rollback %s goes to version %d.", shellWord(string(c.Job)), history.RollbackTo))
	}
	_, err = page.WriteTo(os.Stdout)
	return err
}

func (p *page) history(versions []status.Version) {
	var rows [][]string
	for i := range versions {
		v := &versions[i]
		number, submitted := strconv.Itoa(v.Number), "unknown"
		if v.Current {
			number += " (current)"
		}
		if !v.Submitted.IsZero() {
			submitted = v.Submitted.Local().Format(time.DateTime)
		}
		row := []string{number, submitted, string(v.Outcome), unlessZero(v.Instances)}
		for _, line := range p.historyLines(v) {
			rows, row = append(rows, append(row, line)), make([]string, len(row))
		}
	}
	list(p, rows, []string{"VERSION", "SUBMITTED", "OUTCOME", "INSTANCES", "CHANGE"}, func(row *[]string) []string { return *row })
}

// historyLines returns at least one line.
func (p *page) historyLines(v *status.Version) (lines []string) {
	for _, change := range v.Changes {
		lines = append(lines, change.String())
	}
	switch {
	case v.Number == 1:
		lines = []string{"the first version"}
	case lines != nil:
	case v.Submitted.IsZero():
		lines = []string{"not recorded"}
	default:
		lines = []string{"shown only to its owner"}
	}
	if !v.Restored.IsZero() {
		lines = append(lines, "| restored "+p.ago(v.Restored))
	}
	if !v.Restarted.IsZero() {
		lines = append(lines, "| restarted "+p.ago(v.Restarted))
	}
	if v.Message != "" {
		lines = append(lines, "| "+shorten(v.Message))
	}
	return lines
}
