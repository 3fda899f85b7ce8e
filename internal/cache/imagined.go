package cache

import (
	"io"
	"io/fs"
	"iter"
	"os"
	"slices"

	"example.com/mesos-scheduler/artifacts"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
)

// imaginedJobs stands in for the store in a dry run. The outputs of its tasks are those in the cache.
type imaginedJobs struct {
	folder Folder
	// jobs have their position plus one as their id.
	jobs []*imaginedJob
	// sources has the local inputs, and entryOf the keys of the entries with outputs, by their hashes.
	sources map[string]job.File
	entryOf map[string]string
}

type imaginedJob struct {
	Forecast
	stored  record.Job
	version record.Version
	items   []string
	// hits has the keys of its cached tasks, by index.
	hits map[int]string
}

func (j *imaginedJob) allCached() bool { return j.Unknown == "" && j.Run == 0 }

func (x *imaginedJobs) add(spec *job.Spec) *imaginedJob {
	id, in := record.JobID(len(x.jobs)+1), &record.Inputs{}
	for _, name := range spec.Parents() {
		in.Sources = append(in.Sources, record.Parent{ID: x.named(name).stored.ID, Name: name})
	}
	j := &imaginedJob{Forecast: Forecast{Job: spec.Name}, stored: record.Job{ID: id, Inputs: in}, version: record.Version{Job: id, Spec: *spec}}
	x.jobs = append(x.jobs, j)
	return j
}

func (x *imaginedJobs) named(name string) *imaginedJob {
	return x.jobs[slices.IndexFunc(x.jobs, func(j *imaginedJob) bool { return j.Job == name })]
}

func (x *imaginedJobs) Job(id record.JobID) (record.Job, error) { return x.jobs[id-1].stored, nil }

func (x *imaginedJobs) Version(id record.JobID, _ int) (record.Version, error) {
	return x.jobs[id-1].version, nil
}

func (x *imaginedJobs) Item(id record.JobID, index int) (string, error) {
	return x.jobs[id-1].items[index], nil
}

func (x *imaginedJobs) Outputs(id record.JobID) iter.Seq2[*record.Manifest, error] {
	return func(yield func(*record.Manifest, error) bool) {
		for index := range x.jobs[id-1].stored.Total {
			if !yield(x.TaskOutputs(id, index)) {
				return
			}
		}
	}
}

func (x *imaginedJobs) TaskOutputs(id record.JobID, index int) (*record.Manifest, error) {
	e, err := x.folder.open(x.jobs[id-1].hits[index])
	if err != nil {
		return nil, err
	}
	defer e.close()
	for sha := range e.Offsets {
		x.entryOf[sha] = e.Key
	}
	return e.manifest(record.AttemptID{Job: id, Index: index}), nil
}

func (x *imaginedJobs) openOutput(sha string) (io.ReadCloser, error) {
	e, err := x.folder.open(x.entryOf[sha])
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(e.Outputs, func(o storedOutput) bool { return o.SHA256 == sha })
	if i < 0 { // another run has replaced the entry
		e.close()
		return nil, fs.ErrNotExist
	}
	return struct {
		io.Reader
		io.Closer
	}{io.NewSectionReader(e.file, e.Offsets[sha], e.Outputs[i].Size), e.file}, nil
}

func (x *imaginedJobs) noteSources(files []job.File) error {
	for _, file := range files {
		x.sources[file.SHA256] = file
	}
	return nil
}

func (x *imaginedJobs) openInput(stored job.File) (io.ReadCloser, error) {
	file := x.sources[stored.SHA256]
	if !file.Folder {
		return os.Open(file.Source)
	}
	r, w := io.Pipe()
	go func() { w.CloseWithError(artifacts.WriteContent(w, file)) }()
	return r, nil
}
