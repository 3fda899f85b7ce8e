package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"example.com/mesos-scheduler/job"
)

const (
	maxDepth = 256
	// maxPath is the longest path that Linux resolves.
	maxPath          = 4096
	maxEntries       = 1_000_000
	maxListingAnswer = 256 << 20
)

// tree is a sandbox as a file system that can be listed but not read, which is
// all that a glob needs. Each folder is browsed once, when first asked for.
// An agent lists a link as the thing that it leads to.
type tree struct {
	ctx      context.Context // the methods of fs.FS take none
	browse   browser
	listings map[string][]entry
	// left says why a folder could not be listed.
	left map[string]string
	// leftOnTheWay are those of them that the current pattern has asked for.
	leftOnTheWay map[string]bool
	entries      int
	// dangling has, by folder, the links that lead nowhere, which an agent does not list.
	dangling map[string][]string
	// download is nil if browse lists those itself.
	download func(file Entry, consume func(io.Reader) error) error
}

// browser returns the entries of a folder, by name.
type browser func(folder string) ([]entry, error)

func newTree(ctx context.Context, browse browser) *tree {
	return &tree{ctx: ctx, browse: browse, listings: map[string][]entry{}, left: map[string]string{}, leftOnTheWay: map[string]bool{}}
}

// Open is there to make tree an fs.FS.
func (t *tree) Open(name string) (fs.File, error) {
	return nil, &fs.PathError{Op: "open", Path: name, Err: errors.ErrUnsupported}
}

// ReadDir leaves out the sandbox's own logs, the fetcher's archives and the supervisor's files. Stat
// finds them, so a pattern matches them only by naming them.
func (t *tree) ReadDir(folder string) ([]fs.DirEntry, error) {
	folder = path.Clean(folder)
	listing, err := t.list(folder)
	var visible []fs.DirEntry
	for _, e := range listing {
		if folder != "." || !slices.Contains([]string{"stdout", "stderr", job.ArchiveFolder, KilledLeftoversFile, danglingLinksFile}, e.name) {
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

// list returns a folder's entries by name, and none if there is no such folder or it has to be left.
func (t *tree) list(folder string) ([]entry, error) {
	listing, known := t.listings[folder]
	if !known {
		var err error
		listing, err = t.listUnlessEndless(folder)
		if left, ok := errors.AsType[Uncopyable](err); ok && folder != "." {
			t.left[folder] = left.Reason
		} else if err != nil && !errors.Is(err, ErrNoFile) {
			return nil, err
		}
		if listing, err = t.withDanglingLinks(folder, listing); err != nil {
			return nil, err
		}
		if t.entries += len(listing); t.entries > maxEntries {
			return nil, fmt.Errorf("%w: the patterns reach more than %d files and folders; narrow them, or have the task make an archive", ErrUncollectable, maxEntries)
		}
		t.listings[folder] = listing
	}
	if t.left[folder] != "" {
		t.leftOnTheWay[folder] = true
	}
	return listing, t.ctx.Err()
}

func (t *tree) listUnlessEndless(folder string) ([]entry, error) {
	if strings.Count(folder, "/") >= maxDepth {
		return nil, Uncopyable{fmt.Sprintf("it is more than %d folders deep", maxDepth)}
	}
	listing, err := t.browse(folder)
	if err != nil || !slices.ContainsFunc(listing, entry.IsDir) {
		return listing, err
	}
	for above := folder; above != "."; {
		above = path.Dir(above)
		if slices.EqualFunc(withoutDangling(listing), withoutDangling(t.listings[above]), entry.looksLike) {
			if err := t.checkForLoop(above, folder); err != nil {
				return nil, err
			}
			break
		}
	}
	return listing, nil
}

// checkForLoop tells a link to the folder above from a folder that only looks
// like it. An agent's listing does not show links, but only with a link can the
// steps from the one to the other be repeated without end.
func (t *tree) checkForLoop(above, folder string) error {
	steps := strings.TrimPrefix("/"+folder, path.Clean("/"+above))
	repeated := folder
	for strings.Count(repeated, "/") <= maxDepth && len(repeated) < maxPath {
		repeated = path.Join(repeated, steps)
	}
	_, err := t.browse(repeated)
	if errors.Is(err, ErrNoFile) {
		return nil
	} else if err != nil && !errors.As(err, new(Uncopyable)) {
		return err
	}
	return Uncopyable{fmt.Sprintf("it is a link to a folder above it, or repeats itself more than %d folders deep", maxDepth)}
}

func (c *Client) browse(ctx context.Context, at Location, folder string) ([]entry, error) {
	remote, err := at.path(folder)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUncollectable, err)
	}
	var answer []struct {
		Path  rawString
		Mode  string
		Size  int64
		MTime float64
	}
	r := request{limit: &c.outputs, at: at, endpoint: "browse", name: folder}
	if err := c.get(ctx, r, decodeInto(&answer, maxListingAnswer)); err != nil {
		return nil, uncopyableIfLasting(err)
	}
	listing := make([]entry, len(answer))
	for i, listed := range answer {
		name, inside := strings.CutPrefix(string(listed.Path), remote+"/")
		if !inside || !isElement(name) {
			return nil, r.describe(fmt.Errorf("%w: the agent lists %.300q, which is not in that folder", ErrUncollectable, listed.Path))
		}
		listing[i] = entry{name, parseMode(listed.Mode), listed.Size, listed.MTime}
	}
	slices.SortFunc(listing, byName)
	return listing, nil
}

// parseMode reads a mode as ls prints it, such as drwxr-xr-x.
func parseMode(text string) fs.FileMode {
	if len(text) != len("drwxr-xr-x") {
		return fs.ModeIrregular
	}
	var mode fs.FileMode
	for _, letter := range []byte(text[1:]) {
		if mode <<= 1; letter != '-' && letter != 'S' && letter != 'T' {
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
	name     string
	mode     fs.FileMode
	size     int64
	modified float64
}

// looksLike allows for the logs, to which Mesos adds after a task's end.
func (e entry) looksLike(other entry) bool {
	return e == other || e.name == other.name && (e.name == "stdout" || e.name == "stderr")
}

func byName(a, b entry) int { return strings.Compare(a.name, b.name) }

func (e entry) Name() string       { return e.name }
func (e entry) Size() int64        { return e.size }
func (e entry) Mode() fs.FileMode  { return e.mode }
func (e entry) IsDir() bool        { return e.mode.IsDir() }
func (e entry) ModTime() time.Time { return time.Time{} }
func (e entry) Sys() any           { return nil }
