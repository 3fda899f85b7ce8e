package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// smallCluster runs `scheduler cluster` until the test ends, and returns its address.
func smallCluster(t *testing.T, bin string, flags ...string) string {
	t.Helper()
	c, err := startCluster(bin, append([]string{"--cpus", "2.5", "--mem", "1GiB", "--allocation-interval", "50ms"}, flags...)...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := c.stop(); err != nil {
			t.Errorf("the cluster did not stop cleanly: %v", err)
		}
	})
	return c.address
}

func run(t *testing.T, program string, args ...string) (output string, status int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = t.TempDir() // for the results folder
	combined, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return string(combined), cmd.ProcessState.ExitCode()
}

// Other people's frameworks, unmodified, check the local cluster.
func TestPeersRunOnTheLocalCluster(t *testing.T) {
	bin := t.TempDir()
	if err := buildPrograms(t.Context(), bin); err != nil {
		t.Fatal(err)
	}

	for name, c := range map[string]struct {
		codec string
		flags []string
	}{
		"protobuf":  {codec: "protobuf"},
		"json":      {codec: "json"},
		"simulated": {codec: "protobuf", flags: []string{"--simulate", "--agents", "3"}},
	} {
		t.Run("example-scheduler/"+name, func(t *testing.T) {
			// It exits with status 1 even when it succeeds.
			output, _ := run(t, filepath.Join(bin, "example-scheduler"), "-url", "http://"+smallCluster(t, bin, c.flags...)+"/api/v1/scheduler",
				"-executor", filepath.Join(bin, "example-executor"), "-tasks", "5", "-codec", c.codec,
				"-server.address", "127.0.0.1", "-metrics.port", "0", "-maxRefuseSeconds", "100ms")
			if !strings.Contains(output, "mission accomplished") {
				t.Errorf("its tasks did not finish:\n%s", output)
			}
		})
	}

	t.Run("msh", func(t *testing.T) {
		master, proof := smallCluster(t, bin), filepath.Join(t.TempDir(), "it ran")
		if output, status := run(t, filepath.Join(bin, "msh"), "-master", master, "--", "touch", proof); status != 0 {
			t.Errorf("status %d:\n%s", status, output)
		}
		if _, err := os.Stat(proof); err != nil {
			t.Error(err)
		}
		if output, status := run(t, filepath.Join(bin, "msh"), "-master", master, "--", "false"); status != 3 {
			t.Errorf("status %d for a failed task, want 3:\n%s", status, output)
		}
	})
}
