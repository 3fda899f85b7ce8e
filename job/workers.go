package job

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Workers says when a job's tasks run in workers: processes that each run many of them, one after another.
type Workers string

// The modes. The empty string leaves the choice to the scheduler.
const (
	// WorkersAuto uses workers once the tasks have proved short and many still wait.
	WorkersAuto   Workers = "auto"
	WorkersAlways Workers = "always"
	WorkersNever  Workers = "never"
)

// ParseWorkers reads a mode in any letter case.
func ParseWorkers(text string) (Workers, error) {
	switch mode := Workers(strings.ToLower(strings.TrimSpace(text))); mode {
	case WorkersAuto, WorkersAlways, WorkersNever:
		return mode, nil
	}
	return "", fmt.Errorf("%s is not auto, always or never", quote(text))
}

// WorkerMode returns the mode that applies to the job, given the scheduler's.
func (s *Spec) WorkerMode(byDefault Workers) Workers {
	mode := cmp.Or(s.Workers, byDefault)
	// An image may lack the certificates that a URL needs.
	urlInImage := s.Image != "" && slices.ContainsFunc(s.Files, func(f File) bool { return f.URL != "" })
	if s.whyNoWorkers() != "" || (mode == WorkersAuto && urlInImage) {
		return WorkersNever
	}
	return mode
}

func (s *Spec) whyNoWorkers() string {
	switch {
	case s.Service != nil:
		return "a service's instances never finish"
	case s.Executor != nil:
		return "a custom executor runs its tasks itself"
	case s.RunsEntryPoint() || s.Docker.Sets("entrypoint"):
		return "an entry point must be its container's first process"
	case slices.ContainsFunc(s.Files, func(f File) bool { return f.URL != "" && !strings.HasPrefix(f.URL, "http") }):
		return "a worker fetches only http and https URLs"
	}
	return ""
}

func (s *Spec) validateWorkers() *fault {
	if mode, _ := ParseWorkers(string(s.Workers)); mode != s.Workers {
		return faultf("workers", "workers must be auto, always or never, not %s", quote(string(s.Workers)))
	}
	if why := s.whyNoWorkers(); why != "" && s.Workers == WorkersAlways {
		return faultf("workers", "this job cannot have workers: always, since %s", why)
	}
	return nil
}
