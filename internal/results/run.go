package results

// This file keeps the results folder of a run in step with the committed manifests.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"sync"

	"example.com/mesos-scheduler/internal/record"
)

// wholeName is a file among a run's records. It says that each committed manifest is placed or staged.
const wholeName = "whole"

// jobFolder is opened when it is first needed, and closed when its job has ended.
type jobFolder struct {
	mu     sync.Mutex
	folder *Folder
}

// PrepareFolder makes a job's results folder hold its outputs so far, and none of an earlier run's.
func (k *Keeper) PrepareFolder(ctx context.Context, id record.JobID, name string, hasOutputs bool) error {
	if k.config.ResultsDir == "" || (!hasOutputs && !WasWritten(k.config.ResultsDir, name)) {
		return nil
	}
	_, err := k.openFolder(ctx, id)
	return err
}

// stage returns the folder that has the staged copy, or nil if there is no results folder.
func (k *Keeper) stage(ctx context.Context, manifest *record.Manifest) (*Folder, error) {
	if k.config.ResultsDir == "" {
		return nil, nil
	}
	folder, err := k.openFolder(ctx, manifest.Attempt.Job)
	if err != nil {
		return nil, err
	}
	refused, err := folder.Stage(ctx, manifest, func(ctx context.Context, w io.Writer, output record.Output) error {
		if content, small := manifest.Small[output.SHA256]; small {
			_, err := w.Write(content)
			return err
		}
		return k.copyOutput(ctx, w, output)
	})
	k.warnOfRefused(manifest.Attempt, refused)
	return folder, err
}

// copyOutput is never a link, so that an edit of a result leaves the stored bytes alone.
func (k *Keeper) copyOutput(_ context.Context, w io.Writer, output record.Output) error {
	file, err := k.OpenOutput(output)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}

func (k *Keeper) warnOfRefused(attempt record.AttemptID, refused []record.Output) {
	for _, output := range refused {
		k.config.Logger.Warn(fmt.Sprintf("%s: the output %q of task %d is not among the results: %s", attempt.Name, output.Path, attempt.Index, output.LeftBecause))
	}
}

func (k *Keeper) openFolder(ctx context.Context, id record.JobID) (*Folder, error) {
	k.mu.Lock()
	if k.folders[id] == nil {
		k.folders[id] = &jobFolder{}
	}
	entry := k.folders[id]
	k.mu.Unlock()

	entry.mu.Lock()
	defer entry.mu.Unlock()
	if entry.folder != nil {
		return entry.folder, nil
	}
	job, err := k.config.Store.Job(id)
	if err != nil {
		return nil, err
	}
	folder, err := OpenFolder(k.config.ResultsDir, job.Name, job.Submitted, k.config.Layout)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(k.recoverFailures(folder, id), k.restore(ctx, folder, &job)); err != nil {
		_, closeErr := folder.Close()
		return nil, errors.Join(err, closeErr)
	}
	entry.folder = folder
	return folder, nil
}

// restore writes all of a job's outputs again if its folder has been deleted, or another run has used it meanwhile.
func (k *Keeper) restore(ctx context.Context, folder *Folder, job *record.Job) error {
	whole := path.Join(folder.records, wholeName)
	_, notWhole := folder.root.Lstat(whole)
	if _, deleted := folder.root.Lstat(folder.job); notWhole == nil && deleted == nil {
		return nil
	}
	if err := folder.root.RemoveAll(whole); err != nil {
		return folder.describe(err)
	}
	for manifest, err := range k.config.Store.Manifests(job.ID, job.Name) {
		var outlived bool
		if err == nil && manifest.Failed {
			outlived, err = k.isOutlived(job.ID, manifest.Attempt)
		}
		if err == nil && !outlived {
			var refused []record.Output
			refused, err = folder.Write(ctx, manifest, k.copyOutput)
			k.warnOfRefused(manifest.Attempt, refused)
		}
		if err != nil {
			return err
		}
	}
	return folder.describe(folder.root.WriteFile(whole, nil, 0o666))
}

// recoverFolder places the outputs that a crash caught between their commit and
// Settle, and discards those that it caught before their commit.
func (k *Keeper) recoverFolder(job *record.Job) error {
	if k.config.ResultsDir == "" {
		return nil
	}
	root, _ := layOut(k.config.ResultsDir, job.Name)
	staged, _ := os.ReadDir(filepath.Join(root, recordsFolder, job.Name, runName(job.Submitted, k.config.Layout), stagingName)) // most jobs have none
	for _, entry := range staged {
		attempt, valid := parseStagedName(entry.Name())
		if !valid {
			continue
		}
		attempt.Name, attempt.Job = job.Name, job.ID
		folder, err := k.openFolder(context.Background(), job.ID)
		if err != nil {
			return err
		}
		manifest, err := k.config.Store.Manifest(attempt)
		if err != nil {
			return err
		}
		if len(manifest.Outputs) == 0 {
			folder.Discard(attempt)
		} else if err := folder.Place(attempt); err != nil {
			return err
		}
	}
	return nil
}

func (k *Keeper) folderIfOpen(id record.JobID) *Folder {
	entry := k.lockFolder(id)
	defer entry.mu.Unlock()
	return entry.folder
}

func (k *Keeper) lockFolder(id record.JobID) *jobFolder {
	k.mu.Lock()
	entry := cmp.Or(k.folders[id], &jobFolder{})
	k.mu.Unlock()
	entry.mu.Lock()
	return entry
}

func (k *Keeper) closeFolder(id record.JobID) error {
	notes, err := k.releaseFolder(id)
	for _, note := range notes {
		k.config.Logger.Warn(note)
	}
	return err
}

func (k *Keeper) releaseFolder(id record.JobID) (notes []string, err error) {
	entry := k.lockFolder(id)
	defer entry.mu.Unlock()
	if entry.folder == nil {
		return nil, nil
	}
	notes, err = entry.folder.Close()
	if entry.folder = nil; OutOfDescriptors(err) {
		return notes, nil // the outputs are in place, and only tidying up has failed
	}
	return notes, err
}
