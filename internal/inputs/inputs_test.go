package inputs_test

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"example.com/mesos-scheduler/artifacts"
	"example.com/mesos-scheduler/internal/inputs"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
)

type plainItems struct{ inputs.Records }

func (plainItems) Item(record.JobID, int) (string, error) { return "plain", nil }

// newFinder returns a finder, and a way to store content for it.
func newFinder(t *testing.T) (*inputs.Finder, func(content string) (sha string)) {
	store, err := artifacts.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return inputs.NewFinder(store, plainItems{}), func(content string) string {
		sha := fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
		if err := store.Put(sha, strings.NewReader(content)); err != nil {
			t.Fatal(err)
		}
		return sha
	}
}

func rowWith(path, sha string) string {
	return fmt.Sprintf(`{"item": "x", "env": {"ITEM_A": "1", "ITEM_B": "2"}, "files": [{"path": %q, "sha256": %q}]}`, path, sha)
}

func TestWhatATaskGets(t *testing.T) {
	finder, put := newFinder(t)
	file := job.File{Path: "a", SHA256: put("content")}
	table := &job.Table{SHA256: put(rowWith("a", file.SHA256)), Rows: 1}
	env := map[string]string{"ITEM_A": "1", "ITEM_B": "2"}
	for name, c := range map[string]struct {
		spec job.Spec
		in   *record.Inputs
		want inputs.Task
	}{
		"no items":         {},
		"copied items":     {in: &record.Inputs{CopiedItems: true}, want: inputs.Task{Item: "plain"}},
		"its own table":    {spec: job.Spec{Table: table}, want: inputs.Task{Item: "x", Env: env, Files: []job.File{file}}},
		"a parent's table": {in: &record.Inputs{Table: table.SHA256}, want: inputs.Task{Item: "x", Env: env}},
		"the job's own env and files": {spec: job.Spec{Table: table, Env: map[string]string{"ITEM_B": ""}, Files: []job.File{file}},
			want: inputs.Task{Item: "x", Env: map[string]string{"ITEM_A": "1"}}},
	} {
		if got, err := finder.Task(&record.Version{Spec: c.spec}, c.in, 0); err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestAnUploadedTableIsNotTrusted(t *testing.T) {
	finder, put := newFinder(t)
	stored, absent := put("content"), strings.Repeat("a", 64)
	for content, want := range map[string]string{
		"":                             "table.rows is 1",
		"{}\n{}\n":                     "table.rows is 1",
		"a,b\n":                        "line 1: it is not a row in JSON",
		"{} {}":                        "line 1: more follows",
		`{"items": "x"}`:               "unknown field",
		`{"item": "\u0000"}`:           "holds a NUL",
		`{"env": {"PATH": "x"}}`:       "must start with ITEM_",
		rowWith("../a", stored):        "must stay inside the sandbox",
		rowWith("./stdout", stored):    "shortest form",
		rowWith("a", absent):           "upload it first",
		strings.Repeat(" ", (1<<20)+1): "over the limit of 1 MiB",
	} {
		if _, err := finder.CheckTable(t.Context(), &job.Spec{Table: &job.Table{SHA256: put(content), Rows: 1}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q gave %v, want %s", content, err, want)
		}
	}
}

func TestFilesOfTables(t *testing.T) {
	finder, put := newFinder(t)
	kept, other := put("kept"), put("other")
	has, err := finder.FilesOf([]string{put(rowWith("a", kept))})
	if err != nil || !has(kept) || has(other) {
		t.Errorf("the files are not told apart: %v", err)
	}
}
