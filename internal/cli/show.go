package cli

import (
	"context"
	"os"
)

type showCmd struct {
	Job         jobRef        `arg:"" name:"JOB" predictor:"job" help:"The name or id of a job, or the name of a schedule."`
	Version     versionNumber `arg:"" optional:"" name:"VERSION" help:"A version of a service that history lists (default: the current)."`
	JSON        bool          `help:"Print the spec as the API has it."`
	clientFlags `embed:""`
}

func (*showCmd) Help() string {
	return `It prints a job file, with defaults filled in. Values of env read <hidden>, and inputs are named by their hash. Submitted again for an unfinished job or a schedule, the file keeps both as the server has them.

Example:

  scheduler show llama > llama.yaml`
}

func (c *showCmd) Run(ctx context.Context) error {
	client, err := c.client()
	if err != nil {
		return err
	}
	if c.JSON {
		spec, err := client.Spec(ctx, string(c.Job), int(c.Version))
		if err != nil {
			return err
		}
		return printJSON(spec)
	}
	out, done := new(screen).logWriter(os.Stdout)
	defer done()
	return client.JobFile(ctx, out, string(c.Job), int(c.Version))
}
