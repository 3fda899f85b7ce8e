package results

import (
	"context"
	"errors"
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
		err = errors.Join(err, k.closeFolder(id))
	}
	k.tidy(func(ctx context.Context) (err error) {
		for i := 0; i < len(jobs) && err == nil; i++ {
			err = k.removeLogs(ctx, jobs[i])
		}
		return err
	})
	return err
}

func (k *Keeper) removeLogs(ctx context.Context, job record.JobID) error {
	if !k.config.Place.MayRemove() {
		return nil
	}
	return k.config.Place.RemoveFolder(ctx, logsOf(job))
}

// Sweep removes what a crash left without an owner. It reads every name in the store.
func (k *Keeper) Sweep(ctx context.Context) error {
	err := k.bytes.EachName(func(name string) error {
		return errors.Join(ctx.Err(), k.bytes.Remove(name, k.isUnused))
	})
	if err != nil {
		return err
	}
	for name, listErr := range k.config.Place.List(ctx, blobs.LogsFolder) {
		err = errors.Join(err, listErr)
		if id, notAJob := strconv.ParseUint(name, 10, 64); notAJob == nil {
			job, readErr := k.config.Store.Job(record.JobID(id))
			if err = errors.Join(err, readErr); readErr == nil && job.ID == 0 {
				err = errors.Join(err, k.removeLogs(ctx, record.JobID(id)))
			}
		}
	}
	return err
}

func (k *Keeper) removeIfUnused(hashes []string) {
	if len(hashes) == 0 {
		return
	}
	k.tidy(func(context.Context) (err error) {
		for i := 0; i < len(hashes) && err == nil; i++ {
			err = k.bytes.Remove(hashes[i], k.isUnused)
		}
		return err
	})
}

// tidy only logs a failure, since a sweep finds the files later.
func (k *Keeper) tidy(remove func(context.Context) error) {
	k.config.Place.Tidy(func(ctx context.Context) {
		if err := remove(ctx); err != nil && ctx.Err() == nil {
			k.config.Logger.Warn("cannot remove outputs that are no longer needed", "error", err)
		}
	})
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
