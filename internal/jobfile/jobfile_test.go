package jobfile_test

import (
	"encoding"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.com/mesos-scheduler/internal/jobfile"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func everyKey(t *testing.T) []job.Spec {
	document, err := job.Load("testdata/every-key.yaml")
	check(t, err)
	return document.Jobs
}

func load(t *testing.T, content string) job.Spec {
	t.Helper()
	path := filepath.Join(t.TempDir(), "job.yaml")
	check(t, os.WriteFile(path, []byte(content), 0o600))
	document, err := job.Load(path)
	if err != nil {
		t.Fatalf("%v\n%s", err, content)
	}
	return document.Jobs[0]
}

func write(t *testing.T, spec job.Spec) string {
	content, err := jobfile.Write(&status.Spec{Spec: spec})
	check(t, err)
	return string(content)
}

// noteFields records, for each stored field that a type leads to, whether it has had a value.
func noteFields(v reflect.Value, given map[string]bool) {
	switch _, isText := reflect.TypeAssert[encoding.TextMarshaler](v); {
	case isText:
	case v.Kind() == reflect.Pointer && !v.IsNil():
		noteFields(v.Elem(), given)
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Map:
		for _, entry := range v.Seq2() {
			noteFields(entry, given)
		}
	case v.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			if name := v.Type().Name() + "." + field.Name; field.Tag.Get("json") != "-" {
				given[name] = given[name] || !value.IsZero()
				noteFields(value, given)
			}
		}
	}
}

func TestTheSampleHasEveryField(t *testing.T) {
	given := map[string]bool{}
	noteFields(reflect.ValueOf(everyKey(t)), given)
	given["Spec.Workers"] = true // which no job file can set yet
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !given[name] {
			t.Errorf("no job in testdata/every-key.yaml sets %s; add it, and if a job file spells it unlike its JSON, say how in spell.go", name)
		}
	}
}

func TestWhatIsShownLoadsAsTheSameSpec(t *testing.T) {
	for i, spec := range everyKey(t) {
		shown := write(t, jobfile.Hide(spec))
		if strings.Contains(shown, "hunter2") {
			t.Errorf("a secret is shown:\n%s", shown)
		}
		again, err := jobfile.Reveal(load(t, shown), &spec)
		check(t, err)
		if !reflect.DeepEqual(again, everyKey(t)[i]) {
			t.Errorf("got %+v\nwant %+v\nfrom\n%s", again, spec, shown)
		}
		if _, err := jobfile.Reveal(load(t, shown), nil); (err != nil) != strings.Contains(shown, "<hidden>") {
			t.Errorf("with nothing to take hidden values from, the error is %v for\n%s", err, shown)
		}
	}
}

func TestAnyTextComesBack(t *testing.T) {
	pieces := []string{" ", "\n", "\n", "\r", "\t", "a", "é", "😀", "\x1b", "\u0085", "\u00a0", "\u2028", "\u202e", "\ufeff", "#", ": ", "- ", "---", "!", "&", "*",
		"'", `"`, `\`, `\/`, "[", "{", ",", "|", ">", "~", "null", "<<", "1e3", "%", "@", "`", "?"}
	random := rand.New(rand.NewPCG(1, 2))
	text := func() (text string) {
		for range random.IntN(6) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	spec := load(t, "command: x")
	for range 150 {
		spec.Command, spec.Labels, spec.Each = job.Command{Argv: []string{"x", text()}}, map[string]string{"a": text()}, []string{text(), text()}
		if again := load(t, write(t, spec)); !reflect.DeepEqual(again, spec) {
			t.Fatalf("got %q %q %q\nwant %q %q %q", again.Command, again.Labels, again.Each, spec.Command, spec.Labels, spec.Each)
		}
	}
}

func TestDiff(t *testing.T) {
	const a, b = "https://example.com/a", "https://example.com/b"
	for _, c := range []struct{ from, to, want string }{
		{"resources: {mem: 1024}", "resources: {mem: 1g, cpus: 1}", ""},
		{"", "resources: {mem: 2g}", "resources.mem: 128MiB -> 2GiB"},
		{"env: {A: x, B: x, D: x}", "env: {A: y, C: y, D: x}", "env.A: changed; env.B: removed <hidden>; env.C: added <hidden>"},
		{"labels: {a: }", "", `labels.a: removed ""`},
		{"ports: [a]", "ports: [a, {name: b, host: 80}]", "ports: [a] -> [a, {name: b, host: 80}]"},
		{`each: ["a, b"]`, "each: [a, b]", `each: ["a, b"] -> [a, b]`},
		{"files: " + a + "?sig=1", "files: " + a + "?sig=2", "files.a: changed"},
		{"files: [" + a + ", " + b + "]", "files: [" + b + ", " + a + "]", "files: in another order"},
		{"service: {}", "service: {max_down: 0}", "service.max_down: added 0"},
	} {
		var got []string
		for _, change := range jobfile.Diff(load(t, "name: n\ncommand: x\n"+c.from), load(t, "name: n\ncommand: x\n"+c.to)) {
			got = append(got, change.String())
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("from %q to %q: got %q, want %q", c.from, c.to, got, c.want)
		}
	}
}
