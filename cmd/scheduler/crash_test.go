package main

import (
	"bytes"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"example.com/mesos-scheduler/internal/testcluster"
	"example.com/mesos-scheduler/internal/testenv"
)

// masterProcess returns a master in a process of its own. TestMain has put `scheduler` on the PATH.
func masterProcess(t *testing.T) string {
	if address := testcluster.Outside(); address != "" {
		return address
	}
	addressFile := filepath.Join(t.TempDir(), "address")
	cluster := exec.Command("scheduler", "cluster", "--listen=127.0.0.1:0", "--agents=2", "--cpus=1", "--address-file", addressFile)
	if err := cluster.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cluster.Process.Signal(os.Interrupt)
		_ = cluster.Wait()
	})
	var address []byte
	testenv.Eventually(t, "the cluster's address", func() bool {
		address, _ = os.ReadFile(addressFile)
		return bytes.HasSuffix(address, []byte("\n"))
	})
	return strings.TrimSpace(string(address))
}

func TestTenKillsLoseNoTaskAndRepeatNone(t *testing.T) {
	t.Parallel()
	const tasks, kills = 500, 10
	dir := t.TempDir()
	ledger := filepath.Join(dir, "ledger")
	args := []string{"run", "--master", masterProcess(t), "--state", filepath.Join(dir, "state"), "--into", filepath.Join(dir, "results"), "--count", strconv.Itoa(tasks),
		"--cpus=0.2", "--mem=32", "--max-running=10", "--env", "LEDGER=" + ledger, "--", `echo $TASK_INDEX >> "$LEDGER"`}
	lines := func() []string {
		content, _ := os.ReadFile(ledger)
		return strings.Fields(string(content))
	}

	random := rand.New(rand.NewPCG(1, 1))
	for range kills {
		run := exec.Command("scheduler", args...)
		target := len(lines()) + 1 + random.IntN(20)
		if err := run.Start(); err != nil {
			t.Fatal(err)
		}
		testenv.Eventually(t, "more tasks to run", func() bool { return len(lines()) >= min(target, tasks) })
		if err := run.Process.Kill(); err != nil {
			t.Fatal(err)
		}
		if _ = run.Wait(); run.ProcessState.Exited() {
			t.Fatalf("the run ended by itself: %v", run.ProcessState)
		}
	}
	output, err := exec.Command("scheduler", args...).CombinedOutput()
	if err != nil || !bytes.Contains(output, []byte("going on with an earlier run")) {
		t.Fatalf("the last run: %v\n%s", err, output)
	}

	seen := map[string]int{}
	for _, line := range lines() {
		seen[line]++
	}
	for index := range tasks {
		if times := seen[strconv.Itoa(index)]; times != 1 {
			t.Errorf("task %d ran %d times", index, times)
		}
	}
}
