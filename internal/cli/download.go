package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/internal/plain"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/results"
	"example.com/mesos-scheduler/status"
)

type downloadCmd struct {
	Job         jobRef `arg:"" name:"JOB" help:"The name or id of a job."`
	Into        string `default:"results" placeholder:"DIR" help:"Outputs land in DIR/<job>/<index>/ (default: ${default})."`
	Flat        bool   `help:"Put the outputs of all tasks in DIR/<job>/ itself. Two of one name are an error."`
	clientFlags `embed:""`
}

func (*downloadCmd) Help() string {
	return `It saves the outputs of the tasks that have succeeded so far, the files that keep_failed matched in those that failed, and tasks.csv. A file appears only once it is whole. What an earlier job of that name left in the folder is moved aside, and your own files stay. Another user's job goes to DIR/<owner>/<job>/.

Example:

  scheduler download thumbnails --into pictures`
}

// download is the saving of one job's outputs.
type download struct {
	client       *api.Client
	job          status.Job
	folder       *results.Folder
	files, bytes atomic.Int64
}

func (c *downloadCmd) Run(ctx context.Context) (err error) {
	d := &download{}
	if d.client, err = c.client(); err != nil {
		return err
	}
	if d.job, err = d.client.Job(ctx, string(c.Job)); err != nil {
		return err
	}
	j := &d.job
	if err := api.OwnersOnly(j, "outputs"); err != nil {
		return err
	}
	if j.Service == nil {
		if d.folder, err = c.openFolder(j); err != nil {
			return usagef("--into: %w", err)
		}
		if err = d.saveAll(ctx); err == nil {
			err = d.folder.SaveTable(ctx, d.client.Tasks(ctx, api.Ref(j), ""))
		}
		notes, closeErr := d.folder.Close()
		for _, note := range notes {
			warn(note)
		}
		if err = errors.Join(err, closeErr); err != nil {
			return err
		}
	}
	if j.Service != nil {
		fmt.Println(plain.Line(j.FullName() + ": a service has no outputs, so there is nothing to save"))
		return nil
	}
	if len(j.Outputs)+len(j.KeepFailed) == 0 {
		fmt.Println(plain.Line(j.FullName() + ": the job names no outputs, so there is nothing to save but " + filepath.Join(c.Into, j.FullName(), results.TableName)))
		return nil
	}
	for _, warning := range outputWarnings(j) {
		warn(warning)
	}
	if len(j.Outputs) > 0 && j.Tasks.Succeeded < j.Tasks.Total {
		warn("only tasks that succeeded have outputs: " + taskTally(j.Tasks))
	}
	fmt.Println(plain.Line(fmt.Sprintf("%s: saved %s, %s, in %s", j.FullName(), count(int(d.files.Load()), "file"),
		humanize.IBytes(uint64(d.bytes.Load())), filepath.Join(c.Into, j.FullName()))))
	if c.Flat {
		return results.CheckFlat(c.parentFolder(j), j.Name, j.Submitted)
	}
	return nil
}

// parentFolder keeps another user's job apart from the caller's own of that name.
func (c *downloadCmd) parentFolder(j *status.Job) string {
	if j.Foreign {
		return filepath.Join(c.Into, j.Owner)
	}
	return c.Into
}

// openFolder refuses a link that leads out of --into, since it is the server that names the job.
func (c *downloadCmd) openFolder(j *status.Job) (*results.Folder, error) {
	if j.Foreign && !filepath.IsLocal(j.Owner) {
		return nil, fmt.Errorf("the server names the owner %q, which is no name of a folder", j.Owner)
	}
	if into, err := os.OpenRoot(c.Into); err == nil {
		defer into.Close()
		if _, err := into.Stat(j.FullName()); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	layout := results.ByTask
	if c.Flat {
		layout = results.Flat
	}
	return results.OpenFolder(c.parentFolder(j), j.Name, j.Submitted, layout)
}

func (d *download) saveAll(ctx context.Context) error {
	if len(d.job.Outputs)+len(d.job.KeepFailed) == 0 {
		return nil
	}
	err := d.saveTasks(ctx, status.Succeeded, d.job.Tasks.Succeeded)
	if err == nil && len(d.job.KeepFailed) > 0 {
		err = errors.Join(d.saveTasks(ctx, status.Failed, d.job.Tasks.Failed), d.saveTasks(ctx, status.Cancelled, d.job.Tasks.Cancelled))
	}
	return err
}

func (d *download) saveTasks(ctx context.Context, state status.State, total int) error {
	screen := newScreen(false)
	defer screen.stopBar()
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.SetLimit(api.Connections)
	begun := 0
	for task, err := range d.client.Tasks(ctx, api.Ref(&d.job), state) {
		tasks.Go(func() error {
			if err != nil {
				return err
			}
			return d.saveTask(ctx, &task, state)
		})
		if ctx.Err() != nil {
			break // a task that has begun reports why
		}
		if begun++; screen.terminal && begun > api.Connections {
			screen.showBars(bar{begun, total, count(int(d.files.Load()), "file")})
		}
	}
	return tasks.Wait()
}

func (d *download) saveTask(ctx context.Context, task *status.Task, state status.State) error {
	index, failed := task.Index, state == status.Failed
	attempt := record.AttemptID{Index: index}
	for i := range task.Attempts {
		attempt.Number = task.Attempts[i].Number
		if isResult := failed && i == len(task.Attempts)-1; !isResult && len(d.job.KeepFailed) > 0 {
			if err := d.folder.RemoveFailed(attempt); err != nil {
				return err
			}
		}
	}
	if hasFiles := (state == status.Succeeded && len(d.job.Outputs) > 0) || (failed && len(d.job.KeepFailed) > 0); !hasFiles {
		return nil
	}
	described, err := d.client.Manifest(ctx, api.Ref(&d.job), index)
	if err != nil {
		return err
	}
	manifest := results.ManifestOf(attempt, described)
	manifest.Failed = failed
	refused, err := d.folder.Write(ctx, manifest, func(ctx context.Context, w io.Writer, output record.Output) error {
		d.files.Add(1)
		d.bytes.Add(output.Size)
		return d.client.Output(ctx, w, api.Ref(&d.job), index, output.Path)
	})
	if err != nil {
		return fmt.Errorf("task %d: %w", index, err)
	}
	for _, output := range refused {
		warn(fmt.Sprintf("the output %q of task %d was not saved: %s", output.Path, index, output.LeftBecause))
	}
	return nil
}
