package scheduler

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/sandbox"
	"example.com/mesos-scheduler/status"
)

// downloadWorkers is how many tasks have their outputs saved at once.
const downloadWorkers = 16

// jobDir holds the outputs and log tails that the state keeps for a job.
func (s *Scheduler) jobDir(id record.JobID) string {
	return filepath.Join(s.config.StateDir, "jobs", idRef(id))
}

func (s *Scheduler) removeFiles(id record.JobID) error { return os.RemoveAll(s.jobDir(id)) }

func (s *Scheduler) outputDir(id record.AttemptID) string {
	if s.config.keepsOutputs() {
		return filepath.Join(s.jobDir(id.Job), "outputs", strconv.Itoa(id.Index))
	}
	return filepath.Join(s.config.ResultsDir, id.Name, strconv.Itoa(id.Index))
}

// locate prefers an agent's IP, which needs no name service, unless a certificate must match its name.
func (s *Scheduler) locate(at core.Sandbox) sandbox.Location {
	host := at.Agent.IP
	if host == "" || s.config.AgentAccess.TLS != nil {
		host = at.Agent.Hostname
	}
	return sandbox.Location{Agent: net.JoinHostPort(host, strconv.Itoa(at.Agent.Port)), Framework: at.FrameworkID, Executor: at.ExecutorID}
}

func (s *Scheduler) collect(request core.Collect) {
	if s.isFromEarlierCluster(request.Sandbox) {
		return // the core has written the attempt off with that cluster
	}
	saved, err := s.sandboxes.Collect(s.ctx, s.locate(request.Sandbox), request.Patterns, s.outputDir(request.Attempt))
	answer := core.Collected{Attempt: request.Attempt, Unmatched: saved.Unmatched,
		SandboxGone: errors.Is(err, sandbox.ErrGone), Incurable: errors.Is(err, sandbox.ErrUncollectable)}
	if err != nil {
		answer.Error = err.Error()
	}
	if len(saved.Skipped) > 0 {
		s.config.Logger.Warn("some outputs are not files, or are links out of the sandbox, and were left there",
			"task", request.Attempt.String(), "paths", strings.Join(saved.Skipped, ", "))
	}
	if s.ctx.Err() == nil {
		s.post(func() { s.step(answer) })
	}
}

// isFromEarlierCluster keeps us from calling a port that an embedded cluster once had.
func (s *Scheduler) isFromEarlierCluster(at core.Sandbox) bool {
	current := s.frameworkID.Load()
	return s.config.embedded() && (current == nil || *current != at.FrameworkID)
}

// Outputs lists the saved outputs of a task that has succeeded.
func (s *Scheduler) Outputs(ctx context.Context, ref string, index int) ([]status.Output, error) {
	outputs := []status.Output{}
	root, err := s.openOutputs(ctx, ref, index)
	if root == nil {
		return outputs, err
	}
	defer root.Close()
	err = fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			outputs = append(outputs, status.Output{Path: path, Size: info.Size(), Executable: info.Mode()&0o100 != 0})
		}
		return err
	})
	return outputs, err
}

// OpenOutput opens one of the files that Outputs lists.
func (s *Scheduler) OpenOutput(ctx context.Context, ref string, index int, path string) (*os.File, error) {
	root, err := s.openOutputs(ctx, ref, index)
	if err != nil {
		return nil, err
	}
	if root != nil {
		defer root.Close()
		if info, err := root.Lstat(path); err == nil && info.Mode().IsRegular() {
			return root.Open(path)
		}
	}
	return nil, core.Refuse(ErrNotFound, "task %d has no output %q", index, path)
}

// openOutputs returns nil for a task that has none.
func (s *Scheduler) openOutputs(ctx context.Context, ref string, index int) (*os.Root, error) {
	view, t, err := s.findTask(ctx, ref, index)
	if err != nil || t.State != status.Succeeded {
		return nil, err
	}
	root, err := os.OpenRoot(s.outputDir(view.AttemptID(index, 0)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return root, err
}
