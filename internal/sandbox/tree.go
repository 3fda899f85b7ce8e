package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"example.com/mesos-scheduler/job"
)

const (
	// maxDepth is below the 40 links at which Linux stops resolving a path, so
	// that a loop of links is reported and not cut short in silence.
	maxDepth         = 32
	maxEntries       = 1_000_000
	maxListingAnswer = 256 << 20
)

// tree is a sandbox as a file system that can be listed but not read, which is
// all that a glob needs. Each folder is browsed once, when first asked for.
// An agent lists a link as the thing that it leads to.
type tree struct {
	ctx      context.Context // the methods of fs.FS take none
	client   *Client
	at       Location
	listings map[string][]entry
	unserved map[string]bool // folders that are links out of the sandbox
	entries  int
}

// Open is there to make tree an fs.FS.
func (t *tree) Open(name string) (fs.File, error) {
	return nil, &fs.PathError{Op: "open", Path: name, Err: errors.ErrUnsupported}
}

// ReadDir leaves out the sandbox's own logs and the fetcher's archives. Stat
// finds them, so a pattern matches them only by naming them.
func (t *tree) ReadDir(folder string) ([]fs.DirEntry, error) {
	folder = path.Clean(folder)
	listing, err := t.list(folder)
	var visible []fs.DirEntry
	for _, e := range listing {
		if folder != "." || e.name != "stdout" && e.name != "stderr" && e.name != job.ArchiveFolder {
			visible = append(visible, fs.FileInfoToDirEntry(e))
		}
	}
	return visible, err
}

// Stat looks a name up in its folder.
func (t *tree) Stat(name string) (fs.FileInfo, error) {
	if name = path.Clean(name); name == "." {
		return entry{name: name, mode: fs.ModeDir}, nil
	}
	listing, err := t.list(path.Dir(name))
	if err != nil {
		return nil, err
	}
	i, found := slices.BinarySearchFunc(listing, entry{name: path.Base(name)}, byName)
	if !found {
		return nil, fs.ErrNotExist
	}
	return listing[i], nil
}

// list returns a folder's entries by name, and none if there is no such folder.
func (t *tree) list(folder string) ([]entry, error) {
	if listing, ok := t.listings[folder]; ok {
		return listing, t.ctx.Err()
	}
	if strings.Count(folder, "/") >= maxDepth {
		return nil, fmt.Errorf("%w: %.100q is more than %d folders deep; look for a link to a folder above it, or narrow the pattern", ErrUncollectable, folder, maxDepth)
	}
	remote, err := t.at.path(folder)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUncollectable, err)
	}
	var answer []struct {
		Path rawString
		Mode string
		Size int64
	}
	r := request{lane: &t.client.outputs, at: t.at, endpoint: "browse", name: folder}
	err = t.client.get(t.ctx, r, decodeInto(&answer, maxListingAnswer))
	if errors.Is(err, errNotServed) && folder != "." {
		t.unserved[folder] = true
	} else if err != nil && !errors.Is(err, ErrNoFile) {
		return nil, err
	}
	if t.entries += len(answer); t.entries > maxEntries {
		return nil, fmt.Errorf("%w: the patterns reach more than %d files and folders; narrow them, or have the task make an archive", ErrUncollectable, maxEntries)
	}
	listing := make([]entry, len(answer))
	for i, listed := range answer {
		name, inside := strings.CutPrefix(string(listed.Path), remote+"/")
		if !inside || !isElement(name) {
			return nil, r.describe(fmt.Errorf("%w: the agent lists %.300q, which is not in that folder", ErrUncollectable, listed.Path))
		}
		listing[i] = entry{name, parseMode(listed.Mode), listed.Size}
	}
	slices.SortFunc(listing, byName)
	t.listings[folder] = listing
	return listing, nil
}

// parseMode reads a mode as ls prints it, such as drwxr-xr-x.
func parseMode(text string) fs.FileMode {
	if len(text) != len("drwxr-xr-x") {
		return fs.ModeIrregular
	}
	var mode fs.FileMode
	for _, letter := range []byte(text[1:]) {
		if mode <<= 1; letter != '-' {
			mode |= 1
		}
	}
	switch text[0] {
	case '-':
		return mode
	case 'd':
		return mode | fs.ModeDir
	}
	return mode | fs.ModeIrregular
}

// entry is the fs.FileInfo of one line of a listing.
type entry struct {
	name string
	mode fs.FileMode
	size int64
}

func byName(a, b entry) int { return strings.Compare(a.name, b.name) }

func (e entry) Name() string       { return e.name }
func (e entry) Size() int64        { return e.size }
func (e entry) Mode() fs.FileMode  { return e.mode }
func (e entry) IsDir() bool        { return e.mode.IsDir() }
func (e entry) ModTime() time.Time { return time.Time{} }
func (e entry) Sys() any           { return nil }
