package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheExampleExecutorRunsOurTasks(t *testing.T) {
	bin := t.TempDir()
	if err := buildPrograms(t.Context(), bin); err != nil {
		t.Fatal(err)
	}
	master := os.Getenv("SCHEDULER_TEST_MASTER")
	if master == "" {
		master = smallCluster(t, bin, "--agents", "2")
	}
	jobFile := filepath.Join(bin, "example.yaml")
	if err := os.WriteFile(jobFile, []byte("executor: ./example-executor\ncount: 20\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	output, status := run(t, filepath.Join(bin, "scheduler"), "run", "--master", master, "--state", t.TempDir(), jobFile)
	if status != 0 || !strings.Contains(output, "example: 20 tasks succeeded") || strings.Contains(output, "runs again") {
		t.Errorf("status %d:\n%s", status, output)
	}
}
