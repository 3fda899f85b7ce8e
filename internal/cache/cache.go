// Package cache keeps the results of tasks that succeeded, so that the same work
// is not done twice. docs/cache.md says what counts as the same.
//
// [Cache.Keep] stores an entry, [Cache.Lookup] brings entries back as results,
// and [DryRun] says what Lookup would find. No fault of the cache fails a task:
// it only makes the task run.
package cache

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/disk"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/results"
	"example.com/mesos-scheduler/internal/sandbox"
)

const (
	// InState is the name of the folder of a cache that is in a state directory.
	InState = "cache"
	// DefaultLimit is in bytes.
	DefaultLimit = 10 << 30
	// A cache is pruned each time it has grown by this share of its limit.
	pruneEveryShare = 10
	// tasksAtOnce is how many tasks of one lookup wait for the disk together.
	tasksAtOnce = 16
)

// Config sets up a Cache.
type Config struct {
	Folder Folder
	// Limit is in bytes.
	Limit int64
	// Refresh makes every lookup a miss, so that the entries are replaced.
	Refresh bool
	Keys    *Keys
	Results *results.Keeper
	Logger  *slog.Logger
}

// Cache is one scheduler's use of a Folder. It is safe for concurrent use.
type Cache struct {
	config Config
	room   *disk.Room
	// grown counts the bytes that have been added since the last pruning.
	grown   atomic.Int64
	pruning sync.Mutex
	// warned is the last job that could not be kept.
	warned atomic.Uint64
}

// New touches no file, so a scheduler that caches nothing has no folder.
func New(config Config) *Cache {
	return &Cache{config: config, room: disk.NewRoom(string(config.Folder))}
}

// Lookup answers the core. The caller must pass the collections, which hold the
// bytes of the hits, to [results.Keeper.Settle].
func (c *Cache) Lookup(ctx context.Context, request core.Lookup) (core.LookedUp, []*results.Collection) {
	answer := core.LookedUp{Request: request, Results: make([]core.CacheResult, len(request.Indexes))}
	collections := make([]*results.Collection, len(request.Indexes))
	var tasks errgroup.Group
	tasks.SetLimit(tasksAtOnce)
	for i, index := range request.Indexes {
		tasks.Go(func() error {
			hit, why := c.lookup(ctx, Task{request.Version, request.Inputs, index})
			if answer.Results[i].Why = why; hit != nil {
				collections[i], answer.Results[i] = hit, core.CacheResult{Hit: true, Manifest: hit.Manifest, Unmatched: hit.Unmatched}
			}
			return nil
		})
	}
	_ = tasks.Wait() // none fails
	return answer, slices.DeleteFunc(collections, func(c *results.Collection) bool { return c == nil })
}

func (c *Cache) lookup(ctx context.Context, t Task) (hit *results.Collection, why string) {
	if c.config.Refresh {
		return nil, whyRefresh
	}
	k, err := c.config.Keys.of(t)
	if err != nil {
		return nil, whyUnreadable(err)
	}
	e, why := c.config.Folder.find(k, t)
	if e == nil {
		return nil, why
	}
	defer e.close()
	attempt := record.AttemptID{Name: t.Version.Spec.Name, Job: t.Version.Job, Index: t.Index}
	hit, err = c.config.Results.Receive(ctx, e.delivery(attempt))
	if err != nil {
		return nil, whyUnreadable(err)
	}
	c.config.Folder.markUsed(k.hash + entrySuffix)
	c.config.Folder.remember(k)
	return hit, ""
}

// find returns an entry, which the caller must close, or why there is none.
func (f Folder) find(k key, t Task) (_ *entry, why string) {
	e, err := f.open(k.hash)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, f.whyMissing(k)
	case err != nil:
		return nil, whyUnreadable(err)
	case lacksRequiredOutput(t, e.Unmatched):
		e.close()
		return nil, "a required output was missing"
	}
	return e, ""
}

func lacksRequiredOutput(t Task, unmatched []string) bool {
	return slices.ContainsFunc(t.Version.Spec.RequiredOutputs, func(pattern string) bool { return slices.Contains(unmatched, pattern) })
}

