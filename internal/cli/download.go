package cli

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/dustin/go-humanize"

	"example.com/mesos-scheduler/client"
	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/internal/plain"
	"example.com/mesos-scheduler/internal/results"
)

type downloadCmd struct {
	Job         jobRef `arg:"" name:"JOB" predictor:"job" help:"The name or id of a job."`
	Into        string `default:"results" placeholder:"DIR" help:"Outputs land in DIR/<job>/<index>/ (default: ${default})."`
	Flat        bool   `help:"Put the outputs of all tasks in DIR/<job>/ itself. Two of one name are an error."`
	clientFlags `embed:""`
}

func (*downloadCmd) Help() string {
	return `It saves the outputs of the tasks that have succeeded so far, the files that keep_failed matched in those that failed, and tasks.csv. A file appears only once it is whole. What an earlier job of that name left in the folder is moved aside, and your own files stay. Another user's job goes to DIR/<owner>/<job>/.

Example:

  scheduler download thumbnails --into pictures`
}

func (c *downloadCmd) Run(ctx context.Context) error {
	screen := newScreen(false)
	config, err := c.clientConfig(screen)
	if err != nil {
		return err
	}
	server := client.New(config)
	j, err := server.Job(ctx, string(c.Job))
	if err != nil {
		return err
	}
	saved, err := server.Download(ctx, &j, client.DownloadOptions{Into: c.Into, Flat: c.Flat, Progress: func(begun, tasks, files int) {
		if screen.terminal && begun > api.Connections {
			screen.showBars(bar{begun, tasks, count(files, "file")})
		}
	}})
	screen.stopBar()
	switch {
	case err != nil && saved.Folder == "":
	case j.Service != nil:
		fmt.Println(plain.Line(j.FullName() + ": a service has no outputs, so there is nothing to save"))
	case len(j.Outputs)+len(j.KeepFailed) == 0:
		fmt.Println(plain.Line(j.FullName() + ": the job names no outputs, so there is nothing to save but " + filepath.Join(saved.Folder, results.TableName)))
	default:
		for _, warning := range outputWarnings(&j) {
			warn(warning)
		}
		if len(j.Outputs) > 0 && j.Tasks.Succeeded < j.Tasks.Total {
			warn("only tasks that succeeded have outputs: " + taskTally(j.Tasks))
		}
		fmt.Println(plain.Line(fmt.Sprintf("%s: saved %s, %s, in %s", j.FullName(), count(saved.Files, "file"), humanize.IBytes(uint64(saved.Bytes)), saved.Folder)))
	}
	return err
}
