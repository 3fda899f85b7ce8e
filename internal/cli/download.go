package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/internal/plain"
	"example.com/mesos-scheduler/status"
)

type downloadCmd struct {
	Job         jobRef `arg:"" name:"JOB" help:"The name or id of a job."`
	Into        string `default:"results" placeholder:"DIR" help:"Outputs land in DIR/<job>/<index>/ (default: ${default})."`
	clientFlags `embed:""`
}

func (*downloadCmd) Help() string {
	return `It saves the outputs of the tasks that have succeeded so far, and replaces files of the same names. A file appears only once it is whole.

Example:

  scheduler download thumbnails --into pictures`
}

// download is the saving of one job's outputs.
type download struct {
	client *api.Client
	job    status.Job
	// root confines every write, whatever paths the server names.
	root         *os.Root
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
	if len(j.Outputs) == 0 {
		fmt.Println(plain.Line(j.Name + ": the job names no outputs, so there is nothing to save"))
		return nil
	}
	if err = os.MkdirAll(c.Into, 0o777); err == nil {
		d.root, err = os.OpenRoot(c.Into)
	}
	if err != nil {
		return usagef("--into: %w", err)
	}
	defer d.root.Close()
	if err := d.saveAll(ctx); err != nil {
		return err
	}
	for _, pattern := range slices.Sorted(maps.Keys(j.Unmatched)) {
		warn(fmt.Sprintf("the output %q matched nothing in %s", pattern, count(j.Unmatched[pattern], "task")))
	}
	if j.Tasks.Succeeded < j.Tasks.Total {
		warn("only tasks that succeeded have outputs: " + taskTally(j.Tasks))
	}
	fmt.Println(plain.Line(fmt.Sprintf("%s: saved %s, %s, in %s", j.Name, count(int(d.files.Load()), "file"),
		humanize.IBytes(uint64(d.bytes.Load())), filepath.Join(c.Into, j.Name))))
	return nil
}

func (d *download) saveAll(ctx context.Context) error {
	screen := newScreen(false)
	defer screen.stopBar()
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.SetLimit(api.Connections)
	begun := 0
	for task, err := range d.client.Tasks(ctx, api.Ref(&d.job), status.Succeeded) {
		tasks.Go(func() error {
			if err != nil {
				return err
			}
			return d.saveTask(ctx, task.Index)
		})
		if ctx.Err() != nil {
			break // a task that has begun reports why
		}
		if begun++; screen.terminal && begun > api.Connections {
			screen.showBar(begun, d.job.Tasks.Succeeded, count(int(d.files.Load()), "file"))
		}
	}
	return tasks.Wait()
}

func (d *download) saveTask(ctx context.Context, index int) error {
	outputs, err := d.client.Outputs(ctx, api.Ref(&d.job), index)
	if err != nil {
		return err
	}
	for _, output := range outputs {
		if err := d.saveFile(ctx, index, output); err != nil {
			return fmt.Errorf("task %d, output %s: %w", index, output.Path, err)
		}
		d.files.Add(1)
		d.bytes.Add(output.Size)
	}
	return nil
}

func (d *download) saveFile(ctx context.Context, index int, output status.Output) error {
	name := d.job.Name + "/" + strconv.Itoa(index) + "/" + output.Path
	if !fs.ValidPath(name) {
		return errors.New("the path leaves the task's folder")
	}
	if err := d.root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	mode := fs.FileMode(0o666)
	if output.Executable {
		mode = 0o777
	}
	partial := path.Join(path.Dir(name), ".partial-"+rand.Text())
	file, err := d.root.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if err = errors.Join(d.client.Output(ctx, file, api.Ref(&d.job), index, output.Path), file.Close()); err == nil {
		err = d.root.Rename(partial, name)
	}
	if err != nil {
		_ = d.root.Remove(partial) // the first error is the one to show
	}
	return err
}