// whyUnreadable leaves paths out, so that tasks with one cause are counted together.
func whyUnreadable(err error) string {
	if errors.Is(err, errDamaged) {
		return whyDamaged
	}
	if errors.Is(err, disk.ErrNoRoom) {
		err = disk.ErrNoRoom
	} else if inPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = inPath.Err
	}
	return "the cache cannot be used: " + err.Error()
}

// LogSource writes all of a task's "stdout" or "stderr" to w.
type LogSource func(w io.Writer, stream string) error

// Keep stores the results of a task whose command has succeeded, if its job has
// the cache on. The collection must not have been settled yet.
func (c *Cache) Keep(t Task, outputs *results.Collection, logs LogSource) {
	if !t.Version.Spec.Cache || lacksRequiredOutput(t, outputs.Unmatched) {
		return
	}
	k, err := c.config.Keys.of(t)
	if mayBeCutShort(outputs.Manifest) {
		err = errCutShort
	} else if err == nil {
		err = c.store(k, outputs, logs)
	}
	if id := uint64(t.Version.Job); err != nil && !errors.Is(err, context.Canceled) && c.warned.Swap(id) != id {
		c.config.Logger.Warn(fmt.Sprintf("%s: task %d is not kept in the cache: %v", t.Version.Spec.Name, t.Index, err))
	}
	if c.grown.Load() > c.config.Limit/pruneEveryShare && c.pruning.TryLock() {
		defer c.pruning.Unlock()
		c.prune()
	}
}

// mayBeCutShort is true of outputs whose writers were killed. A longer kill_grace, which is not in the key, may mend that.
func mayBeCutShort(m *record.Manifest) bool {
	return m != nil && slices.ContainsFunc(m.Outputs, func(o record.Output) bool { return o.Path == sandbox.KilledLeftoversFile })
}

func (c *Cache) store(k key, outputs *results.Collection, logs LogSource) error {
	room, err := c.room.Claim(0) // the size of the logs is not known
	if err != nil {
		return err
	}
	defer room.Release()
	w := &entryWriter{limit: c.config.Limit}
	err = c.config.Folder.write(k.hash+entrySuffix, func(file io.Writer) error {
		w.buffer = bufio.NewWriter(room.Writer(file))
		return c.writeEntry(w, k, outputs, logs)
	})
	c.config.Folder.remember(k)
	c.grown.Add(onDisk(w.size) + blockSize) // only now, since a pruning before this has not seen the two files
	return err
}

func (c *Cache) writeEntry(w *entryWriter, k key, outputs *results.Collection, logs LogSource) (err error) {
	i := &index{Key: k.hash, Parts: k.parts, Unmatched: outputs.Unmatched, Offsets: map[string]int64{}, Logs: map[string]span{}}
	if outputs.Manifest != nil {
		if err := c.writeOutputs(w, i, outputs.Manifest); err != nil {
			return err
		}
	}
	for _, stream := range []string{"stdout", "stderr"} {
		i.Logs[stream], err = w.add(func(w io.Writer) error {
			if stream == "stdout" {
				return logs(w, stream)
			}
			own := sandbox.WithoutMesosLines(w)
			return errors.Join(logs(own, stream), own.Close())
		})
		if err != nil {
			return err
		}
	}
	return w.finish(i)
}

func (c *Cache) writeOutputs(w *entryWriter, i *index, manifest *record.Manifest) error {
	for _, output := range manifest.Outputs {
		i.Outputs = append(i.Outputs, storedOutput{output, []byte(output.Path)})
		if _, written := i.Offsets[output.SHA256]; written || !output.IsFile() {
			continue
		}
		if w.size+output.Size > w.limit {
			return errTooLarge
		}
		i.Offsets[output.SHA256] = w.size
		content, err := c.config.Results.OpenCollected(manifest, output)
		if err != nil {
			return err
		}
		_, err = io.CopyN(w, content, output.Size)
		if err = errors.Join(err, content.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cache) prune() {
	c.grown.Store(0)
	if _, _, err := c.config.Folder.Prune(c.config.Limit, time.Time{}); err != nil {
		c.config.Logger.Warn("cannot keep the cache within its limit", "error", err)
	}
}

// Close brings a cache that has grown within its limit.
func (c *Cache) Close() {
	if c.grown.Load() > 0 {
		c.prune()
	}
}
