package job

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	encoding "golang.org/x/text/encoding/unicode"
)

const (
	second = Duration(time.Second)
	minute = Duration(time.Minute)
)

func write(t testing.TB, path, content string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		t.Fatal(err)
	}
	return path
}

// loadText loads content as work.yaml, in a current folder that holds a few inputs.
func loadText(t *testing.T, content string) (*Document, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{
		"a.txt": "a\nb\n", "sub/a.txt": "", "stdout": "", "empty.txt": "\r\n\n", "padded.txt": "a \n", "latin1.txt": "a\n\ncaf\xe9\n",
	} {
		write(t, name, content)
	}
	return Load(write(t, "work.yaml", content))
}

func mustLoad(t *testing.T, content string) *Document {
	t.Helper()
	d, err := loadText(t, content)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		gotJSON, _ := json.Marshal(got)
		wantJSON, _ := json.Marshal(want)
		t.Errorf("got  %+v\nwant %+v\nas JSON:\ngot  %s\nwant %s", got, want, gotJSON, wantJSON)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}

// fullSet is what testdata/full/job.yaml says, with its inputs in dir.
func fullSet(dir string) Set {
	script := File{Source: filepath.Join(dir, "resize.sh"), Path: "resize.sh"}
	executor := script
	executor.Executable = true
	return Set{
		Jobs: []Spec{{
			Name: "thumbnails", Command: Command{Shell: `./resize.sh "$TASK_ITEM"`},
			Each:      []string{"a.png", "b c.png", "café.png"},
			Resources: Resources{CPUs: 0.5, MemMiB: 256, DiskMiB: 1024, GPUs: 1},
			Files: []File{
				script,
				{Source: filepath.Join(dir, "assets"), Path: "assets", Folder: true},
				{URL: "https://example.com/v1/model.tar.gz?sig=a/b", Path: "model.tar.gz", Extract: true},
				{URL: "https://example.com/tool-1.2", Path: "bin/tool", Executable: true},
			},
			Outputs: []string{"*.png", "small"}, Env: map[string]string{"QUALITY": "80"}, Ports: []string{"http"},
			Retries: 2, Timeout: 10 * minute, MaxFailures: 20, OnLost: OnLostFail, MaxRunning: 50, Priority: -1,
			After: []string{"llama"}, KillGrace: 30 * second,
			Constraints: []Constraint{{"rack", Equal, []string{"a"}}, {"hostname", NotEqual, []string{"n7"}}, {"hostname", Unique, nil}},
			Image:       "python:3.13", Volumes: []Volume{{Host: "/data", Container: "/mnt", ReadOnly: true}},
		}, {
			Name: "example", Executor: &executor, Count: 5, Resources: Resources{CPUs: 1, MemMiB: 128}, OnLost: OnLostRetry,
		}, {
			Name: "llama", Command: Command{Argv: []string{"./server", "--workers", "4"}}, Ports: []string{"http", "admin"},
			Resources: Resources{CPUs: 1, MemMiB: 128}, OnLost: OnLostRetry,
			Service: &Service{
				Instances: 3, Drain: 45 * second, RolloutTimeout: 20 * minute,
				Health:  &Health{Port: "http", Path: "/health", Interval: second, Timeout: 3 * second, Grace: minute, Failures: 5},
				Metrics: &Metrics{Port: "admin", Path: "/stats", Interval: 6 * second},
				Models:  &Models{Port: "http", Names: []string{"llama-v1"}},
			},
		}},
		Routes: []Route{{Model: "chat", Targets: map[string]int{"llama-v1": 90, "llama-v2": 10}}},
	}
}

func TestLoadReadsEveryKey(t *testing.T) {
	d, err := Load("testdata/full/job.yaml")
	if err != nil {
		t.Fatal(err)
	}
	dir, _ := filepath.Abs("testdata/full")
	equal(t, d.Set, fullSet(dir))
	equal(t, d.Warnings, nil)
	equal(t, d.SelfContained(), nil)
}

