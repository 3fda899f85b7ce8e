package results

// This file has the files of keep_failed. They are in <index>/failed/ until their task next ends.

import (
	"errors"
	"io/fs"
	"path"
	"slices"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

// FailedName is that folder. Among a run's records it has a ledger for each such attempt.
const FailedName = "failed"

// moveUnderFailed gives the files of a failure the paths under which the user finds them.
func moveUnderFailed(manifest *record.Manifest) {
	if !manifest.Failed {
		return
	}
	for i := range manifest.Outputs {
		manifest.Outputs[i].Path = FailedName + "/" + manifest.Outputs[i].Path
	}
}

func (f *Folder) failedLedger(attempt record.AttemptID) string {
	return path.Join(f.records, FailedName, stagedName(attempt))
}

func (f *Folder) writeFailedLedger(attempt record.AttemptID, text []byte) error {
	if err := f.root.MkdirAll(path.Dir(f.failedLedger(attempt)), 0o777); err != nil {
		return err
	}
	return f.root.WriteFile(f.failedLedger(attempt), text, 0o666)
}

// RemoveFailed deletes the files of a failed attempt, except those that the user has edited.
func (f *Folder) RemoveFailed(attempt record.AttemptID) error {
	ledger, err := f.root.Open(f.failedLedger(attempt))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return f.describe(err)
	}
	defer ledger.Close()
	err = readLedger(ledger, func(line ledgerLine) error {
		_, err := f.clearAway(line, f.root.Remove)
		return err
	})
	if err == nil {
		err = f.root.Remove(f.failedLedger(attempt))
	}
	return f.describe(err)
}

// outlivedFailures returns the failed attempts of an ended task that are not its result.
func outlivedFailures(task *record.Task) (outlived []record.AttemptID) {
	for i := range task.Attempts {
		isResult := task.Result == status.Failed && i == len(task.Attempts)-1
		if task.Result != "" && task.Attempts[i].Outcome == status.OutcomeFailed && !isResult {
			outlived = append(outlived, record.AttemptID{Index: task.Index, Number: task.Attempts[i].Number})
		}
	}
	return outlived
}

// removeOutlivedFailures comes before the new files of these tasks are placed.
func (k *Keeper) removeOutlivedFailures(tasks []record.Task) {
	for i := range tasks {
		for _, attempt := range outlivedFailures(&tasks[i]) {
			if folder := k.folderIfOpen(tasks[i].Job); folder != nil {
				if err := folder.RemoveFailed(attempt); err != nil {
					k.config.Logger.Warn("cannot remove the files of an earlier failure", "error", err)
				}
			}
		}
	}
}

// isOutlived reports whether the task of a failed attempt has ended again since.
func (k *Keeper) isOutlived(job record.JobID, attempt record.AttemptID) (bool, error) {
	tasks, err := k.config.Store.EndedTasks(job, attempt.Index, attempt.Index+1, 1)
	return len(tasks) > 0 && slices.Contains(outlivedFailures(&tasks[0]), record.AttemptID{Index: attempt.Index, Number: attempt.Number}), err
}

// recoverFailures does what a crash has kept removeOutlivedFailures from.
func (k *Keeper) recoverFailures(folder *Folder, job record.JobID) error {
	ledgers, err := folder.readDir(path.Join(folder.records, FailedName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for i := 0; i < len(ledgers) && err == nil; i++ {
		attempt, valid := parseStagedName(ledgers[i].Name())
		var outlived bool
		if outlived, err = k.isOutlived(job, attempt); valid && outlived {
			err = folder.RemoveFailed(attempt)
		}
	}
	return err
}
