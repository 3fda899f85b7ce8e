package job

import "slices"

// OutputsOf selects output files of another job.
type OutputsOf struct {
	Job string `json:"job"`
	// Match is a glob pattern for their paths. Empty matches all.
	Match string `json:"match,omitempty"`
	// As is their folder in the sandbox. The default is the job's name.
	As string `json:"as,omitempty"`
}

// When is how a job must have ended for one that runs after it to start.
type When string

// The conditions. A job that has none for a parent waits for WhenSucceeded.
const (
	WhenSucceeded When = "succeeded"
	WhenFailed    When = "failed"
	WhenEnded     When = "ended"
)

// Parents names the jobs that this one runs after: those in After, and those whose outputs it reads.
func (s *Spec) Parents() []string {
	names := slices.Clip(s.After)
	add := func(name string) {
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	add(s.EachTask)
	if s.EachOutput != nil {
		add(s.EachOutput.Job)
	}
	for _, files := range s.JobFiles {
		add(files.Job)
	}
	return names
}
