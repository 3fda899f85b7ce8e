package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"example.com/mesos-scheduler/internal/sandbox"
	"example.com/mesos-scheduler/internal/workers/channel"
)

const exitStatus1 = syscall.WaitStatus(1 << 8)

// sandboxRunner runs each task in a new folder of the worker's sandbox.
type sandboxRunner struct {
	dir string
	// workDir is set if an image has moved the working folder out of the sandbox, as it would for a plain task.
	workDir   string
	inherited []string
	null      *os.File
	guard     *guard
	inputs    *inputs
	// spare is the emptied folder of the last task, or nil.
	spare *taskFolder
	// renewing keeps a read of one task's log from getting the next one's.
	renewing sync.Mutex
	// strayGrace is the kill_grace of the last task.
	strayGrace time.Duration
}

func openSandbox(route *route) (s *sandboxRunner, err error) {
	s = &sandboxRunner{inherited: os.Environ()}
	if s.workDir, err = os.Getwd(); err != nil {
		return nil, err
	}
	if s.dir = cmp.Or(os.Getenv("MESOS_SANDBOX"), s.workDir); sameFile(s.dir, s.workDir) {
		s.workDir = ""
	}
	// An agent never collects a sandbox that is in use, and this is most of one.
	if self, err := os.Executable(); err == nil && sameFile(self, filepath.Join(s.dir, channel.BinaryName)) {
		_ = os.Remove(self)
	}
	s.inputs = newInputs(filepath.Join(s.dir, "inputs"), route)
	if err := os.MkdirAll(filepath.Dir(s.folderOf(channel.TaskID{})), 0o755); err != nil {
		return nil, err
	}
	if s.null, err = os.Open(os.DevNull); err != nil {
		return nil, err
	}
	if s.guard, err = startGuard(s.dir); err != nil {
		return nil, err
	}
	return s, adoptOrphans()
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// close outlasts the strays of the last task, since Mesos finds them as our children when it kills us.
func (s *sandboxRunner) close() {
	s.guard.close()
	removeAll(s.inputs.dir)
	if s.spare != nil {
		s.spare.remove()
	}
	await(time.Now().Add(s.strayGrace+deathLimit), func() bool { return !reapChildren(&channel.Result{}) })
}

func (s *sandboxRunner) folderOf(id channel.TaskID) string { return filepath.Join(s.dir, id.Folder()) }

func (s *sandboxRunner) run(ctx context.Context, t *task, starting func()) (channel.Result, bool) {
	folder, err := s.takeFolder(t.ID)
	if err != nil {
		return channel.Result{End: channel.NotStarted, Message: "Failed to make the task's folder: " + reason(err)}, true
	}
	var o outcome
	if err := s.inputs.provide(ctx, t, folder.dir); ctx.Err() != nil {
		o.End = channel.Killed
	} else if err != nil {
		o.End, o.Message = channel.NotStarted, "Failed to launch container: Failed to fetch the task's inputs"
		if errors.As(err, new(wrongSum)) {
			o.End, o.Message = channel.Failed, describe(exitStatus1)
		}
		fmt.Fprintln(folder.stderr, err)
	} else {
		starting()
		o = s.execute(ctx, t, folder)
	}
	if gather(&o.Result, folder.dir, t.job); !o.IsWhole() {
		folder.close() // it stays until the scheduler has read it
	} else {
		s.giveUpFolder(folder)
	}
	return o.Result, !o.strays
}

func (s *sandboxRunner) execute(ctx context.Context, t *task, folder *taskFolder) (o outcome) {
	argv := t.job.Argv
	if s.workDir != "" && strings.Contains(argv[0], "/") && !filepath.IsAbs(argv[0]) {
		// A program among the inputs is found even though the image has another working folder.
		input := filepath.Join(folder.dir, argv[0])
		if _, err := os.Stat(input); err == nil {
			argv = append([]string{input}, argv[1:]...)
		}
	}
	leader, err := start(argv, s.environment(t), cmp.Or(s.workDir, folder.dir), s.null, folder.stdout, folder.stderr)
	if err != nil {
		fmt.Fprintf(folder.stderr, "Failed to execute '%s': %v\n", t.job.Argv[0], err)
		o.End, o.Message = channel.Failed, describe(exitStatus1) // Mesos finds this out in the child
		if errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.ENOMEM) {
			o.End, o.Message = channel.NotStarted, "Failed to start a process: "+err.Error()
		}
		return o
	}
	s.guard.watch(leader)
	defer s.guard.watch(0)
	s.strayGrace = t.job.KillGrace
	if o = supervise(ctx, leader, t.job); o.killedLeftovers {
		_ = os.WriteFile(filepath.Join(folder.dir, sandbox.KilledLeftoversFile), nil, 0o644) // the log says it too
		fmt.Fprintln(folder.stderr, "scheduler: killed what the command had left running, after kill_grace. Outputs may be cut short.")
	}
	return o
}

func (s *sandboxRunner) discard(result *channel.Result) {
	if !result.IsWhole() {
		removeAll(s.folderOf(result.Task))
	}
}

// reason leaves out the path, so that tasks which failed alike read the same.
func reason(err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	return err.Error()
}
