package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/textproto"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
)

// KilledLeftoversFile is what calls/supervisor.sh leaves in a sandbox if it had
// to kill processes that outlived the command. Match returns it as left, so
// that the user hears of it wherever outputs are listed.
const KilledLeftoversFile = ".killed-leftovers"

const reasonKilledLeftovers = "it only marks that processes outlived the command and were killed after kill_grace, so outputs may be cut short"

// Entry is a file or folder that a pattern matched.
type Entry struct {
	// Path is relative to the sandbox, and may hold any bytes.
	Path string
	Mode fs.FileMode
	Size int64
	// LeftBecause, if set, says why it cannot be copied.
	LeftBecause string
}

// Match returns what glob patterns match in a sandbox, sorted by path, and the
// patterns that match nothing. A folder brings everything in it. The sandbox's
// own stdout and stderr match only a pattern that names them. A folder that a
// pattern had to search, and that cannot be listed, is returned as left.
func (c *Client) Match(ctx context.Context, at Location, patterns []string) (entries []Entry, unmatched []string, err error) {
	sandbox := newTree(ctx, func(folder string) ([]entry, error) { return c.browse(ctx, at, folder) })
	sandbox.download = func(file Entry, consume func(io.Reader) error) error { return c.Download(ctx, at, file, consume) }
	return matchAll(sandbox, patterns)
}

func matchAll(sandbox *tree, patterns []string) (entries []Entry, unmatched []string, err error) {
	byPath := map[string]Entry{}
	for _, pattern := range patterns {
		clear(sandbox.leftOnTheWay)
		found, err := match(sandbox, pattern)
		if err != nil {
			return nil, nil, err
		}
		for name, info := range found {
			byPath[name] = Entry{Path: name, Mode: info.Mode(), Size: info.Size(), LeftBecause: whyLeft(sandbox, name, info)}
		}
		for name := range sandbox.leftOnTheWay {
			byPath[name] = Entry{Path: name, Mode: fs.ModeDir, LeftBecause: sandbox.left[name]}
		}
		if len(found)+len(sandbox.leftOnTheWay) == 0 {
			unmatched = append(unmatched, pattern)
		}
	}
	if _, err := sandbox.Stat(KilledLeftoversFile); err == nil {
		byPath[KilledLeftoversFile] = Entry{Path: KilledLeftoversFile, LeftBecause: reasonKilledLeftovers}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	return slices.SortedFunc(maps.Values(byPath), func(a, b Entry) int { return strings.Compare(a.Path, b.Path) }), unmatched, nil
}

func whyLeft(sandbox *tree, name string, info fs.FileInfo) string {
	const mayList = 0o500
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		return "it is a link that leads nowhere"
	case info.Mode()&fs.ModeIrregular != 0: // opening a pipe would hang the agent
		return reasonSpecial
	case sandbox.left[name] == "" && info.IsDir() && info.Mode()&mayList != mayList && len(sandbox.listings[name]) == 0:
		return reasonUnreadable // an agent lists what it may not read as empty
	}
	return sandbox.left[name]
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

// Download hands the content of a matched file to consume. It may be longer than
// was listed, since Mesos adds to stderr after a task's end, but if it is shorter,
// reading fails. The error for a file that will never come is an [Uncopyable].
func (c *Client) Download(ctx context.Context, at Location, file Entry, consume func(io.Reader) error) error {
	consumeWhole := func(body io.Reader) error { return consume(&wholeReader{body: body, listed: file.Size}) }
	// An agent puts the name of a file, or of a link's target, into a header as it is, where a control character breaks the answer.
	var err error
	breaksHeader := strings.ContainsFunc(path.Base(file.Path), unicode.IsControl)
	if !breaksHeader {
		err = c.get(ctx, request{limit: &c.outputs, at: at, endpoint: "download", name: file.Path}, consumeWhole)
	}
	if breaksHeader || errors.As(err, new(textproto.ProtocolError)) {
		err = consumeWhole(&pageReader{ctx: ctx, pages: c.Pages(at, file.Path)})
	}
	switch {
	case errors.Is(err, ErrNoFile):
		return Uncopyable{reasonVanished}
	case errors.As(err, new(*agentError)) && file.Mode&0o400 == 0:
		return Uncopyable{reasonUnreadable}
	}
	return uncopyableIfLasting(err)
}

// pageReader reads a file a page at a time, which is slow, but works for any name.
type pageReader struct {
	ctx    context.Context
	pages  Pages
	offset int64
	unread []byte
}

func (r *pageReader) Read(p []byte) (n int, err error) {
	if len(r.unread) == 0 {
		if r.unread, _, err = r.pages(r.ctx, r.offset); len(r.unread) == 0 {
			return 0, cmp.Or(err, io.EOF)
		}
	}
	n = copy(p, r.unread)
	r.unread, r.offset = r.unread[n:], r.offset+int64(n)
	return n, nil
}

type wholeReader struct {
	body         io.Reader
	listed, read int64
}

func (r *wholeReader) Read(p []byte) (int, error) {
	n, err := r.body.Read(p)
	if r.read += int64(n); errors.Is(err, io.EOF) && r.read < r.listed {
		err = fmt.Errorf("only %d of its %d bytes came", r.read, r.listed)
	}
	return n, err
}
