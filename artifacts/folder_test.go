package artifacts

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/mesos-scheduler/job"
)

// sandbox returns what the stored inputs of spec make when an agent fetches them.
func sandbox(t *testing.T, store *Store, spec job.Spec) tree {
	t.Helper()
	got := tree{}
	add := func(name, content string, runnable bool) {
		equal(t, runnable, strings.HasPrefix(content, "#!"))
		got[name] = content
	}
	for _, f := range spec.Files {
		if !f.Folder {
			add(f.Path, store.fetch(f), f.Executable)
			continue
		}
		for archive := tar.NewReader(strings.NewReader(store.fetch(f))); ; {
			header, err := archive.Next()
			if errors.Is(err, io.EOF) {
				break
			}
			must(t, err)
			equal(t, len(header.PAXRecords), 0)
			content, err := io.ReadAll(archive)
			must(t, err)
			if header.Typeflag == tar.TypeSymlink {
				content = []byte("-> " + header.Linkname)
			}
			add(header.Name, string(content), header.Typeflag == tar.TypeReg && header.Mode&0o111 != 0)
		}
	}
	return got
}

func folderSpec(source, path string) job.Spec {
	return job.Spec{Files: []job.File{{Source: source, Path: path}}}
}

func TestFolderKeepsItsShape(t *testing.T) {
	long := "in/d/" + strings.Repeat("n", 200)
	want := tree{
		"in/d/": "", "in/d/run.sh": "#!run", "in/d/a b%#?'.txt": "odd", "in/d/empty/": "", "in/d/none": "", long: "long",
		"in/d/sub/": "", "in/d/sub/up": "-> ../run.sh", "in/d/self": "-> .", "in/d/on-agents": "-> /no/such/mount",
	}
	store, spec := newStore(t), folderSpec(filepath.Join(want.create(t), "in/d"), "in/d")
	must(t, store.Add(t.Context(), &spec))
	equal(t, len(spec.Files), 1)
	equal(t, sandbox(t, store, spec), want)
}

func TestLinksThatLeaveAFolderAreCopied(t *testing.T) {
	dir := tree{"blob": "#!blob", "lib/a": "a", "lib/b": "-> a", "real/file": "-> ../blob", "real/lib": "-> ../lib", "d": "-> real"}.create(t)
	must(t, os.Symlink(filepath.Join(dir, "blob"), filepath.Join(dir, "real/absolute")))
	store, spec := newStore(t), folderSpec(filepath.Join(dir, "d"), "d")
	must(t, store.Add(t.Context(), &spec))
	equal(t, sandbox(t, store, spec), tree{"d/": "", "d/file": "#!blob", "d/absolute": "#!blob", "d/lib/": "", "d/lib/a": "a", "d/lib/b": "-> a"})
}

func TestDotFolderLandsInTheRootWithoutTheStore(t *testing.T) {
	dir := tree{"a": "a", "sub/stdout": "fine", "results/0/out": "old"}.create(t)
	store, err := Open(filepath.Join(dir, "store"))
	must(t, err)
	spec := folderSpec(dir, ".")
	spec.Files[0].Omit = []string{filepath.Join(dir, "results")}
	must(t, store.Add(t.Context(), &spec))
	equal(t, sandbox(t, store, spec), tree{"a": "a", "sub/": "", "sub/stdout": "fine"})
}

func TestFolderHashFollowsContentAlone(t *testing.T) {
	hash := func(change func(file string) error) string {
		f := job.File{Source: tree{"a": "a", "b/c": "c"}.create(t), Path: "d"}
		must(t, change(filepath.Join(f.Source, "a")))
		must(t, Hash(t.Context(), &f))
		return f.SHA256
	}
	// A job's digest covers this value, so a change to it makes finished work run again.
	const want = "9f5a0394d83b7bb430c9f8488c577b6535ab1ea0df1e881763e5d32d5d8c0950"
	equal(t, hash(func(file string) error { return os.Chtimes(file, time.Unix(1, 0), time.Unix(1, 0)) }), want)
	equal(t, hash(func(file string) error { return os.Chmod(file, 0o664) }), want)
	equal(t, hash(func(file string) error { return os.Chmod(file, 0o700) }) == want, false)
	equal(t, hash(func(file string) error { return os.Rename(file, file+"2") }) == want, false)
}

func TestBadFolders(t *testing.T) {
	for want, files := range map[string]tree{
		"would land on stdout":    {"d/stdout": ""},
		`up" links to a folder`:   {"d/up": "-> .."},
		`back" links to a folder`: {"d/out": "-> ../e", "e/back": "-> ../d"},
		`pipe" is neither a file`: {"d/": ""},
	} {
		dir := filepath.Join(files.create(t), "d")
		if strings.HasPrefix(want, "pipe") {
			must(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
		}
		wantError(t, Hash(t.Context(), &job.File{Source: dir, Path: "."}), want)
	}
}

func TestNamesThatAreNotASCIITravelOutsideTheArchive(t *testing.T) {
	dir := tree{"d/a": "a", "d/é.sh": "#!e", "d/数据/x/b": "b", "d/ü": "-> a", "d/link": "-> é.sh", "ß/c": "c"}.create(t)
	store, spec := newStore(t), folderSpec(filepath.Join(dir, "d"), "d")
	spec.Files = append(spec.Files, job.File{Source: filepath.Join(dir, "ß"), Path: "ß"}, job.File{Source: filepath.Join(dir, "d/é.sh"), Path: "d/é.sh"})
	for range 2 {
		must(t, store.Add(t.Context(), &spec))
		equal(t, len(spec.Files), 6)
		equal(t, sandbox(t, store, job.Spec{Files: spec.Files[:2]}), tree{"d/": "", "d/a": "a", "d/link": "-> é.sh"})
		equal(t, sandbox(t, store, job.Spec{Files: spec.Files[2:]}), tree{"d/é.sh": "#!e", "d/数据/x/b": "b", "d/ü": "a", "ß/c": "c"})
	}
}

func TestFolderThatCannotBeSplitStaysWhole(t *testing.T) {
	many := tree{"d/": ""}
	for i := range 300 {
		many[fmt.Sprint("d/é", i)] = "x"
	}
	for _, want := range []tree{many, {"d/": "", "d/é/": "", "d/ü": "u"}} {
		store, spec := newStore(t), folderSpec(filepath.Join(want.create(t), "d"), "d")
		warnings, err := Split(t.Context(), &spec)
		must(t, err)
		if len(warnings) != 1 || !strings.Contains(warnings[0], `cannot unpack folder "d"`) {
			t.Errorf("got warnings %q", warnings)
		}
		must(t, store.Add(t.Context(), &spec))
		equal(t, len(spec.Files), 1)
		equal(t, sandbox(t, store, spec), want)
	}
}
