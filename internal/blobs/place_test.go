package blobs_test

import (
	"errors"
	"io"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/mesos-scheduler/internal/blobs"
	"example.com/mesos-scheduler/internal/record"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantRefusal(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want an error with %q", err, text)
	}
}

func openPlace(t *testing.T, config blobs.Config) *blobs.Place {
	t.Helper()
	place, err := blobs.OpenPlace(config)
	check(t, err)
	t.Cleanup(func() { check(t, place.Close()) })
	return place
}

func add(shelf *blobs.Shelf, content string) (sha string, err error) {
	batch := shelf.NewBatch()
	defer batch.Release()
	err = batch.Add(func(w io.Writer) (_ string, err error) {
		sha, err = blobs.Hash(w, func(w io.Writer) error { _, err := io.WriteString(w, content); return err })
		return sha, err
	})
	return sha, errors.Join(err, batch.Sync())
}

func read(shelf *blobs.Shelf, sha string) (string, error) {
	file, err := shelf.Open(sha)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(file)
	return string(content), err
}

func always(string, time.Time) bool { return true }

// state stands for a state directory with its database.
type state struct {
	*testing.T
	dir  string
	home record.BlobHome
	// writesLeft, if positive, counts down to a write that fails as in a crash.
	writesLeft int
	want       map[string]string
}

func (s *state) BlobHome() (record.BlobHome, error) { return s.home, nil }

func (s *state) SetBlobHome(home record.BlobHome) error {
	if s.writesLeft--; s.writesLeft == 0 {
		return errors.New("crash")
	}
	s.home = home
	return nil
}

func newState(t *testing.T) *state { return &state{T: t, dir: t.TempDir(), want: map[string]string{}} }

func (s *state) start(location string) (*blobs.Place, error) {
	place := openPlace(s.T, blobs.Config{Location: location, StateDir: s.dir})
	return place, place.MakeHome(s.Context(), s, slog.New(slog.DiscardHandler))
}

// use starts, finds all that earlier starts have added, and adds a file of each kind.
func (s *state) use(location string) {
	s.Helper()
	place, err := s.start(location)
	check(s.T, err)
	got := map[string]string{}
	for name, err := range place.Names(s.Context()) {
		check(s.T, err)
		file, _, err := place.Get(s.Context(), name)
		check(s.T, err)
		content, err := io.ReadAll(file)
		check(s.T, errors.Join(err, file.Close()))
		got[name] = string(content)
	}
	if !maps.Equal(got, s.want) {
		s.Fatalf("%s has %v, want %v", place, got, s.want)
	}
	content := strings.Repeat("x", len(s.want))
	for folder, shelf := range map[string]*blobs.Shelf{"artifacts/": place.Inputs, "artifacts/outputs/": place.Outputs} {
		sha, err := add(shelf, content)
		check(s.T, err)
		s.want[folder+sha] = content
	}
	log := "jobs/1/stderr/0.1" + strings.Repeat("0", len(content))
	check(s.T, place.Put(s.Context(), log, strings.NewReader("oops"), 4))
	s.want[log] = "oops"
}

func TestFilesFollowTheFlag(t *testing.T) {
	s, a, b := newState(t), t.TempDir(), filepath.Join(t.TempDir(), "new")
	for _, location := range []string{"", a, a, b, a, s.dir, "", b} {
		s.use(location)
	}
	for name := range openPlace(t, blobs.Config{StateDir: s.dir}).Names(t.Context()) {
		t.Errorf("%s is still in the state directory", name)
	}
	_, err := s.start("")
	wantRefusal(t, err, "start with --blobs "+b)
	check(t, os.Rename(b, b+"-elsewhere"))
	for _, location := range []string{b, t.TempDir(), s.dir} {
		_, err = s.start(location)
		wantRefusal(t, err, "no longer in "+b)
	}
	s.use(b + "-elsewhere")
}

func TestAMoveGoesOnAfterACrash(t *testing.T) {
	for writes := 1; writes <= 2; writes++ {
		for _, next := range []string{"", "shared"} {
			s, shared := newState(t), t.TempDir()
			s.use("")
			s.writesLeft = writes
			_, err := s.start(shared)
			wantRefusal(t, err, "crash")
			if next == "" {
				s.use("") // what this adds is not in the folder that was marked as complete
			}
			s.use(shared)
		}
	}
}

func TestTwoStatesCannotShareAPlace(t *testing.T) {
	first, second, shared := newState(t), newState(t), t.TempDir()
	first.use(shared)
	second.use("")
	_, err := second.start(shared)
	wantRefusal(t, err, "of another state")
	_, err = first.start(second.dir)
	wantRefusal(t, err, "not of this state")
	first.use(shared)
	second.use("")
}

func TestOnlyTheOneWhoMayRemoves(t *testing.T) {
	shared, leads := t.TempDir(), false
	place := openPlace(t, blobs.Config{Location: shared, StateDir: t.TempDir(), MayRemove: func() bool { return leads }})
	reader := openPlace(t, blobs.Config{Location: shared, StateDir: t.TempDir()})
	sha, err := add(place.Outputs, "result")
	check(t, err)
	survives := func() bool {
		check(t, place.Outputs.Remove(sha, always))
		content, _ := read(reader.Outputs, sha)
		return content == "result"
	}
	if !survives() {
		t.Fatal("a process that does not lead has removed a blob")
	}
	leads = true
	release := place.KeepAll()
	if !survives() {
		t.Fatal("a blob was removed in spite of KeepAll")
	}
	if release(); survives() {
		t.Fatal("the leader cannot remove a blob")
	}
}
