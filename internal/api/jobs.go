package api

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"

	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// Ref returns a job's id as text. Unlike its name, that never comes to mean a later job.
func Ref(j *status.Job) string { return strconv.FormatUint(j.ID, 10) }

func (h *handler) missingArtifacts(_ *http.Request, asked hashList) (hashList, error) {
	missing := hashList{SHA256: []string{}}
	for _, sha := range asked.SHA256 {
		if !h.scheduler.Artifacts().Has(sha) {
			missing.SHA256 = append(missing.SHA256, sha)
		}
	}
	return missing, nil
}

func (h *handler) upload(r *http.Request) error {
	body, err := openBody(r, maxUpload)
	if err != nil {
		return err
	}
	return h.scheduler.Artifacts().Put(r.PathValue("sha256"), body)
}

func (h *handler) uploadMany(r *http.Request) error {
	form, err := r.MultipartReader()
	if err != nil {
		return badRequest("the body must be multipart/form-data, with each content's SHA-256 as its file name")
	}
	return h.scheduler.Artifacts().PutAll(func() (string, io.Reader, error) {
		part, err := form.NextRawPart()
		if err == io.EOF { // not errors.Is: a wrapped EOF is a body that broke off
			return "", nil, err
		} else if err != nil {
			return "", nil, badRequest("the form is malformed, or broke off: %.200v", err)
		}
		return part.FileName(), limitedBody{http.MaxBytesReader(nil, part, maxUpload)}, nil
	})
}

// submit cannot be made to read a path on the server: a job.File's Source is not in its JSON.
func (h *handler) submit(r *http.Request, set job.Set) (jobList, error) {
	if len(set.Jobs)+len(set.Routes) == 0 {
		return jobList{}, badRequest(`there is nothing to submit; send {"jobs": [...]}`)
	}
	jobs, err := h.scheduler.SubmitOnce(forOwner(r), r.Header.Get("Idempotency-Key"), set)
	if err != nil {
		return jobList{}, err
	}
	schedules, err := h.schedulesOf(forOwner(r), &set)
	return jobList{Jobs: jobs, Schedules: schedules}, err
}

func (h *handler) jobs(r *http.Request) (status.JobPage, error) {
	p := parametersOf(r)
	filter := status.JobFilter{State: p.state(), Search: p.query.Get("search"), Before: uint64(p.position("before")), Limit: p.limit()}
	if p.err != nil {
		return status.JobPage{}, p.err
	}
	return h.scheduler.Jobs(r.Context(), filter)
}

func (h *handler) job(r *http.Request) (status.Job, error) {
	p := parametersOf(r)
	wait := p.duration("wait", maxWait)
	if p.err != nil {
		return status.Job{}, p.err
	}
	j, err := h.scheduler.Job(r.Context(), r.PathValue("job"))
	if err != nil || wait == 0 || j.Settled() {
		return j, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), wait)
	defer cancel()
	settled, err := h.scheduler.Wait(ctx, Ref(&j))
	if errors.Is(err, context.DeadlineExceeded) {
		return h.scheduler.Job(r.Context(), Ref(&j))
	}
	return settled, err
}

func (h *handler) deleteJob(r *http.Request) error {
	return h.scheduler.Delete(r.Context(), r.PathValue("job"))
}

func (h *handler) cancel(r *http.Request) (status.Job, error) {
	return h.scheduler.Cancel(r.Context(), r.PathValue("job"))
}

func (h *handler) retry(r *http.Request, request retryRequest) (status.Job, error) {
	if request.Tasks != nil {
		return h.scheduler.RetryTasks(r.Context(), r.PathValue("job"), request.Tasks, request.Job)
	}
	return h.scheduler.Retry(r.Context(), r.PathValue("job"), request.Job)
}

func (h *handler) scale(r *http.Request, request scaleRequest) (status.Job, error) {
	if request.Instances == nil {
		return status.Job{}, badRequest(`say how many instances to keep: {"instances": N}`)
	}
	return h.scheduler.Scale(r.Context(), r.PathValue("job"), *request.Instances)
}

func (h *handler) routes(*http.Request) (routeList, error) {
	return routeList{append([]job.Route{}, h.scheduler.Directory().Routes...)}, nil
}

func (h *handler) deleteRoute(r *http.Request) error {
	return h.scheduler.DeleteRoute(r.Context(), r.PathValue("model"))
}
