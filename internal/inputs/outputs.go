package inputs

// This file chooses which outputs of other jobs a task gets, and where they land.

import (
	"context"
	"fmt"
	"io"
	"iter"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/table"
	"example.com/mesos-scheduler/job"
)

// maxLooseOutputs is how many outputs of a parent task travel one by one, which
// takes no unpacking. More go into an archive, since a launch has to stay small.
const maxLooseOutputs = 8

// Records is what has been stored of jobs and their results.
type Records interface {
	Job(record.JobID) (record.Job, error)
	Version(id record.JobID, number int) (record.Version, error)
	Item(id record.JobID, index int) (string, error)
	// Outputs yields the manifests of a job's tasks that have succeeded, by index.
	Outputs(record.JobID) iter.Seq2[*record.Manifest, error]
	// TaskOutputs returns one of those, or an empty one.
	TaskOutputs(id record.JobID, index int) (*record.Manifest, error)
}

// OutputOpener opens the bytes of an output by their hash.
type OutputOpener func(sha string) (io.ReadCloser, error)

// Handover is the outputs of other jobs that one task gets.
type Handover struct {
	// Files have the paths at which they land.
	Files    []record.Output
	Archives []Archive
}

// Handover returns what a task gets by each_task, by each_file of a job, and by jobs among its files.
func (f *Finder) Handover(version *record.Version, in *record.Inputs, index int) (h Handover, err error) {
	switch spec := &version.Spec; {
	case spec.EachTask != "":
		h, err = f.fromParentTask(spec, in.Source(spec.EachTask), index)
	case spec.EachOutput != nil:
		var row job.Row
		row, err = f.Row(version.Job, false, in, index)
		for _, file := range row.Files {
			if !hasOwnFile(spec, file.Path) {
				h.Files = append(h.Files, record.Output{Path: file.Path, SHA256: file.SHA256, Executable: file.Executable})
			}
		}
	}
	if err != nil {
		return Handover{}, err
	}
	for _, files := range version.Spec.JobFiles {
		archive, err := f.archive(selection{Job: in.Source(files.Job), Name: files.Job, Match: files.Match, Folder: files.As})
		if err != nil {
			return Handover{}, err
		}
		h.Archives = append(h.Archives, archive)
	}
	return h, nil
}

func (f *Finder) fromParentTask(spec *job.Spec, parent record.JobID, index int) (h Handover, _ error) {
	manifest, err := f.records.TaskOutputs(parent, index)
	if err != nil {
		return h, err
	}
	chosen, loose := selection{Job: parent, Name: spec.EachTask, Task: &index}, true
	for _, output := range manifest.Outputs {
		switch output.Path = placeInRoot(spec.EachTask, output.Path); {
		case output.LeftBecause != "":
		case hasOwnFile(spec, output.Path):
			chosen.Except = append(chosen.Except, output.Path)
		default:
			loose = loose && output.IsFile() && utf8.ValidString(output.Path)
			h.Files = append(h.Files, output)
		}
	}
	if loose && len(h.Files) <= maxLooseOutputs {
		return h, nil
	}
	archive, err := f.archive(chosen)
	return Handover{Archives: []Archive{archive}}, err
}

// hasOwnFile decides between two inputs of one path, which Mesos would fetch in no fixed order.
func hasOwnFile(spec *job.Spec, name string) bool {
	return slices.ContainsFunc(spec.Files, func(f job.File) bool { return f.Path == name && !f.Extract && !f.Folder })
}

// placeInRoot puts the job's name before an output that would land on what a sandbox needs for itself.
func placeInRoot(jobName, name string) string {
	if top, _, _ := strings.Cut(name, "/"); top == "stdout" || top == "stderr" || top == job.ArchiveFolder {
		return jobName + "." + name
	}
	return name
}

// matches is true of all that lies in a folder which the pattern matches, as with a job's outputs.
func matches(pattern, name string) bool {
	if pattern == "" {
		return true
	}
	for pattern = path.Clean(pattern); name != "."; name = path.Dir(name) {
		if doublestar.MatchUnvalidated(pattern, name) {
			return true
		}
	}
	return pattern == "."
}

// NoMatchError says that none of a job's outputs is one that a later job wants.
type NoMatchError job.OutputsOf

func (e NoMatchError) Error() string {
	if e.Match == "" {
		return fmt.Sprintf("job %s made no output file", e.Job)
	}
	return fmt.Sprintf("the pattern %q matches no output file of job %s", e.Match, e.Job)
}

// CheckPatterns returns a [NoMatchError] for a `match` among a job's files that picks
// nothing. A job that had no tasks, or need not have succeeded, may well have made nothing.
func (f *Finder) CheckPatterns(spec *job.Spec, in *record.Inputs) error {
	for _, wanted := range spec.JobFiles {
		if wanted.Match == "" || spec.When[wanted.Job] != "" {
			continue
		}
		source, err := f.records.Job(in.Source(wanted.Job))
		if err == nil && source.Total > 0 {
			err = f.findMatch(source.ID, wanted)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *Finder) findMatch(source record.JobID, wanted job.OutputsOf) error {
	picked := func(o record.Output) bool { return o.LeftBecause == "" && matches(wanted.Match, o.Path) }
	for manifest, err := range f.records.Outputs(source) {
		if err != nil || slices.ContainsFunc(manifest.Outputs, picked) {
			return err
		}
	}
	return NoMatchError(wanted)
}

// ListOutputs stores the table of a job that has a task for each output file of another. Other jobs have none.
func (f *Finder) ListOutputs(ctx context.Context, spec *job.Spec, in *record.Inputs) (sha string, rows int, err error) {
	if spec.EachOutput == nil {
		return "", 0, nil
	}
	// The store wants the hash before the content.
	if sha, rows, err = f.writeListing(ctx, io.Discard, spec.EachOutput, in); err != nil {
		return "", 0, err
	}
	if rows == 0 {
		return "", 0, NoMatchError(*spec.EachOutput)
	}
	r, w := io.Pipe()
	var writing sync.WaitGroup
	defer writing.Wait()
	defer r.Close()
	writing.Go(func() {
		_, _, err := f.writeListing(ctx, w, spec.EachOutput, in)
		w.CloseWithError(err)
	})
	return sha, rows, f.artifacts.Put(sha, r)
}

func (f *Finder) writeListing(ctx context.Context, w io.Writer, wanted *job.OutputsOf, in *record.Inputs) (sha string, rows int, _ error) {
	writer := table.NewWriter(w)
	for manifest, err := range f.records.Outputs(in.Source(wanted.Job)) {
		if err != nil {
			return "", 0, err
		}
		if err := ctx.Err(); err != nil {
			return "", 0, err
		}
		for _, output := range manifest.Outputs {
			if !output.IsFile() || !matches(wanted.Match, output.Path) {
				continue
			}
			name := strings.ToValidUTF8(placeInRoot(wanted.Job, output.Path), "\uFFFD")
			file := job.File{Path: name, SHA256: output.SHA256, Executable: output.Executable}
			if err := writer.Write(job.Row{Item: name, Files: []job.File{file}}); err != nil {
				return "", 0, err
			}
		}
	}
	return writer.Finish()
}
