package api_test

import (
	"errors"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

func TestASecretIsItsOwnersAloneAndLeavesEvents(t *testing.T) {
	r := openRig(t, scheduler.Config{StateDir: t.TempDir(), WorkerBinary: os.Args[0]}) // nothing is launched
	ann := clientOf(t, r.server.URL(), must(r.client.AddUser(r.ctx, "ann", scheduler.UserSettings{}))(t))
	check(t, ann.SetSecret(r.ctx, "key", "hunter2"))
	if own, admins := must(ann.Secrets(r.ctx))(t), must(r.client.Secrets(r.ctx))(t); len(own) != 1 || len(admins) != 0 {
		t.Errorf("ann has %v, and the admin %v", own, admins)
	}
	if err := r.client.DeleteSecret(r.ctx, "key"); !errors.Is(err, scheduler.ErrNotFound) {
		t.Errorf("deleting another's secret: %v", err)
	}
	// A job gets its owner's secrets, so the admin's schedule neither finds ann's nor holds it.
	yearly := shell("yearly", "true")
	yearly.Secrets, yearly.Schedule = map[string]string{"KEY": "key"}, &job.Schedule{Cron: "@yearly"}
	if _, err := r.client.Submit(r.ctx, "", job.Set{Jobs: []job.Spec{yearly}}); !errors.Is(err, scheduler.ErrInvalid) || !strings.Contains(err.Error(), "admin has no secret key") {
		t.Errorf("submitting with another's secret: %v", err)
	}
	check(t, r.client.SetSecret(r.ctx, "key", "other"))
	r.submit(yearly)
	check(t, ann.DeleteSecret(r.ctx, "key"))

	var got []string
	for _, event := range must(r.scheduler.Events(r.ctx, status.EventFilter{}))(t).Events {
		if event.Kind == status.EventSecret {
			got = append(got, event.User+" "+event.Text)
		}
	}
	if want := []string{"ann set the secret key", "admin set the secret key", "ann deleted the secret key"}; !slices.Equal(got, want) {
		t.Errorf("got the events %q, want %q", got, want)
	}
}

func TestABadSecretIsNotRepeated(t *testing.T) {
	r := newRig(t)
	for _, body := range []string{`{"hunter2": 1}`, `{"value": ["hunter2"]}`, `{"value": "hunter2\u0000"}`, `hunter2`, ``} {
		if got := r.call(http.MethodPut, "/secrets/key", body); got.status != http.StatusBadRequest || strings.Contains(got.body+r.log.String(), "hunter") {
			t.Errorf("%s: got %d %s", body, got.status, got.body)
		}
	}
}
