// Package bench_test runs other people's frameworks, unmodified, against the
// local cluster. It is a module of its own because they need an old Prometheus client.
package bench_test

import (
	"bufio"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const peers = "github.com/mesos/mesos-go/api/v1/cmd/"

func build(t *testing.T, module, into string, packages ...string) {
	t.Helper()
	cmd := exec.Command("go", append([]string{"build", "-o", into + "/"}, packages...)...)
	cmd.Dir = module
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

// startCluster runs `scheduler cluster` until the test ends, and returns its address.
func startCluster(t *testing.T, bin string, flags ...string) string {
	t.Helper()
	cmd := exec.Command(filepath.Join(bin, "scheduler"),
		append([]string{"cluster", "--listen", "127.0.0.1:0", "--cpus", "2.5", "--mem", "1GiB", "--allocation-interval", "50ms"}, flags...)...)
	cmd.Stderr = t.Output()
	stdout, err := cmd.StdoutPipe()
	if err := errors.Join(err, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := errors.Join(cmd.Process.Signal(os.Interrupt), cmd.Wait()); err != nil {
			t.Errorf("the cluster did not stop cleanly: %v", err)
		}
	})
	line, err := bufio.NewReader(stdout).ReadString('\n')
	address, ok := strings.CutPrefix(strings.TrimSpace(line), "listening on ")
	if !ok {
		t.Fatalf("the cluster printed %q: %v", line, err)
	}
	return address
}

func run(t *testing.T, program string, args ...string) (output string, status int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	combined, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return string(combined), cmd.ProcessState.ExitCode()
}

func TestPeersRunOnTheLocalCluster(t *testing.T) {
	bin := t.TempDir()
	build(t, "..", bin, "./cmd/scheduler")
	build(t, ".", bin, peers+"example-scheduler", peers+"example-executor", peers+"msh")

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
			output, _ := run(t, filepath.Join(bin, "example-scheduler"), "-url", "http://"+startCluster(t, bin, c.flags...)+"/api/v1/scheduler",
				"-executor", filepath.Join(bin, "example-executor"), "-tasks", "5", "-codec", c.codec,
				"-server.address", "127.0.0.1", "-metrics.port", "0", "-maxRefuseSeconds", "100ms")
			if !strings.Contains(output, "mission accomplished") {
				t.Errorf("its tasks did not finish:\n%s", output)
			}
		})
	}

	t.Run("msh", func(t *testing.T) {
		master, proof := startCluster(t, bin), filepath.Join(t.TempDir(), "it ran")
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