func TestScalarsStayAsTyped(t *testing.T) {
	spec := mustLoad(t, `
command: true
env: {V: 1.10, Z: 007, ON: yes, N: null, E: , H: 0x1F, T: 12:30}
each: [1e3, no, 2026-01-02, ~, "", '$(rm x); "a b"', "! x"]
`).Jobs[0]
	equal(t, spec.Command, Command{Shell: "true"})
	equal(t, spec.Env, map[string]string{"V": "1.10", "Z": "007", "ON": "yes", "N": "null", "E": "", "H": "0x1F", "T": "12:30"})
	equal(t, spec.Each, []string{"1e3", "no", "2026-01-02", "~", "", `$(rm x); "a b"`, "! x"})
}

func utf16(t *testing.T, order encoding.Endianness, text string) string {
	t.Helper()
	encoded, err := encoding.UTF16(order, encoding.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestSpellingsOfOneJob(t *testing.T) {
	const clean = "command: echo /é😀\ncount: 10\nfiles: [a.txt]\nresources:\n  mem: 1536\n"
	want := mustLoad(t, clean).Jobs[0].Digest()
	for name, content := range map[string]string{
		"byte-order mark": "\ufeff" + clean,
		"UTF-16LE":        utf16(t, encoding.LittleEndian, clean),
		"UTF-16BE":        utf16(t, encoding.BigEndian, clean),
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n\r\n"),
		"no last newline": strings.TrimSpace(clean),
		"empty documents": "---\n# nothing\n---\n" + clean + "---\n",
		"other words":     "command: echo /é😀\ncount: '010'\nfiles: ./a.txt\nenv:\non_lost: Retry\nresources: {mem: 1.5g, cpus: 1.0}",
		"merges":          "<<: [{count: 10, command: lost}, {count: 3, files: a.txt}]\ncommand: echo /é😀\nresources: {<<: {mem: 1536}}",
		"JSON":            "[{\n\t" + `"command":"echo \/\u00e9\ud83d\ude00","count":1e1,"files":["a.txt"],"resources":{"mem":1536}}]`,
	} {
		t.Run(name, func(t *testing.T) {
			d := mustLoad(t, content)
			equal(t, len(d.Jobs), 1)
			equal(t, d.Jobs[0].Digest(), want)
		})
	}
}

func TestAnchorsReachLaterDocuments(t *testing.T) {
	d := mustLoad(t, "&base\nname: a\ncommand: x\nretries: 2\n---\n<<: *base\nname: b\n")
	want := d.Jobs[0]
	want.Name = "b"
	equal(t, d.Jobs[1], want)
}

func TestServiceDefaults(t *testing.T) {
	for content, want := range map[string]Service{
		"":                          {Instances: 1, Drain: 2 * second, RolloutTimeout: 5 * minute},
		"{instances: 0, drain: 0s}": {Drain: millisecond, RolloutTimeout: 5 * minute},
		"{health: {}, metrics: {}, models: {names: m}}": {
			Instances: 1, Drain: 30 * second, RolloutTimeout: 15 * minute,
			Health:  &Health{Port: "http", Interval: 2 * second, Timeout: 5 * second, Grace: 10 * minute, Failures: 3},
			Metrics: &Metrics{Port: "http", Path: "/metrics"},
			Models:  &Models{Port: "http", Names: []string{"m"}},
		},
	} {
		equal(t, *mustLoad(t, "command: x\nports: [http]\nservice: "+content).Jobs[0].Service, want)
	}
}

func TestNoItemsIsAJobOfNoTasks(t *testing.T) {
	for _, line := range []string{"each: []", "each:", "each_line: empty.txt", "count: 0"} {
		d := mustLoad(t, "command: x\n"+line)
		key, _, _ := strings.Cut(line, ":")
		equal(t, d.Jobs[0].Tasks(), 0)
		equal(t, d.Warnings, []string{`work.yaml:2: job "work" has no tasks, since ` + key + " gives none"})
	}
}

func TestPaddedItemGivesAWarning(t *testing.T) {
	d := mustLoad(t, "command: x\neach_line: padded.txt")
	equal(t, d.Jobs[0].Each, []string{"a "})
	equal(t, d.Warnings, []string{`work.yaml:2: item "a " starts or ends with white space, which its task gets too`})
}

func TestDefaultName(t *testing.T) {
	for path, want := range map[string]string{
		"/x/resize.v2.yaml": "resize.v2", "/x/word count/job.yml": "word-count", "/x/y/JOB.json": "y", "/job.yaml": "job",
		"/x/2026.yaml": "job-2026", "/x/任务.yaml": "job", "/x/_my job (1).yaml": "my-job-1",
		"/" + strings.Repeat("n", 99): strings.Repeat("n", 63),
	} {
		equal(t, defaultName(path), want)
		equal(t, checkName(want), nil)
	}
}

func TestBadJobFiles(t *testing.T) {
	bomb := "each: [&a0 [x, x]"
	for i := range 25 {
		bomb += fmt.Sprintf(", &a%d [*a%d, *a%d]", i+1, i, i)
	}
	// Each text follows the line "command: x", unless it starts with "^".
	for _, c := range []struct{ text, want string }{
		{"^", "1: the file is empty"},
		{"^# a comment\n---\n", "1: the file is empty"},
		{"^command:echo", "1: a job must be a mapping"},
		{"^name: a", "1: a job needs a command"},
		{"^\ncommand:", "2: command has no value"},
		{"^command: ! grep a b", "1: command starts with !"},
		{"^command: echo a: b", `1: not valid YAML: mapping values are not allowed in this context; check the indentation, and put quotes`},
		{"^command: [a, [b]]", "1: command needs plain text"},
		{"^name:\u00a0a\ncommand: x", "2: not valid YAML: mapping values are not allowed in this context; replace the no-break space"},
		{"^```yaml\ncommand: x\n```", "1: not valid YAML: found character that cannot start any token; remove the ```"},
		{"^// note\ncommand: x", "2: not valid YAML: mapping values are not allowed in this context; a comment starts with #"},
		{"retrys: 1", `2: unknown key "retrys"; did you mean "retries"?`},
		{"Each-Line: a.txt", `2: unknown key "Each-Line"; did you mean "each_line"?`},
		{"resources:\n  memory: 1g", `3: unknown key "memory"; did you mean "mem"?`},
		{"resources: {cpus:1}", `2: unknown key "cpus:1"; put a space`},
		{"resources: {zzz: 1}", `2: unknown key "zzz"; the keys here are cpus, disk, gpus, max_mem, mem`},
		{"cpus: 1", `2: unknown key "cpus"; it belongs under resources`},
		{"command: y", `2: duplicate key "command", first on line 1`},
		{"env:\n  A: 1\n  A: 2", `4: duplicate key "A"`},
		{"---\ncommand: y", `3: duplicate job name "work"`},
		{"name: 12", `2: name "12" needs a letter`},
		{"name: a/b", `2: name "a/b" must start with`},
		{"count: 1\neach: [a]", "3: each cannot go with count"},
		{"each: a.txt", "2: each must be a list"},
		{"each:\n- a\n- \"b\\0\"", "4: the item of task 1 holds a NUL"},
		{"each: [" + strings.Repeat("x", maxItemBytes+1) + "]", "2: the item of task 0 is over the limit of 64 KiB"},
		{"each_line: none.txt", "2: each_line: none.txt: no such file"},
		{"each_line: latin1.txt", "2: each_line: latin1.txt:3: the item is not valid UTF-8"},
		{"count: 10_000_001", "2: count is over the limit"},
		{"count: 6e6\n---\nname: b\ncommand: x\ncount: 6e6", "6: the jobs are over the limit"},
		{"count: -1", "2: count cannot be negative"},
		{"count: 1,000", `2: count: "1,000" is not a whole number`},
		{"files:\n- a.txt\n- b.txt", `4: input "b.txt" does not exist`},
		{"files: ['*.txt']", `2: input "*.txt" does not exist; patterns`},
		{"files: [stdout]", `2: input "stdout" would land on stdout`},
		{"files:\n- a.txt\n- {path: sub/a.txt, as: a.txt}", `4: two inputs land on "a.txt"`},
		{"files: [{path: a.txt, extract: true}]", `2: input "a.txt" cannot be extracted`},
		{"files: [{path: sub, extract: true}]", `2: input "sub" is a folder`},
		{"files: ['file:///etc/hosts']", "2: an agent does not fetch"},
		{"files: ['http://h/dir/']", "2: an input has no name"},
		{"executor: sub", "2: executor must be a program"},
		{"executor: a.txt\noutputs: a", "3: outputs cannot go with executor"},
		{"executor: a.txt\ntimeout: 1s", "3: timeout cannot go with executor"},
		{"\noutputs: [*.png]", "3: not valid YAML"},
		{"\noutputs: [*png]", "3: not valid YAML: unknown anchor 'png' referenced; put quotes"},
		{"outputs: ['../x']", `2: output "../x" must stay inside`},
		{"outputs: ['[a']", `2: output "[a" is not a valid pattern`},
		{"resources:\n  cpus: 0", "3: resources.cpus must be above zero"},
		{"resources:\n  cpus: -1", "3: resources.cpus must be from 0.001"},
		{"resources: {cpus: 0.0001}", "2: resources.cpus must be from 0.001"},
		{"resources: {cpus: .inf}", `2: resources.cpus: ".inf" is not a finite number`},
		{"resources: {cpus: NaN}", `2: resources.cpus: "NaN" is not a finite number`},
		{"resources: {gpus: 0.5}", `2: resources.gpus: "0.5" is not a whole number`},
		{"resources: {mem: 1 gig}", `2: resources.mem: "1 gig" has an unknown unit`},
		{"resources:\n\tcpus: 1", "3: not valid YAML: found character that cannot start any token; indent with spaces"},
		{"timeout: 30", `2: timeout: "30" has no unit`},
		{"retries: 101", "2: retries must be from 0 to 100"},
		{"on_lost: ignore", "2: on_lost must be retry or fail"},
		{"env:\n  A: 1\n  TASK_INDEX: 1", "4: env cannot set TASK_INDEX"},
		{"env: [A=1]", "2: env must be a mapping"},
		{"env: {A: !secret b}", "2: env.A starts with !"},
		{"env: {A: " + strings.Repeat("x", maxLaunchBytes) + "}", "2: command, env and the longest item are over the limit"},
		{"ports: [8080]", "2: ports takes names"},
		{"constraints:\n- rack == a\n- rack = b", `4: constraints: constraint "rack = b"`},
		{"volumes: [/a:/b]", "2: volumes need an image"},
		{"image: i\nvolumes: [/a]", `3: volumes: "/a" is not of the form`},
		{"after: [work]", "2: after makes a cycle, so no job in it could start: work after work"},
		{"after: b\n---\nname: b\ncommand: x\nafter: c\n---\nname: c\ncommand: x\nafter: b", "10: after makes a cycle, so no job in it could start: b after c after b"},
		{"service:\ncount: 1", "3: a service cannot have count"},
		{"service:\neach_line: a.txt", "3: a service cannot have each_line"},
		{"service: {instances: 1001}", "2: service.instances must be from 0 to 1000"},
		{"ports: [http]\nservice:\n  health:\n    port: htp", `5: service.health.port is "htp", which is not declared in ports; did you mean "http"?`},
		{"service:\n  metrics: {}", "3: service.metrics.port is missing"},
		{"---\nmodel: m\ntargets:\n  a: 1\n  b.1: -1", `6: the weight of "b.1" must be from 0`},
		{"---\nmodel: m\ntargets: {a: 0}", "4: targets needs at least one model"},
		{"# caf\xe9", "2: the line is not valid UTF-8"},
		{"# \x1b[0m", "2: the line holds a control character"},
		{bomb + "]", "1: YAML aliases expand the file past the limit"},
		{"each: &a [*a]", "1: YAML aliases or nesting go past the limit"},
		{"#" + strings.Repeat("x", maxJobFileBytes), "1: the job file is over the limit of 16 MiB"},
	} {
		t.Run(c.want, func(t *testing.T) {
			content, whole := strings.CutPrefix(c.text, "^")
			if !whole {
				content = "command: x\n" + content
			}
			_, err := loadText(t, content)
			wantError(t, err, "work.yaml:"+c.want)
		})
	}
}

func TestMissingJobFile(t *testing.T) {
	if _, err := Load(filepath.Join(t.TempDir(), "none.yaml")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v, want fs.ErrNotExist", err)
	}
}

func TestErrorfNamesTheNearestLine(t *testing.T) {
	d := mustLoad(t, "command: x\n---\nname: b\ncommand: x\nresources:\n  mem: 1g\n")
	for key, line := range map[string]int{"resources.mem": 6, "resources.cpus": 5, "image": 3, "": 3} {
		equal(t, d.Errorf("b", key, "needs %d", 7).Error(), fmt.Sprintf("work.yaml:%d: needs 7", line))
	}
	equal(t, (&Document{Set: d.Set}).Errorf("b", "image", "no file").Error(), "no file")
}

func TestSelfContained(t *testing.T) {
	d := mustLoad(t, "command: x\nafter:\n- download\n- downlod\n---\nname: download\ncommand: x\n")
	wantError(t, d.SelfContained(), `work.yaml:4: after names "downlod", which is not a job in this file; did you mean "download"?`)
}

func TestReadItems(t *testing.T) {
	path := filepath.Join(t.TempDir(), "list")
	longest := strings.Repeat("x", maxItemBytes)
	want := []string{"a", " é # b", longest}
	clean := strings.Join(want, "\n")
	for _, content := range []string{
		clean, "\ufeff" + clean + "\n", "\n \t\n" + clean + "\n\n", utf16(t, encoding.LittleEndian, clean), utf16(t, encoding.BigEndian, clean),
		strings.Join(want, "\r\n") + "\r\n", strings.Join(want, "\r") + "\r", strings.Join(want, "\n\ufeff"),
	} {
		got, err := ReadItems(write(t, path, content))
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%.20q: got %.20q, %v", content, got, err)
		}
	}
	for content, want := range map[string]string{
		"a\r\n\r\nb\x00":                   "list:3: the item holds a NUL",
		"a\n" + longest + "x":              "list:2: the item is over the limit",
		"a\n" + strings.Repeat(longest, 3): "list:2: the item is over the limit",
	} {
		_, err := ReadItems(write(t, path, content))
		wantError(t, err, want)
	}
}

func TestParseFile(t *testing.T) {
	top := t.TempDir()
	dir := filepath.Join(top, "job")
	inside, outside := write(t, filepath.Join(dir, "sub", "a #1?.txt"), ""), write(t, filepath.Join(top, "lib", "b.txt"), "")
	for text, want := range map[string]File{
		"./sub/a #1?.txt":              {Source: inside, Path: "sub/a #1?.txt"},
		inside:                         {Source: inside, Path: "a #1?.txt"},
		"../lib/b.txt":                 {Source: outside, Path: "b.txt"},
		"../lib/":                      {Source: filepath.Dir(outside), Path: "lib", Folder: true},
		".":                            {Source: dir, Path: ".", Folder: true},
		"HTTPS://h/x/a%20b.tgz?s=1/2#": {URL: "https://h/x/a%20b.tgz?s=1/2#", Path: "a b.tgz"},
		"hdfs:///data/part-0":          {URL: "hdfs:///data/part-0", Path: "part-0"},
	} {
		got, err := ParseFile(dir, text)
		equal(t, err, nil)
		equal(t, got, want)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add("command: x\neach: &a [a, b]\nports: *a\nenv: {<<: {A: 1}}\nconstraints: a in b")
	f.Add("[{command: [x], ports: p, service: {health: {path: /}}}, {model: m, targets: {a: 1}}]")
	path := filepath.Join(f.TempDir(), "work.yaml")
	f.Fuzz(func(t *testing.T, content string) {
		if strings.Contains(content, "each_line") || strings.Contains(content, "files") || strings.Contains(content, "executor") {
			t.Skip("these keys read the disk")
		}
		d, err := Load(write(t, path, content))
		if err != nil {
			wantError(t, err, path+":")
			return
		}
		equal(t, roundTrip(t, d.Set), d.Set)
	})
}
