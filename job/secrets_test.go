package job_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/mesos-scheduler/job"
)

func loadSecrets(t *testing.T, lines string) (map[string]string, error) {
	path := filepath.Join(t.TempDir(), "a.yaml")
	if err := os.WriteFile(path, []byte(lines), 0o600); err != nil {
		t.Fatal(err)
	}
	loaded, err := job.Load(path)
	if err != nil {
		return nil, err
	}
	return loaded.Jobs[0].Secrets, nil
}

func TestSecretsHaveSeveralSpellings(t *testing.T) {
	for text, want := range map[string]map[string]string{
		"[]":             nil,
		"A":              {"A": "A"},
		"[A, _b, A]":     {"A": "A", "_b": "_b"},
		"{A: a-1, B: 7}": {"A": "a-1", "B": "7"},
		"[A, {B: b.c}]":  {"A": "A", "B": "b.c"},
	} {
		if got, err := loadSecrets(t, "command: x\nsecrets: "+text); err != nil || !maps.Equal(got, want) {
			t.Errorf("%s: got %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestBadSecretsAreRefusedWithoutShowingAValue(t *testing.T) {
	for text, want := range map[string]string{
		"command: x\nsecrets: [api-key]":           "as in {API_KEY: api-key}",
		"command: x\nsecrets: [A=hunter2]":         "holds only names",
		"command: x\nsecrets: {A: hunter2!}":       "not hold its value",
		"command: x\nsecrets: [A, {A: b}]":         "two different secrets",
		"command: x\nsecrets: [TASK_ID]":           "cannot set TASK_ID",
		"command: x\nsecrets: [A]\nenv: {A: b}":    "keep one",
		"image: x\nsecrets: [A]":                   "needs a command",
		"executor: https://a.test/x\nsecrets: [A]": "executor cannot have secrets",
	} {
		if _, err := loadSecrets(t, text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
