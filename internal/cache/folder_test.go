package cache

import (
	"io"
	"log/slog"
	"os"
	"slices"
	"testing"
	"time"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/results"
)

// store keeps an entry that has only logs, under a key with these parts.
func store(t *testing.T, f Folder, p parts) key {
	k, c := keyWith(p), New(Config{Folder: f, Limit: DefaultLimit, Logger: slog.New(slog.DiscardHandler)})
	logs := func(w io.Writer, stream string) error {
		_, err := io.WriteString(w, "to "+stream+"\n")
		return err
	}
	check(t, c.store(k, &results.Collection{}, logs))
	return k
}

func keyWith(p parts) key { return key{hashOf(p["a"], p["b"], p["c"]), p, hashOf("task")} }

func why(f Folder, k key) string { return f.check(k, Task{Version: &record.Version{}}) }

func TestAnyDamageIsAMiss(t *testing.T) {
	f := Folder(t.TempDir())
	k := store(t, f, parts{"a": "1"})
	path := f.path(k.hash + entrySuffix)
	whole, err := os.ReadFile(path)
	check(t, err)
	if got := why(f, k); got != "" {
		t.Fatalf("the whole entry is a miss: %s", got)
	}
	for i := range whole {
		flipped := slices.Clone(whole)
		flipped[i] ^= 0x80
		for _, damaged := range [][]byte{flipped, whole[:i]} {
			check(t, os.WriteFile(path, damaged, 0o600))
			if got := why(f, k); got != whyDamaged {
				t.Fatalf("damage at byte %d gave %q", i, got)
			}
		}
	}
}

func TestAMissIsExplainedByTheMostSimilarEntry(t *testing.T) {
	f := Folder(t.TempDir())
	if got := why(f, keyWith(parts{"a": "1"})); got != whyNew {
		t.Errorf("an empty cache gave %q", got)
	}
	pruned := store(t, f, parts{"a": "0"})
	check(t, os.Remove(f.path(pruned.hash+entrySuffix)))
	store(t, f, parts{"a": "1", "b": "1"})
	store(t, f, parts{"a": "9", "b": "9", "c": "9"})
	for want, p := range map[string]parts{
		whyPruned:              pruned.parts,
		"b changed":            {"a": "1", "b": "2"},
		"b was removed":        {"a": "1"},
		"c was added":          {"a": "1", "b": "1", "c": "1"},
		"a and b changed":      {"a": "2", "b": "2"},
		"a and 2 more changed": {"a": "2", "b": "2", "c": "2"},
	} {
		if got := why(f, keyWith(p)); got != want {
			t.Errorf("%v gave %q, want %q", p, got, want)
		}
	}
}

func TestPruneGoesByLastUseAndLeavesOtherFiles(t *testing.T) {
	f := Folder(t.TempDir())
	used, unused := store(t, f, parts{"a": "1"}), store(t, f, parts{"a": "2"})
	for _, name := range []string{"notes.entry", "tmp-writing", "tmp-abandoned"} {
		check(t, os.WriteFile(f.path(name), nil, 0o600))
	}
	for _, name := range []string{used.hash + entrySuffix, unused.hash + entrySuffix, "notes.entry", "tmp-abandoned"} {
		check(t, os.Chtimes(f.path(name), time.Time{}, time.Now().Add(-2*abandonedAfter)))
	}
	f.markUsed(used.hash + entrySuffix)
	removed, left, err := f.Prune(2*blockSize, time.Time{})
	if err != nil || removed.Entries != 1 || left.Entries != 1 {
		t.Errorf("removed %+v and left %+v: %v", removed, left, err)
	}
	for name, stays := range map[string]bool{used.hash + entrySuffix: true, "notes.entry": true, "tmp-writing": true, "tmp-abandoned": false} {
		if _, err := os.Stat(f.path(name)); (err == nil) != stays {
			t.Errorf("%s: %v, want it to stay: %v", name, err, stays)
		}
	}
}
