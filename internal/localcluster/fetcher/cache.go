package fetcher

import (
	"container/list"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync"
)

type cacheKey struct{ user, uri string }

// entry is one cached download. It is never revalidated.
type entry struct {
	key   cacheKey
	path  string
	turn  chan struct{} // held while one task downloads for all
	size  int64         // above zero once it is stored
	users int
	place *list.Element // in the list of unused entries
}

type cache struct {
	dir string

	mu      sync.Mutex
	room    int64
	serial  int
	entries map[cacheKey]*entry
	unused  list.List // stored entries that nobody reads, least recently used first
}

// throughCache returns the stored entry, which the caller must release, or nil
// if the URI has to be fetched uncached.
func (f *Fetcher) throughCache(ctx context.Context, key cacheKey, base string) (*entry, error) {
	e := f.cache.acquire(key, base)
	stored, err := f.fill(ctx, e)
	if !stored {
		f.cache.release(e)
		return nil, err
	}
	return e, nil
}

func (f *Fetcher) fill(ctx context.Context, e *entry) (stored bool, err error) {
	select {
	case e.turn <- struct{}{}:
		defer func() { <-e.turn }()
	case <-ctx.Done():
		return false, ctx.Err()
	}
	if e.size > 0 {
		return true, nil
	}
	if err := os.MkdirAll(f.cache.dir, 0o700); err != nil {
		return false, err
	}
	root, err := os.OpenRoot(f.cache.dir)
	if err != nil {
		return false, err
	}
	defer root.Close()
	size := f.size(ctx, e.key.uri)
	if size <= 0 || !f.cache.reserve(size) {
		return false, nil
	}
	if err := f.download(ctx, e.key.uri, root, filepath.Base(e.path), 0o644); err != nil {
		_ = os.Remove(e.path) // It may never have been made.
		f.cache.reserve(-size)
		return false, err
	}
	e.size = size
	return true, nil
}

// size returns the length of a URI's content, or no more than zero if that is unknown.
func (f *Fetcher) size(ctx context.Context, uri string) int64 {
	if path, ok := localPath(uri); ok {
		info, err := os.Stat(path)
		if err != nil {
			return 0
		}
		return info.Size()
	}
	ctx, cancel := context.WithTimeout(ctx, stallTimeout)
	defer cancel()
	response, err := f.request(ctx, http.MethodHead, uri)
	if err != nil {
		return 0
	}
	response.Body.Close()
	return response.ContentLength
}

func (c *cache) acquire(key cacheKey, base string) *entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[key]
	if e == nil {
		if len(base) > 20 {
			base = base[:10] + "_" + base[len(base)-10:]
		}
		c.serial++
		e = &entry{key: key, path: filepath.Join(c.dir, fmt.Sprintf("c%d-%s", c.serial, base)), turn: make(chan struct{}, 1)}
		c.entries[key] = e
	}
	if e.users++; e.place != nil {
		c.unused.Remove(e.place)
		e.place = nil
	}
	return e
}

func (c *cache) release(e *entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e.users--; e.users > 0 {
		return
	}
	if e.size > 0 {
		e.place = c.unused.PushBack(e)
	} else {
		delete(c.entries, e.key)
	}
}

// reserve takes room for size bytes, evicting unused entries if that is enough.
func (c *cache) reserve(size int64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	var victims []*entry
	room := c.room
	for place := c.unused.Front(); room < size; place = place.Next() {
		if place == nil {
			return false
		}
		victim := place.Value.(*entry)
		victims, room = append(victims, victim), room+victim.size
	}
	for _, victim := range victims {
		c.unused.Remove(victim.place)
		delete(c.entries, victim.key)
		_ = os.Remove(victim.path) // At worst it stays until the work folder goes.
	}
	c.room = room - size
	return true
}
