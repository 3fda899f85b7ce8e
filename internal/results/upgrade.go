package results

import (
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/mesos-scheduler/internal/blobs"
	"example.com/mesos-scheduler/internal/disk"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

// tasksPerImport is how many tasks of format 1 get their manifests in one commit.
const tasksPerImport = 1000

// upgrade gives a manifest to each task that succeeded under format 1, whose
// outputs were plain files: a server's in the state, and a run's in its results
// folder. No old file goes before all are imported, so any step may be repeated.
func (k *Keeper) upgrade(snapshot *record.Snapshot, afterStep func()) error {
	unfinished, err := k.config.Store.Upgrade(time.Now().UTC())
	if err != nil || !unfinished {
		return err
	}
	afterStep()
	patterns := map[record.JobID][]string{}
	for _, version := range snapshot.Versions {
		patterns[version.Job] = append(patterns[version.Job], version.Spec.Outputs...)
	}
	for _, job := range snapshot.Jobs {
		old := oldOutputs{Keeper: k, dir: filepath.Join(k.jobDir(job.ID), "outputs"), afterStep: afterStep}
		if resultsDir := k.config.OldResultsDir; resultsDir != "" {
			old.dir, old.usersFolder, old.patterns = filepath.Join(resultsDir, job.Name), true, patterns[job.ID]
		}
		if err := old.importJob(&job); err != nil {
			return err
		}
	}
	for _, job := range snapshot.Jobs {
		if err := os.RemoveAll(filepath.Join(k.jobDir(job.ID), "outputs")); err != nil {
			return err
		}
		afterStep()
	}
	return k.config.Store.OutputsImported()
}

// jobDir is where format 1 kept all files of a job.
func (k *Keeper) jobDir(id record.JobID) string { return filepath.Join(k.config.StateDir, logsOf(id)) }

// oldOutputs is a folder of format 1, with a folder for each task of a job.
type oldOutputs struct {
	*Keeper
	dir string
	// usersFolder is set for a run. Its files may yet be edited, and only those that the patterns match are outputs.
	usersFolder bool
	patterns    []string
	afterStep   func()
}

func (o oldOutputs) importJob(job *record.Job) error {
	if _, err := os.Stat(o.dir); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for from := 0; ; {
		tasks, err := o.config.Store.EndedTasks(job.ID, from, math.MaxInt, tasksPerImport, status.Succeeded)
		if err != nil || len(tasks) == 0 {
			return err
		}
		if err := o.importTasks(job, tasks); err != nil {
			return err
		}
		from = tasks[len(tasks)-1].Index + 1
	}
}

func (o oldOutputs) importTasks(job *record.Job, tasks []record.Task) error {
	batch := o.bytes.NewBatch()
	defer batch.Release()
	var writes record.Writes
	for _, task := range tasks {
		manifest, err := o.config.Store.Manifest(record.AttemptID{Name: job.Name, Job: job.ID, Index: task.Index, Number: task.SucceededAttempt()})
		if err != nil {
			return err
		}
		if len(manifest.Outputs) > 0 {
			continue // it was imported before a crash
		}
		if manifest.Outputs, err = o.importFolder(filepath.Join(o.dir, strconv.Itoa(task.Index)), batch); err != nil {
			return err
		}
		if len(manifest.Outputs) > 0 {
			writes.Manifests = append(writes.Manifests, manifest)
		}
	}
	if err := batch.Sync(); err != nil {
		return err
	}
	defer o.afterStep()
	return o.config.Store.Commit(&writes)
}

func (o oldOutputs) importFolder(dir string, batch *blobs.Batch) (outputs []record.Output, err error) {
	// Format 1 kept the files that were still arriving here.
	const partial = ".mesos-scheduler-partial"
	err = filepath.WalkDir(dir, func(file string, entry fs.DirEntry, err error) error {
		name, inside := strings.CutPrefix(file, dir+"/")
		switch {
		case errors.Is(err, fs.ErrNotExist), o.usersFolder && errors.Is(err, fs.ErrPermission):
			return nil
		case name == partial:
			return fs.SkipDir
		case err != nil || !inside || (o.usersFolder && !o.matches(name)):
			return err
		case entry.IsDir():
			outputs = append(outputs, record.Output{Path: name, Folder: true})
		case entry.Type().IsRegular():
			output, err := o.importFile(file, batch)
			output.Path = name
			outputs = append(outputs, output)
			o.afterStep()
			return err
		}
		return nil
	})
	slices.SortFunc(outputs, func(a, b record.Output) int { return strings.Compare(a.Path, b.Path) })
	return outputs, err
}

// matches reports whether a pattern matches the name, or a folder above it.
func (o oldOutputs) matches(name string) bool {
	for ; ; name = path.Dir(name) {
		if slices.ContainsFunc(o.patterns, func(pattern string) bool { return doublestar.MatchUnvalidated(path.Clean(pattern), name) }) {
			return true
		}
		if name == "." {
			return false
		}
	}
}

func (o oldOutputs) importFile(file string, batch *blobs.Batch) (output record.Output, err error) {
	info, err := os.Stat(file)
	if err != nil {
		return output, err
	}
	output = record.Output{Size: info.Size(), Executable: info.Mode()&0o100 != 0, Private: info.Mode()&0o004 == 0}
	if !o.usersFolder {
		output.SHA256, err = batch.Adopt(file)
		return output, err
	}
	room, err := o.room.Claim(info.Size())
	if err == nil {
		defer room.Release()
		err = batch.Add(func(w io.Writer) (_ string, err error) {
			output.SHA256, err = blobs.Hash(room.Writer(w), func(w io.Writer) error { return blobs.CopyFile(w, file) })
			return output.SHA256, err
		})
	}
	if errors.Is(err, disk.ErrNoRoom) || errors.Is(err, fs.ErrPermission) {
		return record.Output{LeftBecause: "it is only in the results folder, and could not be copied into the state"}, nil
	}
	return output, err
}
