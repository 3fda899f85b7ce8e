package sandbox

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
)

const (
	// danglingLinksFile is where calls/supervisor.sh lists the links that lead nowhere, each path ended by a zero byte.
	danglingLinksFile = ".dangling-links"
	maxDanglingList   = 16 << 20
)

// withDanglingLinks adds to a folder's listing the links that the agent has left out.
// The sandbox's root, which is always listed first, says which there are.
func (t *tree) withDanglingLinks(folder string, listing []entry) ([]entry, error) {
	if i, found := slices.BinarySearchFunc(listing, entry{name: danglingLinksFile}, byName); found && folder == "." && listing[i].mode.IsRegular() && t.download != nil {
		if err := t.readDanglingLinks(listing[i]); err != nil && !errors.As(err, new(Uncopyable)) {
			return nil, err
		}
	}
	if len(t.dangling[folder]) == 0 {
		return listing, nil
	}
	for _, name := range t.dangling[folder] {
		listing = append(listing, entry{name: name, mode: fs.ModeSymlink})
	}
	slices.SortStableFunc(listing, byName)
	return slices.CompactFunc(listing, func(a, b entry) bool { return a.name == b.name }), nil
}

func (t *tree) readDanglingLinks(list entry) error {
	return t.download(Entry{Path: list.name, Mode: list.mode, Size: list.size}, func(body io.Reader) error {
		text, err := io.ReadAll(io.LimitReader(body, maxDanglingList))
		t.dangling = map[string][]string{}
		paths := strings.Split(string(text), "\x00")
		for _, link := range paths[:len(paths)-1] { // the last is empty, or cut short
			if folder, name := path.Split(link); isElement(name) {
				t.dangling[path.Clean(folder)] = append(t.dangling[path.Clean(folder)], name)
			}
		}
		return err
	})
}

func withoutDangling(listing []entry) []entry {
	return slices.DeleteFunc(slices.Clone(listing), func(e entry) bool { return e.mode&fs.ModeSymlink != 0 })
}
