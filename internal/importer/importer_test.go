package importer

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
)

var update = flag.Bool("update", false, "write the job files in testdata")

var today = time.Date(2026, 1, 15, 12, 0, 0, 0, time.UTC)

func convert(t *testing.T, input string) Result {
	t.Helper()
	result, err := Convert(strings.NewReader(input), today)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func differences(result Result) (texts []string) {
	for _, note := range result.Notes {
		if note.Differs {
			texts = append(texts, note.Text)
		}
	}
	return texts
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// eachSample runs a test for each definition in testdata.
func eachSample(t *testing.T, test func(t *testing.T, path, input string)) {
	paths, err := filepath.Glob("testdata/*.json")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no samples: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) { test(t, path, read(t, path)) })
	}
}

func TestSamples(t *testing.T) {
	eachSample(t, func(t *testing.T, path, input string) {
		result, wanted := convert(t, input), strings.TrimSuffix(path, ".json")+".yaml"
		if *update {
			if err := os.WriteFile(wanted, result.JobFile, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if string(result.JobFile) != read(t, wanted) {
			t.Errorf("this differs from %s:\n%s", wanted, result.JobFile)
		}
		if err := load(result.JobFile); err != nil {
			t.Errorf("the job file does not load: %v", err)
		}
		if found := differences(result); (len(found) > 0) != strings.Contains(path, "differs") {
			t.Errorf("differences: %q", found)
		}
	})
}

// Wherever a field is added to a definition that carries over whole, the result has to tell of it.
func TestNoFieldIsDroppedInSilence(t *testing.T) {
	eachSample(t, func(t *testing.T, path, input string) {
		if strings.Contains(path, "differs") {
			return
		}
		for at, char := range input {
			if char != '{' || input[at+1] == '}' {
				continue
			}
			result := convert(t, input[:at+1]+`"novelty": "1", `+input[at+1:])
			if !strings.Contains(string(result.JobFile), "novelty") {
				t.Errorf("a field added on line %d leaves no trace", strings.Count(input[:at], "\n")+1)
			}
		}
	})
}

func TestDefinitionsAsEditorsSaveThem(t *testing.T) {
	clean := read(t, "testdata/marathon-app.json")
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, input := range map[string]string{
		"byte-order mark":  "\ufeff" + clean,
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":           string(wide),
		"letter case":      strings.NewReplacer("healthChecks", "healthchecks", "MESOS_HTTP", "mesos_http", "UNIQUE", "unique").Replace(clean),
		"one app's answer": `{"app": ` + clean + `}`,
	} {
		if got := string(convert(t, input).JobFile); got != read(t, "testdata/marathon-app.yaml") {
			t.Errorf("%s gives:\n%s", name, got)
		}
	}
}

func TestBadInput(t *testing.T) {
	for input, want := range map[string]string{
		"":                           "no app and no job",
		`{"apps": []}`:               "no app and no job",
		"{\n\"id\": \"a\",\n}":       "line 2: this is not JSON",
		"{\n\"id\": \"a\"":           "this is not JSON",
		"name: web\ncommand: true\n": "line 1: this is not JSON",
		"\n\n{\"colour\": 1}":        "line 3: this is no Marathon app",
		strings.Repeat("[", 100):     "over the limit",
	} {
		if _, err := Convert(strings.NewReader(input), today); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", input, err, want)
		}
	}
}

func TestNames(t *testing.T) {
	long := "/" + strings.Repeat("department/", 8)
	ids := []string{"/a/b", "/a-b", "/2024", long + "one", long + "two"}
	var input string
	for _, id := range ids {
		input += fmt.Sprintf(`{"id": %q, "cmd": "true"}`, id)
	}
	result := convert(t, input)
	var names []string
	for line := range strings.Lines(string(result.JobFile)) {
		if name, found := strings.CutPrefix(line, "name: "); found && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) != len(ids) || names[0] != "a-b\n" || names[2] != "job-2024\n" || len(differences(result)) > 0 {
		t.Errorf("names %q, differences %q", names, differences(result))
	}
}

func TestTextCannotLeaveAComment(t *testing.T) {
	const breakOut = `x\ntimeout: 1s\rretries: 9\u0085priority: 9\u2028gpus: 9\u001b[2J`
	result := convert(t, `{"name": "`+breakOut+`", "description": "`+breakOut+`", "command": "true", "`+breakOut+`": 1}`)
	if file := string(result.JobFile); strings.ContainsAny(file, "\r\u0085\u2028\x1b") || strings.Contains(file, "\ntimeout") || load(result.JobFile) != nil {
		t.Errorf("got %q", file)
	}
}

func TestUpgradeStrategy(t *testing.T) {
	for _, c := range []struct {
		instances        int
		healthy, surplus float64
		want             string
	}{
		{1, 1, 1, "service: {instances: 1}"},
		{4, 1, 0, "service: {instances: 4}"}, // Marathon too adds one, where it could take no step otherwise
		{200, 1, 1, "max_extra: 200, max_down: 0"},
		{10, 0.7, 0.1, "max_extra: 1, max_down: 3"},
		{3, 0.5, 0, "max_extra: 0, max_down: 1"},
		{1, 0, 0, "max_extra: 0, max_down: 1"},
	} {
		result := convert(t, fmt.Sprintf(`{"id": "a", "cmd": "true", "instances": %d,
			"upgradeStrategy": {"minimumHealthCapacity": %v, "maximumOverCapacity": %v}}`, c.instances, c.healthy, c.surplus))
		if !strings.Contains(string(result.JobFile), c.want) || len(differences(result)) > 0 {
			t.Errorf("%+v gives:\n%s", c, result.JobFile)
		}
	}
}

func TestChronosIntervals(t *testing.T) {
	for _, c := range []struct{ interval, zone, want, differs string }{
		{"R/2020-03-04T05:06:00Z/PT1M", "", `'* * * * *'`, ""},
		{"R/2020-03-04T05:06:00Z/PT15M", "", "6-59/15 * * * *", ""},
		{"R/2020-03-04T05:06:00Z/PT60M", "", "6 * * * *", ""},
		{"R/2020-03-04T05:06:00Z/PT12H", "", "6 5-23/12 * * *", ""},
		{"R/2020-03-04T05:06:00.000Z/PT24H", "", "6 5 * * *", ""},
		{"R/2020-03-04T05:06:00+02:00/P1D", "", "6 3 * * *", ""},
		{"R/2020-03-04T05:06:00Z/P1D", "PST", "{cron: 6 5 * * *, zone: America/Los_Angeles}", ""},
		{"R/2020-03-04T05:06:00Z/P1D", "GMT+08:00", "zone: Etc/GMT-8", ""},
		{"R/2020-03-04T05:06:00Z/P1W", "", "6 5 * * wed", ""},
		{"R/2020-03-04T05:06:00Z/P3M", "", "6 5 4 3-12/3 *", ""},
		{"R/2020-03-04T05:06:00Z/P1Y", "", "6 5 4 3 *", ""},
		{"R/2020-03-04T05:06:00Z/PT90S", "", "@every 1m30s", ""},
		{"R//PT1H", "", "@every 1h", ""},
		{"R5/2020-03-04T05:06:00Z/P1D", "", "6 5 * * *", "5 more times"},
		{"R/2030-03-04T05:06:00Z/P1D", "", "6 5 * * *", "does not wait for its start"},
		{"R/2020-03-31T05:06:00Z/P1M", "", "6 5 31 * *", "no day 31"},
		{"R/2020-03-04T05:06:00Z/P5M", "", "@every 3650h", "every 5 months"},
		{"R/2020-03-04T05:06:00Z/P1D", "Atlantis", "6 5 * * *", "zone \"Atlantis\" is not known"},
		{"nightly", "", "schedule: NIGHTLY", "cannot be read"},
	} {
		result := convert(t, fmt.Sprintf(`{"name": "a", "command": "true", "schedule": %q, "scheduleTimeZone": %q}`, c.interval, c.zone))
		found := strings.Join(differences(result), "\n")
		if !strings.Contains(string(result.JobFile), c.want) || !strings.Contains(found, c.differs) || (c.differs == "") != (found == "") {
			t.Errorf("%+v gives:\n%s", c, result.JobFile)
		}
	}
}

func TestWhatSaysNothingIsNoDifference(t *testing.T) {
	result := convert(t, `{"id": "a", "run": {"cmd": "true", "placement": {"constraints": []}, "novelty": {"on": false, "with": [null, ""]}}}`)
	if found := differences(result); len(found) > 0 {
		t.Errorf("differences: %q", found)
	}
}
