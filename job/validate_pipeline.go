package job

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
)

// failureKinds are what RetryOn takes besides exit statuses.
var failureKinds = []string{"timeout", "memory", "disk", "signal"}

// A link is a place in a job that names another job.
type link struct {
	job string
	// key locates the place, and label is what the job file calls it.
	key, label  string
	readsOutput bool
}

// links has an entry for each mention of one of the Parents.
func (s *Spec) links() []link {
	var links []link
	for i, name := range s.After {
		links = append(links, link{name, entryKey("after", i), "after", false})
	}
	if s.EachTask != "" {
		links = append(links, link{s.EachTask, "each_task", "each_task", false})
	}
	if s.EachOutput != nil {
		links = append(links, link{s.EachOutput.Job, "each_file", "each_file", true})
	}
	for i, made := range s.JobFiles {
		links = append(links, link{made.Job, entryKey("job_files", i), "files", true})
	}
	return links
}

func (s *Spec) validateLinks() *fault {
	if f := atMost("after", len(s.After), maxListEntries); f != nil {
		return f
	}
	for _, l := range s.links() {
		if err := checkName(l.job); err != nil {
			return faultf(l.key, "%s takes names of jobs, and %w", l.label, err)
		}
	}
	for i, name := range s.After {
		key := entryKey("after", i)
		switch when, set := s.When[name]; {
		case slices.Contains(s.After[:i], name):
			return faultf(key, "after names %q twice", name)
		case set && when != WhenFailed && when != WhenEnded:
			return faultf(key, "when must be succeeded, failed or ended, not %s", quote(string(when)))
		case set && name == s.EachTask:
			return faultf(key, "when cannot go with each_task of the same job, since each task waits for its own in %q to succeed", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.When)) {
		if !slices.Contains(s.After, name) {
			return faultf("after", "when names %s, which is not in after", quote(name))
		}
	}
	return nil
}

// checkParents refuses what the jobs that spec names, if they are in the set, could never give it.
func (s *Set) checkParents(spec *Spec, byName map[string]int) *fault {
	for _, l := range spec.links() {
		index, known := byName[l.job]
		if !known {
			continue
		}
		switch parent := &s.Jobs[index]; {
		case parent.Service != nil && l.label != "after":
			return faultf(l.key, "%s names the service %q, whose instances never finish; use after to wait until it is healthy", l.label, l.job)
		case parent.Service != nil && spec.When[l.job] != "":
			return faultf(l.key, "when cannot go with the service %q, which never ends", l.job)
		case l.readsOutput && parent.Outputs == nil && parent != spec:
			return faultf(l.key, "%s names job %q, which has no outputs; list there the files that it hands on", l.label, l.job)
		}
	}
	return nil
}

// validateTaskSource makes sure that the tasks are made in one way.
func (s *Spec) validateTaskSource() *fault {
	var first string
	for _, source := range []struct {
		key string
		set bool
	}{
		{"count", s.Count != 0}, {"each", s.Each != nil}, {"table", s.Table != nil},
		{"each_task", s.EachTask != ""}, {"each_file", s.EachOutput != nil},
	} {
		switch {
		case source.set && s.Service != nil:
			return faultf(source.key, "a service cannot have %s: use service.instances", source.key)
		case source.set && first != "":
			return faultf(first, "%s cannot go with %s; keep one of them", first, source.key)
		case source.set:
			first = source.key
		}
	}
	if made := s.EachOutput; made != nil {
		if made.As != "" {
			return faultf("each_file", "each_file takes no as: a task gets its file at the path that is its item")
		}
		return checkPattern("each_file.match", "match", cmp.Or(made.Match, "*"))
	}
	return nil
}

func (s *Spec) validateJobFiles() *fault {
	if len(s.Files)+len(s.JobFiles) > maxFiles {
		return faultf("files", "%d inputs are over the limit of %d", len(s.Files)+len(s.JobFiles), maxFiles)
	}
	for i, made := range s.JobFiles {
		key := entryKey("job_files", i)
		if f := checkPattern(key, "match", cmp.Or(made.Match, "*")); f != nil {
			return f
		}
		if err := (File{Path: made.As, Folder: true}).checkPath(); err != nil {
			return &fault{key: key, cause: err}
		}
		if slices.ContainsFunc(s.JobFiles[:i], func(other OutputsOf) bool { return other.As == made.As }) {
			return faultf(key, "two inputs land on %s in the sandbox; drop one, or give it another name with as", quote(made.As))
		}
		for dir := made.As; dir != "."; dir = path.Dir(dir) {
			if slices.ContainsFunc(s.Files, func(f File) bool { return f.landing() == dir && (dir == made.As || !f.mayBeFolder()) }) {
				return faultf(key, "the outputs of job %q need the folder %s, where another input lands; give one another name with as", made.Job, quote(dir))
			}
		}
	}
	return nil
}

func (s *Spec) validateRetryOn() *fault {
	for _, kind := range s.RetryOn {
		if status, err := strconv.Atoi(kind); (err != nil || status < 1 || status > 255) && !slices.Contains(failureKinds, kind) {
			return faultf("retry_on", "retry_on takes exit statuses from 1 to 255, timeout, memory, disk and signal, not %s%s", quote(kind), didYouMean(kind, failureKinds))
		}
	}
	return nil
}

// validateExecutor refuses what needs a sandbox, a container or an exit status for each task.
func (s *Spec) validateExecutor() *fault {
	if s.Executor == nil {
		return nil
	}
	const oneSandbox = "whose tasks share one sandbox"
	for _, c := range []struct {
		key, label, why string
		set             bool
	}{
		{"outputs", "outputs", oneSandbox, s.Outputs != nil},
		{"keep_failed", "keep_failed", oneSandbox, s.KeepFailed != nil},
		{"cache", "cache", oneSandbox, s.Cache},
		{"each_task", "each_task", oneSandbox, s.EachTask != ""},
		{"each_file", "each_file", oneSandbox, s.EachOutput != nil},
		{"job_files.0", "the outputs of another job", oneSandbox, s.JobFiles != nil},
		{"resources.max_mem", "resources.max_mem", "whose tasks share one limit of memory", s.Resources.MaxMemMiB != 0},
		{"retry_on", "retry_on", "since only Mesos's own executors say how a task failed", s.RetryOn != nil},
		{"timeout", "timeout", "since only Mesos's own executors enforce it", s.Timeout != 0},
	} {
		if c.set {
			return faultf(c.key, "%s cannot go with executor, %s", c.label, c.why)
		}
	}
	return nil
}
