package process_test

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"example.com/mesos-scheduler/internal/localcluster/process"
	"example.com/mesos-scheduler/internal/testenv"
)

const hostVariable = "PROCESS_TEST_HOST"

func TestMain(m *testing.M) {
	if os.Getenv(hostVariable) != "" {
		host()
	}
	os.Exit(m.Run())
}

// host starts commands, all of which hold its standard output, until it is killed.
func host() {
	reaper, err := process.NewReaper()
	for i := 0; err == nil && i < 500; i++ {
		_, err = reaper.Start(sleeper(os.Stdout))
	}
	time.Sleep(time.Minute)
	os.Exit(1)
}

func sleeper(out *os.File) process.Command {
	return process.Command{
		Shell: true, Value: "trap '' TERM HUP; sleep 100 & echo started; wait",
		Env: map[string]string{"PATH": os.Getenv("PATH")}, Stdout: out, Stderr: out,
	}
}

func pipe(t *testing.T) (read *bufio.Reader, write *os.File) {
	r, write, err := os.Pipe()
	if err == nil {
		err = r.SetReadDeadline(time.Now().Add(time.Minute))
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	return bufio.NewReader(r), write
}

// awaitEnd returns when no process holds the other end of the pipe.
func awaitEnd(t *testing.T, output io.Reader) {
	t.Helper()
	if _, err := io.Copy(io.Discard, output); err != nil {
		t.Fatalf("a process is still running: %v", err)
	}
}

func TestNothingOutlivesAHostThatIsKilledWhileStartingCommands(t *testing.T) {
	for started := 1; started <= 10; started++ {
		output, write := pipe(t)
		cmd := exec.Command(os.Args[0])
		cmd.Env, cmd.Stdout = append(os.Environ(), hostVariable+"=1"), write
		if err := errors.Join(cmd.Start(), write.Close()); err != nil {
			t.Fatal(err)
		}
		for range started {
			if _, err := output.ReadString('\n'); err != nil {
				t.Error(err)
			}
		}
		_, _ = cmd.Process.Kill(), cmd.Wait()
		awaitEnd(t, output)
	}
}

func TestReleaseKillsWhatACommandLeftBehind(t *testing.T) {
	reaper, err := process.NewReaper()
	if err != nil {
		t.Fatal(err)
	}
	defer reaper.Close()
	output, write := pipe(t)
	command := sleeper(write)
	command.Value = "sleep 100 & exit 3"
	group, err := reaper.Start(command)
	if err := errors.Join(err, write.Close()); err != nil {
		t.Fatal(err)
	}
	if status, err := group.Wait(); err != nil || status.ExitStatus() != 3 {
		t.Errorf("got status %d, %v; want 3", status.ExitStatus(), err)
	}
	group.Release(nil)
	awaitEnd(t, output)
}

func TestAnEndIsSeenBeforeItIsWaitedFor(t *testing.T) {
	reaper, err := process.NewReaper()
	if err != nil {
		t.Fatal(err)
	}
	defer reaper.Close()
	group, err := reaper.Start(process.Command{Shell: true, Value: "exit 3"})
	if err != nil {
		t.Fatal(err)
	}
	defer group.Release(nil)
	testenv.Eventually(t, "the end", group.Ended)
	if status, err := group.Wait(); err != nil || status.ExitStatus() != 3 {
		t.Errorf("got status %d, %v; want 3", status.ExitStatus(), err)
	}
}
