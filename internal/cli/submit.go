package cli

import (
	"context"
	"fmt"
	"strings"
	"unicode"

	"example.com/mesos-scheduler/client"
	"example.com/mesos-scheduler/internal/plain"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

type submitCmd struct {
	File           string `arg:"" name:"JOB.yaml" help:"The job file, or - for standard input."`
	waitFlags      `embed:""`
	DryRun         bool   `short:"n" help:"Show what would change, and upload and submit nothing."`
	IdempotencyKey string `placeholder:"KEY" help:"A later submit with this key changes nothing, even once the jobs have ended."`
	Owner          string `placeholder:"USER" help:"As an admin, submit for this user, or change their service, schedule or route."`
	clientFlags    `embed:""`
}

func (*submitCmd) Help() string {
	return `It uploads the input files that the server lacks, and submits all of the file or none. Submitting a job again while it is unfinished changes nothing. Submitting a changed service rolls it out, and says what changes. A job with a schedule is stored, and submitting it again changes its later firings.

Examples:

  scheduler submit --wait examples/wordcount/job.yaml
  scheduler import marathon.json | scheduler submit -`
}

func (c *submitCmd) Run(ctx context.Context) error {
	if strings.ContainsFunc(c.IdempotencyKey, unicode.IsControl) {
		return usagef("--idempotency-key must be one line of text")
	}
	if c.DryRun && (c.waits() || c.IdempotencyKey != "") {
		return usagef("--dry-run submits nothing, so it cannot go with --wait, --timeout or --idempotency-key")
	}
	document, err := loadJobFile(c.File)
	if err != nil {
		return err
	}
	client, err := c.client()
	if err != nil {
		return err
	}
	client.SubmitFor(c.Owner)
	if c.DryRun {
		return c.dryRun(ctx, client, document.Set)
	}
	jobs, err := c.submit(ctx, document.Set)
	if err != nil {
		return err
	}
	out := c.notices()
	for i := range jobs {
		j := &jobs[i]
		size := count(j.Tasks.Total, "task")
		if j.TotalUnknown {
			size = "tasks not yet known"
		} else if j.Service != nil {
			size = fmt.Sprintf("%s of version %d", count(j.Service.Wanted, "instance"), j.Service.Version)
		}
		fmt.Fprintf(out, "%s: job %d, %s, %s\n", j.FullName(), j.ID, size, j.State)
		printChanges(out, j.Submission)
	}
	if err := c.reportSchedules(ctx, client, &document.Set); err != nil {
		return err
	}
	for _, route := range document.Routes {
		fmt.Fprintf(out, "%s: a route to %s\n", plain.Line(route.Model), count(len(route.Targets), "model"))
	}
	return finish(ctx, &c.clientFlags, &c.waitFlags, jobs, jobs)
}

func (c *submitCmd) submit(ctx context.Context, set job.Set) ([]status.Job, error) {
	config, err := c.clientConfig(newScreen(false))
	if err != nil {
		return nil, err
	}
	config.Owner = c.Owner
	return client.New(config).Submit(ctx, c.IdempotencyKey, set)
}
