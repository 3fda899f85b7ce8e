package job

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// EachFile makes a table with a row for each file that a pattern, relative to
// dir, matches. As in a shell, a wildcard skips hidden names, and ** follows no
// link to a folder.
func EachFile(dir, pattern string) (*Table, error) {
	if checkLine(pattern, maxPathBytes) != nil || !doublestar.ValidatePattern(pattern) {
		return nil, fmt.Errorf("%s is not a valid pattern: close each [ and {, or put a backslash before it", quote(pattern))
	}
	start, rest := doublestar.SplitPattern(path.Clean(pattern))
	source, err := filepath.Abs(resolve(dir, start))
	g := &glob{typed: pattern, place: start, pattern: rest, segments: strings.Split(rest, "/")}
	if !filepath.IsLocal(start) {
		g.place = strings.TrimPrefix(filepath.Base(source), "/") // where that folder would land as an input
	}
	return &Table{Source: source, local: g}, err
}

// A glob finds files below a table's Source. The library's own walk would hold
// a large folder's entries whole, and visits them in another order.
type glob struct {
	// typed is the whole pattern, and pattern the part that is left below Source.
	typed, pattern string
	segments       []string
	// place is the path of Source in the sandbox.
	place string
}

func (*glob) key() string { return "each_file" }

func (g *glob) each(table *Table, visit func(Row) error) error {
	matched := false
	err := g.walk(table, "", func(name string) error {
		matched = true
		file := File{Source: filepath.Join(table.Source, name), Path: path.Join(g.place, name)}
		if err := visit(Row{Item: file.Path, Files: []File{file}}); err != nil {
			return fmt.Errorf("%s: %w", quote(file.Path), err)
		}
		return nil
	})
	if err != nil || matched {
		return err
	}
	advice := ""
	if info, err := os.Stat(filepath.Join(table.Source, g.pattern)); err == nil && info.IsDir() {
		advice = "; for all files in that folder, write " + quote(path.Join(g.typed, "**"))
	} else if strings.ContainsAny(g.typed, "~$") {
		advice = "; ~ and variables are not expanded"
	}
	return fmt.Errorf("%s matches no file (looked in %s)%s", quote(g.typed), quote(table.Source), advice)
}

// walk visits the matches in a folder, in the order of their paths. The folder's path is empty or ends in a slash.
func (g *glob) walk(table *Table, folder string, visit func(name string) error) error {
	names, err := g.list(table, folder)
	for i := 0; i < len(names) && err == nil; i++ {
		if name := folder + names[i]; strings.HasSuffix(name, "/") {
			err = g.walk(table, name, visit)
		} else {
			err = visit(name)
		}
	}
	return err
}

// list returns the sorted names of a folder's matches, and with a slash those of its folders that may hold more.
func (g *glob) list(table *Table, folder string) (names []string, _ error) {
	dir := filepath.Join(table.Source, folder)
	if folder != "" && slices.Contains(table.Omit, dir) {
		return nil, nil
	}
	listing, err := os.Open(dir + "/") // With the slash, a pipe is refused and not waited for.
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("folder %s: %w", quote(dir), withoutPath(err))
	}
	defer listing.Close()
	for {
		entries, err := listing.ReadDir(1024)
		if errors.Is(err, io.EOF) {
			slices.Sort(names)
			return names, nil
		} else if err != nil {
			return nil, fmt.Errorf("folder %s: %w", quote(dir), withoutPath(err))
		}
		for _, entry := range entries {
			if name, err := g.pick(dir, folder, entry); err != nil {
				return nil, err
			} else if name != "" {
				names = append(names, name)
			}
		}
	}
}

// pick returns an entry's name for list, or nothing.
func (g *glob) pick(dir, folder string, entry fs.DirEntry) (string, error) {
	name, mode := entry.Name(), entry.Type()
	namesHidden := func(segment string) bool {
		return strings.HasPrefix(segment, ".") && doublestar.MatchUnvalidated(segment, name)
	}
	if name[0] == '.' && !slices.ContainsFunc(g.segments, namesHidden) {
		return "", nil
	}
	matches, linked := doublestar.MatchUnvalidated(g.pattern, folder+name), mode&fs.ModeSymlink != 0
	if linked {
		target, err := os.Stat(filepath.Join(dir, name))
		if err == nil {
			mode = target.Mode()
		} else if matches {
			return "", fmt.Errorf("the link %s cannot be followed: %w", quote(filepath.Join(dir, name)), withoutPath(err))
		}
	}
	switch {
	case mode.IsDir() && g.mayHoldMatches(folder+name, linked):
		return name + "/", nil
	case mode.IsRegular() && matches:
		return name, nil
	}
	return "", nil
}

func (g *glob) mayHoldMatches(folder string, linked bool) bool {
	names := strings.Split(folder, "/")
	for i, name := range names {
		switch segment := g.segments[i]; {
		case strings.Contains(segment, "**"):
			return !linked
		case !doublestar.ValidatePattern(segment): // A slash between braces has cut it in two.
			return len(names) < len(g.segments) || !linked && strings.Contains(g.pattern, "**")
		case i == len(g.segments)-1 || !doublestar.MatchUnvalidated(segment, name):
			return false
		}
	}
	return true
}
