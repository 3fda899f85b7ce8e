package core_test

import (
	"errors"
	"testing"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/status"
)

func TestARetryThatMissesAFailedTaskIsRefused(t *testing.T) {
	s := newScript(t)
	s.do("given submit {name: a, count: 2} | subscribed | offers a1 cpus=2 | agent a.1.0.1 FAILED")
	retry := core.Retry{Job: 1, Ended: s.core.Unsuccessful(1), Tasks: s.disk.TasksOf(1, status.Failed)}
	s.do("agent a.1.1.1 FAILED")
	if _, err := s.core.Step(s.now, retry); !errors.Is(err, core.ErrStale) {
		t.Errorf("the retry gave %v, want ErrStale", err)
	}
}
