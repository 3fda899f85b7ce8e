// Package job describes what a user asks for: the job file, its units and its
// validation.
//
// A job has tasks, a task has attempts, and an attempt runs on an agent. The
// tasks of a service are its instances.
package job

// Spec is one job. Only Name and one of Command, Executor and Image are required.
type Spec struct {
	Name    string  `json:"name"`
	Command Command `json:"command,omitzero"`
	// Labels are for people to find the job by. Its tasks do not see them.
	Labels map[string]string `json:"labels,omitempty"`
	// Executor is a custom executor that the job's tasks on one agent share.
	Executor *File `json:"executor,omitempty"`

	// Each makes one task per item, and Count that many tasks without items.
	// With neither the job has one task. An empty Each that is not nil has none.
	Each  []string `json:"each,omitzero"`
	Count int      `json:"count,omitempty"`
	// Table makes one task per row, each with an item, and perhaps with variables and files of its own.
	Table *Table `json:"table,omitempty"`
	// EachTask names a job. This one has a task for each of its tasks, with that one's item and outputs.
	EachTask string `json:"each_task,omitempty"`
	// EachOutput makes one task per output file of another job, once that has ended.
	EachOutput *OutputsOf `json:"each_output,omitempty"`

	Resources   Resources         `json:"resources"`
	Ports       []string          `json:"ports,omitempty"`
	Constraints []Constraint      `json:"constraints,omitempty"`
	Env         map[string]string `json:"env,omitempty"`
	Files       []File            `json:"files,omitempty"`
	// JobFiles are inputs that other jobs have made.
	JobFiles []OutputsOf `json:"job_files,omitempty"`
	// Outputs are glob patterns, relative to the sandbox.
	Outputs []string `json:"outputs,omitempty"`
	// RequiredOutputs are those of the Outputs that fail a task if they match nothing.
	RequiredOutputs []string `json:"required_outputs,omitempty"`
	// KeepFailed are glob patterns for the files to bring home from a task that has failed.
	KeepFailed []string `json:"keep_failed,omitempty"`
	// Cache takes a task's results from an earlier run of the same work, if there was one.
	Cache bool `json:"cache,omitempty"`

	// PortSettings has, by a name in Ports, what else the job says of that port.
	PortSettings map[string]Port `json:"port_settings,omitempty"`
	// EnvAlias gives variables the values of those that the scheduler sets: "PORT0" that of "PORT_HTTP", say.
	EnvAlias map[string]string `json:"env_alias,omitempty"`
	// Secrets gives variables the values of secrets, by the names of those.
	Secrets map[string]string `json:"secrets,omitempty"`
	// User is the Unix user of tasks. It is left to the scheduler when empty.
	User string `json:"user,omitempty"`

	// Image, with no Command or Executor, runs its own entry point, with Args if there are any.
	Image         string        `json:"image,omitempty"`
	Args          []string      `json:"args,omitempty"`
	Volumes       []Volume      `json:"volumes,omitempty"`
	Containerizer Containerizer `json:"containerizer,omitempty"`
	Network       Network       `json:"network,omitempty"`
	Workdir       Workdir       `json:"workdir,omitempty"`
	Pull          Pull          `json:"pull,omitempty"`
	Docker        *Docker       `json:"docker,omitempty"`

	// Retries is how often a task runs again after a failure of its own.
	Retries int `json:"retries,omitempty"`
	// RetryOn, if set, lists the only failures that are retried: exit statuses
	// in decimal, "timeout", "memory", "disk" and "signal".
	RetryOn []string `json:"retry_on,omitempty"`
	// Timeout limits one attempt. Zero is no limit, here and in the two below.
	Timeout     Duration `json:"timeout,omitempty"`
	MaxFailures int      `json:"max_failures,omitempty"`
	MaxRunning  int      `json:"max_running,omitempty"`
	OnLost      OnLost   `json:"on_lost,omitempty"`
	// KillGrace is the time from SIGTERM to SIGKILL. Zero leaves it to Mesos.
	KillGrace Duration `json:"kill_grace,omitempty"`
	// Workers is left to the scheduler when empty. Services and custom executors never use workers.
	Workers Workers `json:"workers,omitempty"`
	// Priority orders waiting jobs: higher goes first.
	Priority int `json:"priority,omitempty"`
	// Preemptible tasks may go beyond their owner's quota, and be killed to make room for other work.
	Preemptible bool `json:"preemptible,omitempty"`
	// After names jobs that must have succeeded, or services that must be healthy.
	After []string `json:"after,omitempty"`
	// When says, for a name in After, how else than by success that job must have ended.
	When map[string]When `json:"when,omitempty"`

	// Schedule has the job stored, and started at its times with the jobs that run after it.
	Schedule *Schedule `json:"schedule,omitempty"`

	Service *Service `json:"service,omitempty"`
}

// Tasks returns the number of tasks of a batch job, or of instances of a service.
// It is zero for a job whose tasks follow from another job.
func (s *Spec) Tasks() int {
	switch {
	case s.EachTask != "" || s.EachOutput != nil:
		return 0
	case s.Table != nil:
		return s.Table.Rows
	case s.Service != nil:
		return s.Service.Instances
	case s.Each != nil:
		return len(s.Each)
	default:
		return max(s.Count, 1)
	}
}

// Command is a line for sh -c or an argument vector, never both.
type Command struct {
	Shell string   `json:"shell,omitempty"`
	Argv  []string `json:"argv,omitempty"`
}

// Resources is what one task needs. Mesos keeps three decimals of each.
type Resources struct {
	CPUs    float64 `json:"cpus"`
	MemMiB  float64 `json:"mem_mib"`
	DiskMiB float64 `json:"disk_mib,omitempty"`
	GPUs    int     `json:"gpus,omitempty"`
	// MaxMemMiB, if set, lets a task that was killed for memory run again with twice as much, up to this.
	MaxMemMiB float64 `json:"max_mem_mib,omitempty"`
}

// File is an input of a job: a URL that the agent fetches, or a local file or
// folder that the scheduler serves.
type File struct {
	URL string `json:"url,omitempty"`
	// Source is the file or folder on this machine. It is never sent or stored.
	Source string `json:"-"`
	// Omit lists absolute paths below a Source folder that stay behind. Like
	// Source, it is never sent or stored.
	Omit []string `json:"-"`
	// Path is its place in the sandbox, with forward slashes. The content of a
	// folder whose Path is "." lands in the root of the sandbox.
	Path string `json:"path,omitempty"`
	// Extract unpacks an archive into the root of the sandbox.
	Extract bool `json:"extract,omitempty"`

	// The artifact store fills in the rest when it takes its copy of Source.
	// Set Executable to give the run bit to a URL, or to a file that lacks it.
	// Set SHA256 on a URL to have its content checked before the command runs.
	SHA256     string `json:"sha256,omitempty"`
	Executable bool   `json:"executable,omitempty"`
	Folder     bool   `json:"folder,omitempty"`
}

// OnLost says what follows an attempt that the cluster lost.
type OnLost string

// The choices for OnLost. The empty string means OnLostRetry.
const (
	OnLostRetry OnLost = "retry"
	OnLostFail  OnLost = "fail"
)
