package cli

import (
	"context"
	"fmt"
	"io"
	"os"

	"example.com/mesos-scheduler/artifacts"
	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/internal/plain"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// dryRun shows what submitting a set would do.
func (c *submitCmd) dryRun(ctx context.Context, client *api.Client, set job.Set) error {
	missing, err := client.CountUploads(ctx, artifacts.Hasher{IndexDir: hashIndexDir()}, set.Jobs)
	for _, warning := range missing.Warnings {
		warn(warning)
	}
	if err != nil {
		return err
	}
	plan, err := client.Plan(ctx, set)
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(plan)
	}
	for _, step := range plan.Jobs {
		printStep(step.Name, &step)
	}
	for _, step := range plan.Schedules {
		printStep("schedule "+step.Name, &step)
	}
	for _, step := range plan.Routes {
		printStep("route "+step.Name, &step)
	}
	if missing.Sent > 0 {
		fmt.Println("would upload", count(missing.Sent, "input"))
	}
	return nil
}

func printStep(name string, step *status.Step) {
	would := map[status.Action]string{
		status.ActionNone:    "no change",
		status.ActionCreate:  "would be created",
		status.ActionUpdate:  "would be changed",
		status.ActionRollOut: fmt.Sprintf("would roll out version %d", step.Version),
	}
	fmt.Println(plain.Line(name + ": " + would[step.Action]))
	printChanges(os.Stdout, step)
}

// printChanges takes nil for a step that is not known.
func printChanges(out io.Writer, step *status.Step) {
	if step != nil {
		for _, change := range step.Changes {
			fmt.Fprintln(out, " ", plain.Line(change.String()))
		}
	}
}
