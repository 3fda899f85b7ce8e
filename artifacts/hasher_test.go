package artifacts

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/mesos-scheduler/internal/testenv"
	"example.com/mesos-scheduler/job"
)

func TestAnUnchangedLargeInputIsNotReadAgain(t *testing.T) {
	for _, source := range []string{"data/large", "data"} {
		dir := tree{"data/large": strings.Repeat("a", largeInput)}.create(t)
		hasher, large := Hasher{IndexDir: t.TempDir()}, filepath.Join(dir, "data/large")
		hash := func() (sha string, read bool) {
			f := job.File{Source: filepath.Join(dir, source), Path: source}
			must(t, hasher.recallOr(t.Context(), &f, func(string) bool { return true }, func() error {
				read = true
				return Hash(t.Context(), &f)
			}))
			return f.SHA256, read
		}
		first, _ := hash()
		testenv.Eventually(t, "a hash without a read", func() bool {
			sha, read := hash()
			equal(t, sha, first)
			return !read
		})

		// These edits keep the inode, the size and the modification time, and follow one another within a tick of the clock.
		before, err := os.Stat(large)
		must(t, err)
		seen := map[string]bool{first: true}
		for _, letter := range "bcdef" {
			must(t, os.WriteFile(large, []byte(strings.Repeat(string(letter), largeInput)), 0o644))
			must(t, os.Chtimes(large, before.ModTime(), before.ModTime()))
			sha, _ := hash()
			equal(t, seen[sha], false)
			seen[sha] = true
		}
	}
}

func TestARememberedInputIsCopiedIfTheStoreLacksIt(t *testing.T) {
	content := strings.Repeat("a", largeInput)
	file := job.File{Source: filepath.Join(tree{"large": content}.create(t), "large"), Path: "large"}
	store, err := Open(t.TempDir())
	must(t, err)
	store.Hasher.IndexDir = t.TempDir()
	testenv.Eventually(t, "an entry in the index", func() bool {
		must(t, store.Hasher.Hash(t.Context(), new(file)))
		entries, _ := os.ReadDir(store.Hasher.IndexDir)
		return len(entries) > 0
	})
	must(t, store.Add(t.Context(), &job.Spec{Files: []job.File{file}}))
	equal(t, store.Has(sum(content)), true)
}
