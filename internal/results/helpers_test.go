package results

import (
	"context"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/mesos-scheduler/internal/blobs"
	"example.com/mesos-scheduler/internal/localcluster/files"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/sandbox"
	"example.com/mesos-scheduler/internal/store"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tree is files with their content. A name that ends in a slash is an empty folder.
type tree map[string]string

func (files tree) write(t *testing.T, dir string) {
	t.Helper()
	for name, content := range files {
		folder, file := filepath.Split(dir + "/" + name)
		check(t, os.MkdirAll(folder, 0o755))
		if file != "" {
			check(t, os.WriteFile(folder+file, []byte(content), 0o644))
		}
	}
}

func readTree(t *testing.T, dir string) tree {
	t.Helper()
	files := tree{}
	check(t, filepath.WalkDir(dir, func(file string, e fs.DirEntry, err error) error {
		name, inside := strings.CutPrefix(file, dir+"/")
		if !inside {
			return nil
		}
		if delete(files, filepath.Dir(name)+"/"); e.IsDir() {
			files[name+"/"] = ""
			return err
		}
		content, err := os.ReadFile(file)
		files[name] = string(content)
		return err
	}))
	return files
}

func wantTree(t *testing.T, dir string, want tree) {
	t.Helper()
	if got := readTree(t, dir); !maps.Equal(got, want) {
		t.Errorf("%s holds %q, want %q", filepath.Base(dir), got, want)
	}
}

// manifest lists the files as the outputs of a task.
func (files tree) manifest(index int) *record.Manifest {
	m := &record.Manifest{Attempt: record.AttemptID{Index: index}}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		m.Outputs = append(m.Outputs, record.Output{Path: strings.TrimSuffix(name, "/"), Folder: strings.HasSuffix(name, "/")})
	}
	return m
}

func (files tree) source(_ context.Context, w io.Writer, output record.Output) error {
	_, err := io.WriteString(w, files[output.Path])
	return err
}

// rig is a keeper whose files are all under home: state/, and for a run results/.
type rig struct {
	*testing.T
	*Keeper
	home string
}

func openRig(t *testing.T, home string, run bool, afterStep func()) *rig {
	t.Helper()
	config := Config{StateDir: filepath.Join(home, "state"), Sandboxes: sandbox.New(sandbox.Config{}), Logger: slog.New(slog.DiscardHandler)}
	if run {
		config.ResultsDir, config.OldResultsDir = filepath.Join(home, "results"), filepath.Join(home, "results")
	}
	var err error
	config.Store, err = store.Open(config.StateDir)
	check(t, err)
	config.Place, err = blobs.OpenPlace(blobs.Config{StateDir: config.StateDir})
	check(t, err)
	snapshot, err := config.Store.Load()
	check(t, err)
	keeper, err := open(config, &snapshot, afterStep)
	check(t, err)
	t.Cleanup(func() {
		config.Sandboxes.Close()
		check(t, keeper.Close())
		check(t, config.Store.Close())
	})
	return &rig{t, keeper, home}
}

// newRig has the jobs 1 and 2, named "one" and "two".
func newRig(t *testing.T, run bool) *rig {
	r := openRig(t, t.TempDir(), run, func() {})
	r.commit(record.Writes{Jobs: []record.Job{{ID: 1, Name: "one", Submitted: time.Now()}, {ID: 2, Name: "two", Submitted: time.Now()}}})
	return r
}

// copyOf returns what a kill would leave of a folder now.
func copyOf(t *testing.T, dir string) string {
	t.Helper()
	copied := t.TempDir()
	check(t, os.CopyFS(copied, os.DirFS(dir)))
	return copied
}

func (r *rig) killAndReopen() *rig {
	return openRig(r.T, copyOf(r.T, r.home), r.config.ResultsDir != "", func() {})
}

// serveSandbox serves the files as an agent does.
func serveSandbox(t *testing.T, content tree) sandbox.Location {
	dir := t.TempDir()
	content.write(t, dir)
	agent := httptest.NewServer(&files.Handler{Find: func(_, _, _ string) string { return dir }})
	t.Cleanup(agent.Close)
	return sandbox.Location{Agent: agent.Listener.Addr().String(), Framework: "f", Executor: "e"}
}

func (r *rig) collect(job record.JobID, index, number int, content tree) *Collection {
	r.Helper()
	c, err := r.Collect(r.Context(), record.AttemptID{Job: job, Index: index, Number: number}, serveSandbox(r.T, content), []string{"*"}, false)
	check(r.T, err)
	return c
}

func (r *rig) commit(writes record.Writes) *record.Writes {
	r.Helper()
	check(r.T, r.config.Store.Commit(&writes))
	return &writes
}

func (r *rig) succeed(c *Collection) {
	r.Helper()
	check(r.T, r.Settle(r.Context(), []*Collection{c}, r.commit(record.Writes{Manifests: []*record.Manifest{c.Manifest}})))
}

// wantStored checks the contents of all stored bytes.
func (r *rig) wantStored(want ...string) {
	r.Helper()
	if got := slices.Sorted(maps.Values(readTree(r.T, filepath.Join(r.config.StateDir, "artifacts", "outputs")))); !slices.Equal(got, want) {
		r.Errorf("stored are %q, want %q", got, want)
	}
}
