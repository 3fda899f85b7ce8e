package cache

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/mesos-scheduler/internal/blobs"
)

const (
	// A file of the folder is a hash with one of these, or is being written.
	entrySuffix   = ".entry"
	historySuffix = ".history"
	// abandonedAfter is when a file that nobody writes to any more counts as left by a crash.
	abandonedAfter = time.Hour
	// blockSize is the least that a file takes on a disk.
	blockSize = 4096
)

// Folder is where a cache lives. Each file in it stands alone, gets its name only
// when it is whole, and is checked when it is read. So processes share it without
// a lock, nothing waits for the disk, and any file may be removed at any time.
type Folder string

// Usage is how much a cache holds, or how much was removed from it.
type Usage struct {
	Entries int   `json:"entries"`
	Bytes   int64 `json:"bytes"`
	// Oldest and Newest are the earliest and the latest time at which an entry was last used.
	Oldest time.Time `json:"oldest,omitzero"`
	Newest time.Time `json:"newest,omitzero"`
}

// storedFile has its time of last use as its modification time.
type storedFile struct {
	name string
	size int64
	used time.Time
}

func (u *Usage) add(file storedFile) {
	u.Bytes += file.size
	if !strings.HasSuffix(file.name, entrySuffix) {
		return
	}
	if u.Entries++; u.Entries == 1 || file.used.Before(u.Oldest) {
		u.Oldest = file.used
	}
	if file.used.After(u.Newest) {
		u.Newest = file.used
	}
}

// Usage adds up the cache. A folder that does not exist is an empty one.
func (f Folder) Usage() (usage Usage, _ error) {
	files, err := f.list()
	for _, file := range files {
		usage.add(file)
	}
	return usage, err
}

// Prune removes what was last used before a time, and then the least recently used until at most keepBytes are left.
func (f Folder) Prune(keepBytes int64, usedBefore time.Time) (removed, left Usage, _ error) {
	files, err := f.list()
	slices.SortFunc(files, func(a, b storedFile) int { return b.used.Compare(a.used) })
	full := false
	for _, file := range files {
		full = full || left.Bytes+file.size > keepBytes
		if !full && !file.used.Before(usedBefore) && !strings.HasPrefix(file.name, blobs.TempPrefix) {
			left.add(file)
		} else if failed := os.Remove(f.path(file.name)); failed == nil {
			removed.add(file)
		} else if !errors.Is(failed, fs.ErrNotExist) && err == nil {
			err = failed
		}
	}
	return removed, left, err
}

// list leaves out the files that are being written, and any that are not a cache's.
func (f Folder) list() (files []storedFile, _ error) {
	entries, err := os.ReadDir(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		info, gone := entry.Info()
		if gone != nil {
			continue
		}
		name, suffix := entry.Name(), filepath.Ext(entry.Name())
		finished := (suffix == entrySuffix || suffix == historySuffix) && blobs.IsHash(strings.TrimSuffix(name, suffix))
		if finished || strings.HasPrefix(name, blobs.TempPrefix) && time.Since(info.ModTime()) > abandonedAfter {
			files = append(files, storedFile{name, onDisk(info.Size()), info.ModTime()})
		}
	}
	return files, err
}

func onDisk(size int64) int64 { return (size + blockSize - 1) / blockSize * blockSize }

func (f Folder) path(name string) string { return filepath.Join(string(f), name) }

func (f Folder) write(name string, content func(io.Writer) error) error {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(string(f), blobs.TempPrefix)
	if err != nil {
		return err
	}
	if err = errors.Join(content(temp), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), f.path(name))
	}
	if err != nil {
		_ = os.Remove(temp.Name()) // or else Prune will
	}
	return err
}

// markUsed fails harmlessly on a file that has been pruned, or in a folder that we may only read.
func (f Folder) markUsed(name string) { _ = os.Chtimes(f.path(name), time.Time{}, time.Now()) }
