package results

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strconv"
	"time"

	"example.com/mesos-scheduler/internal/blobs"
	"example.com/mesos-scheduler/internal/record"
)

// Forget removes the files of jobs whose deletion has been committed: their
// logs, and the bytes that no other job's outputs share.
func (k *Keeper) Forget(jobs ...record.JobID) (err error) {
	k.removeIfUnused(k.config.Store.TakeUnused())
	for _, id := range jobs {
		err = errors.Join(err, k.closeFolder(id), os.RemoveAll(k.jobDir(id)))
	}
	return err
}

// Sweep removes what a crash left without an owner. It reads every name in the store.
func (k *Keeper) Sweep(ctx context.Context) error {
	err := k.bytes.EachName(func(name string) error {
		return errors.Join(ctx.Err(), k.bytes.Remove(name, k.isUnused))
	})
	if err != nil {
		return err
	}
	folders, err := os.ReadDir(k.jobsDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, folder := range folders {
		if id, notAJob := strconv.ParseUint(folder.Name(), 10, 64); notAJob == nil {
			job, readErr := k.config.Store.Job(record.JobID(id))
			if err = errors.Join(err, readErr); readErr == nil && job.ID == 0 {
				err = errors.Join(err, os.RemoveAll(k.jobDir(record.JobID(id))))
			}
		}
	}
	return err
}

// removeIfUnused only logs a failure, since a sweep finds the bytes later.
func (k *Keeper) removeIfUnused(hashes []string) {
	for _, sha := range hashes {
		if err := k.bytes.Remove(sha, k.isUnused); err != nil {
			k.config.Logger.Warn("cannot remove outputs that are no longer needed", "error", err)
			return
		}
	}
}

// isUnused goes by what is committed. Bytes whose manifest is not committed yet are held by their batch.
// Bytes stay if the store cannot be read.
func (k *Keeper) isUnused(name string, _ time.Time) bool {
	if !blobs.IsHash(name) {
		return true
	}
	used, err := k.config.Store.InUse(name)
	return err == nil && !used
}
