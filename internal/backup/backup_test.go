package backup

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/mesos-scheduler/internal/blobs"
	"example.com/mesos-scheduler/internal/store"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// backUpAState returns the backup of a state that has one input and stays open.
func backUpAState(t *testing.T) (file []byte, stateDir, input string) {
	stateDir = t.TempDir()
	db, err := store.Open(stateDir)
	check(t, err)
	place, err := blobs.OpenPlace(blobs.Config{StateDir: stateDir})
	check(t, err)
	t.Cleanup(func() { check(t, errors.Join(place.Close(), db.Close())) })
	content := strings.Repeat("an input ", 1000)
	sha, err := blobs.Hash(io.Discard, func(w io.Writer) error { _, err := io.WriteString(w, content); return err })
	input = "artifacts/" + sha
	check(t, errors.Join(err, place.Put(t.Context(), input, strings.NewReader(content), int64(len(content)))))
	var written bytes.Buffer
	check(t, Write(t.Context(), &written, db, place))
	return written.Bytes(), stateDir, input
}

func TestABadFileIsRefusedBeforeAnythingIsWritten(t *testing.T) {
	good, _, input := backUpAState(t)
	bad := map[string][]byte{"empty": nil, "a job file": []byte("command: echo\n")}
	random := rand.New(rand.NewPCG(1, 0))
	for range 20 {
		cut := random.IntN(bytes.LastIndex(good, []byte(checksumName)))
		bad[fmt.Sprint("cut at ", cut)] = good[:cut]
	}
	for name, at := range map[string]int{"header": 520, "database": 4096, "input": bytes.LastIndex(good, []byte("an input")), "name": bytes.Index(good, []byte(input))} {
		flipped := slices.Clone(good)
		flipped[at] ^= 1
		bad["a bit of the "+name] = flipped
	}
	var escaping bytes.Buffer
	w := newWriter(&escaping)
	for _, name := range []string{headerName, databaseName, "../outside"} {
		check(t, w.add(name, strings.NewReader("{}"), 2))
	}
	check(t, w.finish())
	bad["a path that leads out"] = escaping.Bytes()

	for name, file := range bad {
		parent := t.TempDir()
		_, err := Restore(t.Context(), bytes.NewReader(file), blobs.Config{StateDir: filepath.Join(parent, "state")})
		if written, _ := os.ReadDir(parent); !errors.Is(err, ErrUnusable) || len(written) > 0 {
			t.Errorf("%s: %v, and it has written %v", name, err, written)
		}
	}
}

func TestRestoreRefusesAFolderThatHasAState(t *testing.T) {
	file, inUse, input := backUpAState(t)
	restore := func(dir string) error {
		_, err := Restore(t.Context(), bytes.NewReader(file), blobs.Config{StateDir: dir})
		return err
	}
	restored := t.TempDir()
	check(t, restore(restored))
	_, err := os.Stat(filepath.Join(restored, input))
	check(t, err)
	for dir, words := range map[string]string{inUse: "in use", restored: "has a state already"} {
		if err := restore(dir); !errors.Is(err, store.ErrOccupied) || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}

func TestABackupHasNoKeyAndNoToken(t *testing.T) {
	stateDir := t.TempDir()
	db, err := store.Open(stateDir)
	check(t, err)
	defer db.Close()
	place, err := blobs.OpenPlace(blobs.Config{StateDir: stateDir})
	check(t, err)
	defer place.Close()
	for _, name := range []string{"secrets.key", "token"} {
		check(t, os.WriteFile(filepath.Join(stateDir, name), []byte("private"), 0o600))
	}
	var file bytes.Buffer
	check(t, Write(t.Context(), &file, db, place))
	var names []string
	for archive := tar.NewReader(&file); ; {
		entry, err := archive.Next()
		if err != nil {
			break
		}
		names = append(names, entry.Name)
	}
	if !slices.Equal(names, []string{headerName, databaseName, checksumName}) {
		t.Errorf("it has %q", names)
	}
}
