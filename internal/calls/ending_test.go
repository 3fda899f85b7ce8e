package calls_test

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/mesos-scheduler/internal/sandbox"
	"example.com/mesos-scheduler/internal/testenv"
	"example.com/mesos-scheduler/job"
)

// started is a task's command, run as Mesos's executor runs it.
type started struct {
	*exec.Cmd
	t      *testing.T
	stderr *os.File
}

// underEachShell runs a test for agents whose /bin/sh is this machine's, and for those where it is bash.
func underEachShell(t *testing.T, test func(t *testing.T, start func(job.Spec) started)) {
	for _, name := range []string{"sh", "bash"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			shell := filepath.Join(t.TempDir(), "sh")
			if err := os.Symlink(testenv.Program(t, name), shell); err != nil {
				t.Fatal(err)
			}
			test(t, func(spec job.Spec) started { return start(t, shell, spec) })
		})
	}
}

func start(t *testing.T, shell string, spec job.Spec) started {
	argv := slices.Clone(launch(t, builder(), spec).Command.Arguments)
	for i := range argv {
		argv[i] = strings.ReplaceAll(argv[i], "/bin/sh", shell)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	s := started{Cmd: exec.CommandContext(ctx, argv[0], argv[1:]...), t: t}
	s.Dir, s.SysProcAttr = t.TempDir(), &syscall.SysProcAttr{Setsid: true}
	var err error
	if s.stderr, err = os.Create(filepath.Join(s.Dir, "stderr")); err == nil {
		defer s.stderr.Close()
		s.Stderr = s.stderr
		err = s.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func (s started) end() string {
	_ = s.Wait() // the state says how it ended
	return strings.TrimSuffix(s.ProcessState.String(), " (core dumped)")
}

func (s started) file(name string) string {
	text, _ := os.ReadFile(filepath.Join(s.Dir, name)) // a missing one reads as empty
	return string(bytes.TrimSpace(text))
}

func shellLine(line string) job.Command { return job.Command{Shell: line} }
func argv(words ...string) job.Command  { return job.Command{Argv: words} }

const long = job.Duration(time.Hour)

func TestATaskEndsAsItsCommandDid(t *testing.T) {
	underEachShell(t, func(t *testing.T, start func(job.Spec) started) {
		for line, want := range map[string]string{
			`[ "$0 $#" = "sh 0" ] && [ ! -e /dev/fd/4 ] # a comment`: "exit status 0",
			"exit 3":        "exit status 3",
			"exit 139":      "exit status 139",
			"exit 255":      "exit status 255",
			"kill -SEGV $$": "signal: segmentation fault",
			"kill -KILL $$": "signal: killed",
			"kill -HUP $$":  "signal: hangup",
			"kill $$":       "signal: terminated",
		} {
			for _, outputs := range [][]string{nil, {"out"}} {
				s := start(job.Spec{Command: shellLine(line), Outputs: outputs})
				if got := s.end(); got != want || s.file("stderr") != "" {
					t.Errorf("%q with outputs %v: got %s and %q, want %s", line, outputs, got, s.file("stderr"), want)
				}
			}
		}
		if got := start(job.Spec{Command: argv("no-such-program"), KillGrace: long}).end(); got != "exit status 1" {
			t.Errorf("a missing program gives %s, which on Mesos is status 1", got)
		}
	})
}

func TestAShellLineWithOutputsRunsInTheFirstProcess(t *testing.T) {
	dash := testenv.Program(t, "dash")
	for line, want := range map[string]string{
		"kill -PIPE $$":                     "signal: broken pipe",
		"exit 141":                          "exit status 141",
		"set -euC; cd /; IFS=1; false; :":   "exit status 1",
		"{ set -x; } 2>/dev/null; mkdir x1": "exit status 0",
	} {
		s := start(t, dash, job.Spec{Command: shellLine(line), Outputs: []string{"out"}})
		if got := s.end(); got != want || strings.Contains(s.file("stderr"), "scheduler") {
			t.Errorf("%q: got %s and %q, want %s", line, got, s.file("stderr"), want)
		}
	}
}

func TestOutputsWaitAlsoAfterAScriptThatTheLineReads(t *testing.T) {
	underEachShell(t, func(t *testing.T, start func(job.Spec) started) {
		s := start(job.Spec{Command: shellLine(`echo 'tr''ap : EXIT' >s; . ./s; (sleep 0.2; echo whole >out) &`), Outputs: []string{"out"}, KillGrace: long})
		if got := s.end(); got != "exit status 0" || s.file("out") != "whole" {
			t.Errorf("%s, with the output %q", got, s.file("out"))
		}
	})
}

func TestATaskLastsUntilItsProgramsHaveSaved(t *testing.T) {
	const train = `sh -c 'trap "sleep 0.2; echo yes >saved; exit" TERM; echo yes >ready; while :; do sleep 0.05; done'`
	underEachShell(t, func(t *testing.T, start func(job.Spec) started) {
		for _, command := range []job.Command{
			shellLine(train + "; echo yes >went-on"),
			shellLine("set -eu; IFS=,; PATH=$PATH:; (" + train + "; :) | cat; echo yes >went-on"),
			shellLine(train + " & wait; echo yes >went-on"),
			shellLine("trap - TERM; " + train + "; echo yes >went-on"),
			argv("bash", "-c", train+"; echo yes >went-on"),
		} {
			s := start(job.Spec{Command: command, KillGrace: long})
			testenv.Eventually(t, "the program's start", func() bool { return s.file("ready") != "" })
			if err := syscall.Kill(-s.Process.Pid, syscall.SIGTERM); err != nil {
				t.Fatal(err)
			}
			if got := s.end(); got != "signal: terminated" || s.file("saved") == "" || s.file("went-on") != "" {
				t.Errorf("%v: %s, saved %q, went on %q", command, got, s.file("saved"), s.file("went-on"))
			}
		}
	})
}

func TestOutputsWaitForWhatIsStillWritingThem(t *testing.T) {
	const write = `sh -c 'echo >ready; sleep 0.2; echo whole >out' & until [ -e ready ]; do sleep 0.01; done`
	prefixes := []string{"", "env -i "}
	if runtime.GOOS == "linux" {
		prefixes = append(prefixes, "setsid ", "timeout 60 ")
	}
	underEachShell(t, func(t *testing.T, start func(job.Spec) started) {
		for _, prefix := range prefixes {
			s := start(job.Spec{Command: shellLine(prefix + write), Outputs: []string{"out"}, KillGrace: long})
			if got := s.end(); got != "exit status 0" || s.file("out") != "whole" || s.file("stderr") != "" {
				t.Errorf("%q: %s, with the output %q and %q", prefix, got, s.file("out"), s.file("stderr"))
			}
		}
	})
}

func TestLeftoversAreKilledAfterTheGraceAndThatIsSaid(t *testing.T) {
	underEachShell(t, func(t *testing.T, start func(job.Spec) started) {
		s := start(job.Spec{Command: shellLine("sleep 600 & echo $! >pid"), Outputs: []string{"out"}, KillGrace: job.Duration(time.Millisecond)})
		got := s.end()
		if _, err := os.Stat(filepath.Join(s.Dir, sandbox.KilledLeftoversFile)); err != nil || got != "exit status 0" || !strings.Contains(s.file("stderr"), "kill_grace") {
			t.Errorf("got %s, %q, %v", got, s.file("stderr"), err)
		}
		ps := testenv.Program(t, "ps")
		testenv.Eventually(t, "the leftover's end", func() bool {
			state, _ := exec.Command(ps, "-o", "stat=", "-p", s.file("pid")).Output() // it fails for one that is gone
			return len(state) == 0 || state[0] == 'Z'
		})
	})
}

func TestWhatIsLaunchedWithoutASupervisor(t *testing.T) {
	for _, spec := range []job.Spec{
		{Command: argv("/app", "x"), Image: "scratch", Outputs: []string{"out"}, KillGrace: long, Timeout: long},
		{Command: argv("/app", "x")},
	} {
		if c := launch(t, builder(), spec).Command; c.GetShell() || c.GetValue() != "/app" || !slices.Equal(c.Arguments, spec.Command.Argv) {
			t.Errorf("the command is %v", c)
		}
	}
}
