package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sync/errgroup"
)

// Collected says what Collect saved.
type Collected struct {
	Files int
	Bytes int64
	// Unmatched has the patterns that brought nothing.
	Unmatched []string
	// Skipped has the paths that matched but that an agent cannot send: pipes,
	// sockets, devices, and links that lead out of the sandbox.
	Skipped []string
}

// output is a file or folder that a pattern brought.
type output struct {
	info    fs.FileInfo
	skipped bool
	saved   int64
}

// Collect saves under dir what the glob patterns match in a sandbox. A folder
// brings everything in it. The sandbox's own stdout and stderr match only a
// pattern that names them. dir is made only if there is something to put in it.
//
// A file appears under its name only when it is whole, and all are on disk when
// Collect returns nil. It may be repeated after an error or a crash: it replaces
// files of the same name and leaves all others. Two at once on one dir may fail.
func (c *Client) Collect(ctx context.Context, at Location, patterns []string, dir string) (Collected, error) {
	sandbox := &tree{ctx: ctx, client: c, at: at, listings: map[string][]entry{}, unserved: map[string]bool{}}
	outputs := map[string]*output{}
	brought := make([]map[string]fs.FileInfo, len(patterns))
	for i, pattern := range patterns {
		var err error
		if brought[i], err = match(sandbox, pattern); err != nil {
			return Collected{}, err
		}
		for name, info := range brought[i] {
			// Opening a pipe would hang the agent, not only us.
			outputs[name] = &output{info: info, skipped: info.Mode()&fs.ModeIrregular != 0 || sandbox.unserved[name]}
		}
	}
	if err := c.saveAll(ctx, at, outputs, dir); err != nil {
		return Collected{}, err
	}

	var result Collected
	for name, o := range outputs {
		if o.skipped {
			result.Skipped = append(result.Skipped, name)
		} else if !o.info.IsDir() {
			result.Files++
			result.Bytes += o.saved
		}
	}
	slices.Sort(result.Skipped)
	for i, pattern := range patterns {
		if !slices.ContainsFunc(slices.Collect(maps.Keys(brought[i])), func(name string) bool { return !outputs[name].skipped }) {
			result.Unmatched = append(result.Unmatched, pattern)
		}
	}
	return result, nil
}

// match returns what a pattern matches, with all that is in matched folders.
func match(sandbox *tree, pattern string) (map[string]fs.FileInfo, error) {
	clean := path.Clean(pattern)
	if pattern == "" || path.IsAbs(clean) || slices.Contains(strings.Split(clean, "/"), "..") || !doublestar.ValidatePattern(clean) {
		return nil, fmt.Errorf("%w: %q is not a glob pattern inside the sandbox", ErrUncollectable, pattern)
	}
	onlyFolders := strings.HasSuffix(pattern, "/")
	found := map[string]fs.FileInfo{}
	add := func(name string, listed fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if found[name] != nil && listed.IsDir() {
			return fs.SkipDir
		}
		found[name], err = listed.Info()
		return err
	}
	err := doublestar.GlobWalk(sandbox, clean, func(name string, listed fs.DirEntry) error {
		if onlyFolders && !listed.IsDir() {
			return nil
		}
		return fs.WalkDir(sandbox, path.Clean(name), add)
	}, doublestar.WithFailOnIOErrors())
	delete(found, ".")
	return found, err
}

func (c *Client) saveAll(ctx context.Context, at Location, outputs map[string]*output, dir string) error {
	into, err := newDestination(dir)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(laneWidthPerAgent)
	for name, o := range outputs {
		if !o.skipped {
			group.Go(func() error { return c.save(ctx, at, name, o, into) })
		}
	}
	return errors.Join(group.Wait(), into.close())
}

func (c *Client) save(ctx context.Context, at Location, name string, o *output, into *destination) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if top, _, _ := strings.Cut(name, "/"); strings.EqualFold(top, staging) {
		return fmt.Errorf("%w: the name %s is kept for files that are still arriving", ErrUncollectable, staging)
	}
	if o.info.IsDir() {
		return into.makeFolder(name)
	}
	err := c.get(ctx, request{lane: &c.outputs, at: at, endpoint: "download", name: name}, func(body io.Reader) (err error) {
		o.saved, err = into.write(name, o.info, body)
		return err
	})
	if errors.Is(err, errNotServed) {
		o.skipped = true
		return nil
	}
	return err
}
