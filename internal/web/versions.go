package web

import (
	"context"
	"net/http"
	"slices"

	"example.com/mesos-scheduler/status"
)

// CanRestart is false while a rollout has stopped at a version that the service does not stay on.
func (p jobPage) CanRestart() bool {
	s := p.Job.Service
	isOther := func(i status.Instance) bool { return i.Version != s.Version }
	return p.CanCancel() && (s.Rollout != status.RolloutStopped || !slices.ContainsFunc(s.Instances, isOther))
}

// rollback always names its version, so that a form sent twice does not go back twice.
func (d *Dashboard) rollback(w http.ResponseWriter, r *http.Request) {
	d.action(func(ctx context.Context, ref string) (status.Job, error) {
		version, err := wholeNumber("the version", r.PathValue("version"))
		if err != nil {
			return status.Job{}, err
		}
		return d.scheduler.Rollback(ctx, ref, version)
	})(w, r)
}

func versionTone(outcome status.VersionOutcome) status.State {
	switch outcome {
	case status.VersionGood:
		return status.Succeeded
	case status.VersionPending:
		return status.Running
	case status.VersionStopped:
		return status.Failed
	}
	return status.Cancelled
}
