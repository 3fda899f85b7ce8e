package cache

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/mesos-scheduler/artifacts"
	"example.com/mesos-scheduler/internal/inputs"
	"example.com/mesos-scheduler/job"
)

// work is a task, with the content of its two inputs: a file, and a file in a folder.
type work struct {
	job.Spec
	index              int
	user, script, deep string
}

func keyOf(t *testing.T, changes ...func(*work)) key {
	dir := t.TempDir()
	w := work{user: "ann", script: "echo", deep: "data", Spec: job.Spec{Name: "count", Command: job.Command{Shell: "sh run"},
		Each: []string{"a", "b"}, Outputs: []string{"x", "y"}, Env: map[string]string{"A": "1"},
		Files: []job.File{{Source: filepath.Join(dir, "run"), Path: "run"}, {Source: filepath.Join(dir, "lib"), Path: "lib"}}}}
	for _, change := range changes {
		change(&w)
	}
	store, err := artifacts.Open(filepath.Join(dir, "store"))
	check(t, err)
	check(t, os.Mkdir(filepath.Join(dir, "lib"), 0o700))
	check(t, os.WriteFile(filepath.Join(dir, "run"), []byte(w.script), 0o600))
	check(t, os.WriteFile(filepath.Join(dir, "lib", "deep"), []byte(w.deep), 0o600))
	check(t, store.Add(t.Context(), &w.Spec))
	jobs := &imaginedJobs{}
	j := jobs.add(&w.Spec)
	j.items, j.version.HasItems = w.Each, w.Each != nil
	keys := &Keys{Finder: inputs.NewFinder(store, jobs), User: w.user,
		OpenInput: func(f job.File) (io.ReadCloser, error) { return store.Open(f.SHA256) }}
	k, err := keys.of(Task{&j.version, nil, w.index})
	check(t, err)
	return k
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func moveItem(w *work) { w.Each, w.index = []string{"new", "a"}, 1 }

func TestWhatIsInAKey(t *testing.T) {
	before := keyOf(t)
	for _, c := range []struct {
		differs string
		change  func(*work)
	}{
		{"", moveItem},
		{"", func(w *work) { w.Name, w.Resources.CPUs, w.Retries, w.Ports = "other", 8, 2, []string{"http"} }},
		{"", func(w *work) { w.Outputs, w.Files = []string{"y", "x"}, []job.File{w.Files[1], w.Files[0]} }},
		{"the command", func(w *work) { w.Command = job.Command{Argv: []string{"sh run"}} }},
		{"the variable A", func(w *work) { w.Env["A"] = "" }},
		{"the variable B", func(w *work) { w.Env["B"] = "" }},
		{"the user", func(w *work) { w.user = "bob" }},
		{"the user", func(w *work) { w.User = "bob" }},
		{"the variable B", func(w *work) { w.EnvAlias = map[string]string{"B": "TASK_MEM"} }},
		{"the item", func(w *work) { w.index = 1 }},
		{"the image", func(w *work) { w.Image = "debian" }},
		{"the image's arguments", func(w *work) { w.Args = []string{"-v"} }},
		{"the container's settings", func(w *work) { w.Docker = &job.Docker{Parameters: []string{"env=A=2"}} }},
		{"the volume /data", func(w *work) { w.Volumes = []job.Volume{{Host: "/srv", Container: "/data"}} }},
		{"the list of outputs", func(w *work) { w.Outputs = []string{"xy"} }},
		{"run", func(w *work) { w.script = "ECHO" }},
		{"run", func(w *work) { w.Files[0].Executable = true }},
		{"go, run", func(w *work) { w.Files[0].Path = "go" }},
		{"lib", func(w *work) { w.deep = "DATA" }},
		{"page", func(w *work) { w.Files = append(w.Files, job.File{URL: "http://example.com/page", Path: "page"}) }},
	} {
		after := keyOf(t, c.change)
		if got := strings.Join(differences(before.parts, after.parts), ", "); got != c.differs || (after.hash == before.hash) != (got == "") {
			t.Errorf("the parts differ in %q, want %q; the keys are %s and %s", got, c.differs, before.hash, after.hash)
		}
	}
}

func TestTheIndexCountsWithoutItemsOrWhereItIsMentioned(t *testing.T) {
	for name, mention := range map[string]func(*work){
		"no items":       func(w *work) { w.Each = nil },
		"the command":    func(w *work) { w.Command.Shell = "echo $TASK_INDEX" },
		"env":            func(w *work) { w.Env["A"] = "TASK_INDEX" },
		"a script":       func(w *work) { w.script = "os.environ['TASK_INDEX']" },
		"across windows": func(w *work) { w.script = strings.Repeat(" ", 16<<10-4) + "TASK_INDEX" },
		"a program":      func(w *work) { w.script, w.Files[0].Executable = strings.Repeat(" ", scriptSize)+"TASK_INDEX", true },
		"a folder":       func(w *work) { w.deep = "$TASK_INDEX" },
		"an archive":     func(w *work) { w.Files[0].Path, w.Files[0].Extract = "run.tgz", true },
	} {
		if keyOf(t, mention).hash == keyOf(t, moveItem, mention).hash {
			t.Errorf("%s: tasks of different indexes have one key", name)
		}
	}
}

func TestTheNameCountsWhereItIsMentioned(t *testing.T) {
	mention := func(w *work) { w.script = "echo $JOB_NAME" }
	if keyOf(t, mention).hash == keyOf(t, mention, func(w *work) { w.Name = "other" }).hash {
		t.Error("jobs of different names have one key")
	}
}
