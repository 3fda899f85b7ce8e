package blobs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/singleflight"

	"example.com/mesos-scheduler/internal/disk"
)

const (
	// seenFor outlasts the time that a client has between an upload and its submission.
	seenFor = 2 * time.Hour
	// worthAsking is the size from which it is cheaper to ask whether the bucket has a blob than to send it.
	worthAsking = 1 << 20
	// blockSize is the least that a file takes on a disk.
	blockSize = 4096
)

// remote is the folder of a bucket that has a shelf's blobs. The shelf's own
// folder then has only copies: of what is on its way there, and of what was used lately.
type remote struct {
	shelf  *Shelf
	folder string

	fetches singleflight.Group
	// grown counts the bytes of the copies that were made since the last trim.
	grown    atomic.Int64
	trimming sync.Mutex

	mu sync.Mutex
	// seen has when a blob was last found in the bucket. An object's own time can only be renewed by copying it.
	seen map[string]time.Time
}

func (r *remote) name(sha string) string { return path.Join(r.folder, sha) }

func (r *remote) lastSeen(sha string) time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.seen[sha]
}

func (r *remote) see(sha string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.seen[sha] = time.Now()
}

// touch reports whether the bucket has a blob, which the caller holds.
func (r *remote) touch(sha string) bool {
	if place := r.shelf.place; r.lastSeen(sha).IsZero() {
		if _, err := place.Modified(place.ctx, r.name(sha)); err != nil {
			return false
		}
	}
	r.see(sha)
	return true
}

// send puts held blobs into the bucket, from their copies.
func (r *remote) send(hashes []string) error {
	sends, ctx := errgroup.WithContext(r.shelf.place.ctx)
	sends.SetLimit(requestsAtOnce)
	for _, sha := range hashes {
		sends.Go(func() error {
			file, size, err := folder(r.shelf.dir).Get(ctx, sha)
			if err != nil {
				return err
			}
			defer file.Close()
			r.grown.Add(size + blockSize)
			if (size >= worthAsking || !r.lastSeen(sha).IsZero()) && r.touch(sha) {
				return nil
			}
			if err = r.shelf.place.Put(ctx, r.name(sha), file, size); err == nil {
				r.see(sha)
			}
			return err
		})
	}
	return sends.Wait()
}

// open returns the copy of a blob, which it fetches if there is none.
func (r *remote) open(sha string) (*os.File, error) {
	defer r.trimIfGrown()
	r.shelf.hold(sha)
	defer r.shelf.release(sha)
	if !r.shelf.touchFile(sha) {
		if _, err, _ := r.fetches.Do(sha, func() (any, error) { return nil, r.fetch(sha) }); err != nil {
			return nil, err
		}
	}
	return os.Open(filepath.Join(r.shelf.dir, sha))
}

func (r *remote) fetch(sha string) error {
	content, size, err := r.shelf.place.Get(r.shelf.place.ctx, r.name(sha))
	if err != nil {
		return err
	}
	defer content.Close()
	room, err := disk.NewRoom(r.shelf.dir).Claim(size)
	if err != nil {
		return err
	}
	defer room.Release()
	r.grown.Add(size + blockSize)
	batch := r.shelf.NewBatch()
	defer batch.Release()
	return batch.Add(func(w io.Writer) (string, error) {
		got, err := Hash(w, func(w io.Writer) error {
			_, err := io.Copy(w, content)
			return err
		})
		if err == nil && got != sha {
			err = fmt.Errorf("an object in %s is damaged: it does not have the SHA-256 that is its name", r.shelf.place.Location())
		}
		return got, err
	})
}

func (r *remote) eachName(visit func(sha string) error) error {
	r.trim()
	for name, err := range r.shelf.place.List(r.shelf.place.ctx, r.folder) {
		if err == nil && IsHash(name) {
			err = visit(name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// removeIfUnwanted is for a blob that nothing holds or can take hold of.
func (r *remote) removeIfUnwanted(sha string, unwanted Unwanted) error {
	place := r.shelf.place
	if !unwanted(sha, r.lastSeen(sha)) { // this spares most blobs a request
		return nil
	}
	modified, err := place.Modified(place.ctx, r.name(sha))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if !unwanted(sha, modified) || !place.MayRemove() {
		return nil
	}
	r.mu.Lock()
	delete(r.seen, sha)
	r.mu.Unlock()
	return errors.Join(place.Remove(place.ctx, r.name(sha)), folder(r.shelf.dir).Remove(place.ctx, sha))
}

func (r *remote) trimIfGrown() {
	if r.grown.Load() > r.shelf.place.config.CopiesLimit/10 {
		r.trim()
	}
}

// trim removes the copies that were used least recently, down to the limit. What it cannot remove stays until the next time.
func (r *remote) trim() {
	if !r.trimming.TryLock() {
		return
	}
	defer r.trimming.Unlock()
	r.grown.Store(0)
	r.mu.Lock()
	maps.DeleteFunc(r.seen, func(_ string, at time.Time) bool { return time.Since(at) > seenFor })
	r.mu.Unlock()
	var copies []fs.FileInfo
	entries, _ := os.ReadDir(r.shelf.dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && !info.IsDir() {
			copies = append(copies, info)
		}
	}
	slices.SortFunc(copies, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var size int64
	for i, file := range copies {
		// The latest stays whatever its size, since many agents may be about to ask for it.
		if size += file.Size() + blockSize; i > 0 && size > r.shelf.place.config.CopiesLimit {
			_ = r.shelf.unlessHeld(file.Name(), func() error { return os.Remove(filepath.Join(r.shelf.dir, file.Name())) })
		}
	}
}
