package channel

import (
	"cmp"
	"io/fs"
	"slices"
	"strconv"
	"time"
)

// Version is that of the messages in this file. Gob matches fields by name and
// skips those that it does not know, so a new field needs a new version only if
// a worker must not ignore it. No field is ever renamed or given another type:
// a scheduler takes results from workers of any earlier version.
const Version = 1

// TaskID names an attempt within the worker's job. No message can name another job.
type TaskID struct{ Index, Attempt int }

// Folder is where the attempt runs, inside the worker's sandbox.
func (id TaskID) Folder() string {
	return "tasks/" + strconv.Itoa(id.Index) + "." + strconv.Itoa(id.Attempt)
}

// Orders is a message from the scheduler. Its parts take effect in the order of the fields.
type Orders struct {
	// Job, if set, applies to the tasks of this and later messages.
	Job    *Job
	Assign []Task
	// Return asks for tasks back, unless they have started. Kill also ends one that has.
	Kill, Return []TaskID
	// Forget names results that are on the scheduler's disk.
	Forget []TaskID
	Reads  []Read
	// Exit ends a worker whose work is done. Dismissed ends it too, and says what is wrong.
	Exit      bool
	Dismissed string
}

// Job is what the tasks of a job have in common.
type Job struct {
	Argv   []string
	Inputs []Input
	// Outputs and KeepFailed are glob patterns, for a task that succeeds and for one that fails.
	Outputs, KeepFailed []string
	// Required are those of the Outputs without which a task has failed.
	Required           []string
	Timeout, KillGrace time.Duration
	// FailureMayHalt makes the worker wait for the scheduler's word after a task has failed.
	FailureMayHalt bool
}

// Task is one attempt to run.
type Task struct {
	ID TaskID
	// Env has entries of the form NAME=value. On the way, most are left out: see [LastEnv].
	Env []string
	// Inputs are those that only this task gets. Shared are the outputs of whole
	// jobs, which other tasks get too, unless such a job is retried meanwhile.
	Inputs, Shared []Input
}

// LastEnv is the Env of the last task on a connection. The next task's is sent
// with an empty entry wherever it has the same, which is most of a message.
type LastEnv []string

// Shorten is for the sender.
func (last *LastEnv) Shorten(env []string) {
	*last = append(*last, make([]string, max(len(env)-len(*last), 0))...)
	for i, entry := range env {
		if (*last)[i] == entry {
			env[i] = ""
		}
		(*last)[i] = entry
	}
}

// Restore undoes Shorten.
func (last *LastEnv) Restore(env []string) {
	*last = append(*last, make([]string, max(len(env)-len(*last), 0))...)
	for i := range env {
		env[i] = cmp.Or(env[i], (*last)[i])
		(*last)[i] = env[i]
	}
}

// Input is a file to fetch, as Mesos's fetcher would be told of it.
type Input struct {
	URL, Path           string
	Extract, Executable bool
	// SHA256, if set, is checked. Name is then what the job calls the file.
	SHA256, Name string
}

// Read asks for up to ChunkSize bytes of a file in a task's folder. With a negative Offset it asks only for the size.
type Read struct {
	Number int
	Task   TaskID
	Path   string
	Offset int64
}

// ChunkSize is the most that one Read gets.
const ChunkSize = 512 << 10

// Report is a message from a worker.
type Report struct {
	// Holds is set in a connection's first report: all that is queued, running, or not yet forgotten.
	Holds []TaskID
	Ended []Result
	// Running is a task that has started, after all those in Ended.
	Running  *Start
	Returned []TaskID
	// Leaving says that the worker starts no more tasks, and wants to be ended.
	Leaving bool
	Chunk   *Chunk
}

// Start says when a task began.
type Start struct {
	Task TaskID
	At   time.Time
}

// Result is how a task ended, and what it left.
type Result struct {
	Task           TaskID
	Started, Ended time.Time
	End            End
	// Message is worded as Mesos's executor would, such as "Command exited with status 3".
	Message    string
	CPU        time.Duration
	PeakMemory int64

	Stdout, Stderr File
	Files          []File
	// OfFailure is set if Files are what KeepFailed matched, or would have.
	OfFailure bool
	// Unmatched are the patterns that matched nothing.
	Unmatched []string
	// Unsaveable, if set, says why the files could not be listed.
	Unsaveable string
}

// IsWhole reports whether the result has all that the scheduler wants of the task's folder.
func (r *Result) IsWhole() bool {
	return r.Stdout.IsWhole() && r.Stderr.IsWhole() && !slices.ContainsFunc(r.Files, func(f File) bool { return !f.IsWhole() })
}

// End is a way for a task to end.
type End string

// The ways to end.
const (
	Succeeded End = "succeeded"
	Failed    End = "failed"
	TimedOut  End = "timed out"
	Killed    End = "killed"
	// NotStarted is a task whose folder or inputs could not be made ready.
	NotStarted End = "not started"
)

// The names of a task's logs in its folder.
const (
	Stdout = "stdout"
	Stderr = "stderr"
)

// File is a file or folder that a task left.
type File struct {
	Path string
	Mode fs.FileMode
	Size int64
	// Content is the whole of a small file. The scheduler asks for any other with Reads.
	Content []byte
	// LeftBecause, if set, says why it cannot be copied.
	LeftBecause string
}

// IsWhole reports whether there is nothing to ask for.
func (f *File) IsWhole() bool {
	return f.Mode.IsDir() || f.LeftBecause != "" || int64(len(f.Content)) == f.Size
}

// Chunk answers the Read of the same Number.
type Chunk struct {
	Number int
	Bytes  []byte
	// Size is that of the whole file.
	Size int64
	// Missing, if set, says why the file cannot be read.
	Missing string
}
