package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"

	"example.com/mesos-scheduler/artifacts"
	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/internal/plain"
	"example.com/mesos-scheduler/job"
)

type submitCmd struct {
	File           string `arg:"" name:"JOB.yaml" help:"The job file."`
	waitFlags      `embed:""`
	DryRun         bool   `short:"n" help:"Show what would change, and upload and submit nothing."`
	IdempotencyKey string `placeholder:"KEY" help:"A later submit with this key changes nothing, even once the jobs have ended."`
	Owner          string `placeholder:"USER" help:"As an admin, submit for this user, or change their service, schedule or route."`
	clientFlags    `embed:""`
}

func (*submitCmd) Help() string {
	return `It uploads the input files that the server lacks, and submits all of the file or none. Submitting a job again while it is unfinished changes nothing. Submitting a changed service rolls it out, and says what changes. A job with a schedule is stored, and submitting it again changes its later firings.

Example:

  scheduler submit --wait examples/wordcount/job.yaml`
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
	if err := uploadInputs(ctx, client, document.Jobs); err != nil {
		return err
	}
	jobs, err := client.Submit(ctx, cmp.Or(c.IdempotencyKey, rand.Text()), document.Set)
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
	return finish(ctx, client, &c.waitFlags, jobs, jobs)
}

func uploadInputs(ctx context.Context, client *api.Client, specs []job.Spec) error {
	uploaded, err := client.Upload(ctx, artifacts.Hasher{IndexDir: hashIndexDir()}, specs)
	for _, warning := range uploaded.Warnings {
		warn(warning)
	}
	if err == nil && uploaded.Sent > 0 {
		fmt.Fprintf(os.Stderr, "uploaded %s of %s\n", humanize.Comma(int64(uploaded.Sent)), count(uploaded.Sent+uploaded.Skipped, "input"))
	}
	return err
}
