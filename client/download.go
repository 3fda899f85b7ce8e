package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/results"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

// DownloadOptions say where outputs go.
type DownloadOptions struct {
	// Into gets them in <job>/<index>/, or those of another user's job in <owner>/<job>/<index>/. The default is "results".
	Into string
	// Flat leaves out <index>. Two outputs of one name are then an error, once the rest is saved.
	Flat bool
	// Progress, if set, is called as each task is begun.
	Progress func(begun, tasks, files int)
}

// Downloaded says what has been saved.
type Downloaded struct {
	// Folder is that of the job. It is empty if Download has failed before it was done.
	Folder string
	Files  int
	Bytes  int64
}

// download is the saving of one job's outputs.
type download struct {
	*Client
	job          *status.Job
	folder       *results.Folder
	progress     func(begun, tasks, files int)
	files, bytes atomic.Int64
}

// Download saves the outputs of the tasks that have succeeded so far, the files that keep_failed matched, and tasks.csv.
// A file appears only once it is whole. What an earlier job of that name left in the folder is moved aside.
func (c *Client) Download(ctx context.Context, j *status.Job, options DownloadOptions) (saved Downloaded, err error) {
	if err := api.OwnersOnly(j, "outputs"); err != nil || j.Service != nil {
		return saved, err
	}
	options.Into = cmp.Or(options.Into, "results")
	d := &download{Client: c, job: j, progress: options.Progress}
	if d.folder, err = options.openFolder(j); err != nil {
		return saved, core.Refuse(scheduler.ErrInvalid, "cannot save into %s: %v", options.Into, err)
	}
	if err = d.saveAll(ctx); err == nil {
		err = d.folder.SaveTable(ctx, c.api.Tasks(ctx, api.Ref(j), ""))
	}
	notes, closeErr := d.folder.Close()
	for _, note := range notes {
		c.notify("warning: " + note)
	}
	if err = errors.Join(err, closeErr); err != nil {
		return saved, err
	}
	if options.Flat {
		err = results.CheckFlat(options.parentFolder(j), j.Name, j.Submitted)
	}
	return Downloaded{filepath.Join(options.Into, j.FullName()), int(d.files.Load()), d.bytes.Load()}, err
}

// parentFolder keeps another user's job apart from the caller's own of that name.
func (o *DownloadOptions) parentFolder(j *status.Job) string {
	if j.Foreign {
		return filepath.Join(o.Into, j.Owner)
	}
	return o.Into
}

// openFolder refuses a link that leads out of Into, since it is the server that names the job.
func (o *DownloadOptions) openFolder(j *status.Job) (*results.Folder, error) {
	if j.Foreign && !filepath.IsLocal(j.Owner) {
		return nil, fmt.Errorf("the server names the owner %q, which is no name of a folder", j.Owner)
	}
	if into, err := os.OpenRoot(o.Into); err == nil {
		defer into.Close()
		if _, err := into.Stat(j.FullName()); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	layout := results.ByTask
	if o.Flat {
		layout = results.Flat
	}
	return results.OpenFolder(o.parentFolder(j), j.Name, j.Submitted, layout)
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
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.SetLimit(api.Connections)
	begun := 0
	for task, err := range d.api.Tasks(ctx, api.Ref(d.job), state) {
		tasks.Go(func() error {
			if err != nil {
				return err
			}
			return d.saveTask(ctx, &task, state)
		})
		if ctx.Err() != nil {
			break // a task that has begun reports why
		}
		if begun++; d.progress != nil {
			d.progress(begun, total, int(d.files.Load()))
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
	described, err := d.api.Manifest(ctx, api.Ref(d.job), index)
	if err != nil {
		return err
	}
	manifest := results.ManifestOf(attempt, described)
	manifest.Failed = failed
	refused, err := d.folder.Write(ctx, manifest, func(ctx context.Context, w io.Writer, output record.Output) error {
		d.files.Add(1)
		d.bytes.Add(output.Size)
		return d.api.Output(ctx, w, api.Ref(d.job), index, output.Path)
	})
	if err != nil {
		return fmt.Errorf("task %d: %w", index, err)
	}
	for _, output := range refused {
		d.notify(fmt.Sprintf("warning: the output %q of task %d was not saved: %s", output.Path, index, output.LeftBecause))
	}
	return nil
}
