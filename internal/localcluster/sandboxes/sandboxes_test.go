package sandboxes

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/mesos-scheduler/internal/testenv"
)

func open(t *testing.T, dir string) *Store {
	store, err := Open(dir, time.Hour, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	return store
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestOnlyAKilledClustersFolderIsRemoved(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	alive, killed := open(t, ""), open(t, "")
	killed.lock.Close()
	next := open(t, "")
	testenv.Eventually(t, "the folder to go", func() bool { return !exists(killed.dir) })
	if next.Close(); !exists(alive.dir) {
		t.Error("a running cluster's folder was removed")
	}
}

func TestLastingFolder(t *testing.T) {
	dir, longAgo := t.TempDir(), time.Now().Add(-2*time.Hour)
	const agent = "agents/01234567-0123-0123-0123-0123456789ab-S"
	kept := map[string]bool{agent + "0": false, agent + "1": true, "agents/notes": true}
	for name := range kept {
		_ = os.MkdirAll(filepath.Join(dir, name), 0o700)
		if name != agent+"1" {
			_ = os.Chtimes(filepath.Join(dir, name), longAgo, longAgo)
		}
	}
	store := open(t, dir)
	if _, err := Open(dir, time.Hour, store.log); err == nil || !strings.Contains(err.Error(), "another cluster") {
		t.Errorf("a second cluster in the folder got %v", err)
	}
	store.Close()
	for name, want := range kept {
		if exists(filepath.Join(dir, name)) != want {
			t.Errorf("%s kept: %v, want %v", name, !want, want)
		}
	}
}
