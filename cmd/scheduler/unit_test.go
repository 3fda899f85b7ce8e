package main

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"example.com/mesos-scheduler/internal/testcluster"
	"example.com/mesos-scheduler/internal/testenv"
)

// unitSetting returns the words of a setting of the systemd unit.
func unitSetting(t *testing.T, key string) []string {
	unit, err := os.ReadFile("../../deploy/mesos-scheduler.service")
	match := regexp.MustCompile(`(?m)^` + key + `=(.*)$`).FindSubmatch(unit)
	if match == nil {
		t.Fatalf("the unit has no %s: %v", key, err)
	}
	return strings.Fields(string(match[1]))
}

// startUnit runs the unit's command with its environment, and waits until the log has a text.
func startUnit(t *testing.T, state, awaited string, flags ...string) *exec.Cmd {
	line := "ulimit -c " + unitSetting(t, "LimitCORE")[0] + "; exec scheduler " + strings.Join(unitSetting(t, "ExecStart")[1:], " ")
	cmd := exec.Command("sh", append([]string{"-c", line + ` --listen 127.0.0.1:0 "$@"`, "sh"}, flags...)...)
	cmd.Env = append(unitSetting(t, "Environment"), "PATH="+os.Getenv("PATH"), "STATE_DIRECTORY="+state, "XDG_STATE_HOME="+t.TempDir())
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	testenv.Eventually(t, awaited, func() bool {
		text, _ := os.ReadFile(log.Name())
		return strings.Contains(string(text), awaited)
	})
	return cmd
}

// wantRestart waits for the command's end, and judges it by the rules for Restart=on-failure in systemd.service(5).
func wantRestart(t *testing.T, after string, cmd *exec.Cmd, want bool) {
	t.Helper()
	_ = cmd.Wait()
	end := cmd.ProcessState.Sys().(syscall.WaitStatus)
	failed := end.ExitStatus() != 0 && !slices.Contains(unitSetting(t, "RestartPreventExitStatus"), strconv.Itoa(end.ExitStatus()))
	if end.Signaled() {
		failed = !slices.Contains([]syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGPIPE}, end.Signal())
	}
	if got := failed && unitSetting(t, "Restart")[0] == "on-failure"; got != want {
		t.Errorf("after %s (%v), restart is %t", after, cmd.ProcessState, got)
	}
}

func TestTheUnitRestartsAfterACrashButNotAfterATakeover(t *testing.T) {
	t.Parallel()
	master, state, copied := "--master="+testcluster.Local(t, testcluster.Plain()).Addr(), t.TempDir(), t.TempDir()
	crashing := startUnit(t, state, "subscribed", master)
	_ = crashing.Process.Signal(syscall.SIGQUIT) // Go ends on this as it does on a panic
	wantRestart(t, "a crash", crashing, true)

	if err := os.CopyFS(copied, os.DirFS(state)); err != nil {
		t.Fatal(err)
	}
	evicted := startUnit(t, state, "subscribed", master)
	address := freeAddress(t)
	startUnit(t, copied, "the server is held", master, "--listen="+address)
	if output, err := exec.Command("scheduler", "take-over", "--yes", "--server", address, "--token-file", filepath.Join(copied, "token")).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	wantRestart(t, "a takeover", evicted, false)
	wantRestart(t, "a bad setting", startUnit(t, t.TempDir(), "--retention", "--retention=soon"), false)

	// No resolver is asked for a name with an empty label.
	waiting := startUnit(t, t.TempDir(), "waiting for the network", "--master=no..name:5050")
	_ = waiting.Process.Signal(syscall.SIGTERM)
	wantRestart(t, "a stop", waiting, false)
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}
