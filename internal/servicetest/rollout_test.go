package servicetest

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"example.com/mesos-scheduler/internal/testcluster"
	"example.com/mesos-scheduler/status"
)

func TestRollingUpdateUnderLoad(t *testing.T) {
	t.Parallel()
	s := serve(t, testcluster.Start(t))
	s.submit(echo{name: "llama", instances: 2, release: "old"}.String())
	s.settled("llama", 1, 2)
	load := s.startLoad("llama")
	load.reaches("old", 2)

	// A request that is sent to one of these too early fails.
	s.submit(echo{name: "llama", instances: 2, release: "new", flags: "-load 500ms"}.String())
	s.until("llama", "the rollout to end", func(service status.Service) bool {
		if service.Healthy < 2 {
			t.Fatalf("an old instance left before a new one was healthy: %+v", service)
		}
		return service.Version == 2 && service.Rollout == status.RolloutDone
	})
	s.settled("llama", 2, 2)
	load.reaches("new", 2)
}

func TestRollingUpdateWithNoRoomForAnExtra(t *testing.T) {
	t.Parallel()
	full := testcluster.Plain()
	full.CPUs = 0.1 // one instance on each of the two agents
	s := serve(t, testcluster.Local(t, full).Addr())
	s.submit(echo{name: "llama", instances: 2, release: "old"}.String())
	s.settled("llama", 1, 2)
	load := s.startLoad("llama")
	load.reaches("old", 2)

	s.submit(echo{name: "llama", instances: 2, release: "new"}.String())
	s.settled("llama", 2, 2)
	load.reaches("new", 2)
}

func TestScalingUnderLoad(t *testing.T) {
	t.Parallel()
	s := serve(t, testcluster.Start(t))
	s.submit(echo{name: "llama", instances: 1, release: "only"}.String())
	s.settled("llama", 1, 1)
	load := s.startLoad("llama")
	for _, instances := range []int{3, 1} {
		must(s.Scale(t.Context(), "llama", instances))(t)
		s.settled("llama", 1, instances)
		load.reaches("only", instances)
	}
}

func TestRolloutThatNeverGetsHealthy(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ flags, keys, why string }{
		"it loads for ever": {"-load 1h", "rollout_timeout: 2s", "not healthy within 2s"},
		"it crashes":        {"-no-such-flag", "", "exit status 2"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := serve(t, testcluster.Start(t))
			good := echo{name: "llama", instances: 2, release: "old"}.String()
			s.submit(good)
			before := healthy(s.settled("llama", 1, 2), 1)
			load := s.startLoad("llama")

			s.submit(echo{name: "llama", instances: 2, release: "new", flags: test.flags, keys: test.keys}.String())
			if service := s.wait("llama").Service; service.Rollout != status.RolloutStopped || !strings.Contains(service.RolloutMessage, test.why) {
				t.Errorf("the rollout is %s, because %q; want it stopped, because of %q", service.Rollout, service.RolloutMessage, test.why)
			}
			s.settled("llama", 1, 2)
			load.reaches("old", 2)

			s.submit(good)
			after := s.until("llama", "the way back", func(service status.Service) bool { return service.Rollout == status.RolloutDone })
			if !slices.Equal(healthy(after, 1), before) {
				t.Errorf("the old instances were %v, and are %v", before, healthy(after, 1))
			}
		})
	}
}

func TestRestartHalfwayThroughARollout(t *testing.T) {
	t.Parallel()
	s := serve(t, testcluster.Start(t))
	s.submit(echo{name: "llama", instances: 3, release: "old"}.String())
	s.settled("llama", 1, 3)
	s.submit(echo{name: "llama", instances: 3, release: "new", flags: "-load 1s"}.String())
	halfway := s.until("llama", "a new instance", func(service status.Service) bool { return len(healthy(service, 2)) > 0 })
	s.stop()

	s.open()
	if stored := s.Directory().Services["llama"]; len(healthy(stored, 1)) == 0 || stored.Rollout != status.RolloutRunning {
		t.Fatalf("the rollout is not halfway: %+v", stored)
	}
	if code := statusOf(t, "http://"+s.listen+"/discovery/prometheus"); code != http.StatusServiceUnavailable {
		t.Errorf("before the master has said what runs, discovery answers %d", code)
	}
	load := s.startLoad("llama")
	load.reaches("old", 1) // from the store alone
	s.connect()

	done := s.settled("llama", 2, 3)
	load.reaches("new", 3)
	if kept := healthy(halfway, 2)[0]; !slices.Contains(healthy(done, 2), kept) {
		t.Errorf("the new instance at %s was not adopted: %+v", kept, done)
	}
	// A launch that the stop cut short is repeated, but no instance may start twice.
	startedTwice := func(task status.Task) bool {
		return len(slices.DeleteFunc(slices.Clone(task.Attempts), func(a status.Attempt) bool { return a.Started.IsZero() })) > 1
	}
	if launched := must(s.Tasks(t.Context(), "llama", status.TaskFilter{}))(t).Tasks; len(launched) != 6 || slices.ContainsFunc(launched, startedTwice) {
		t.Errorf("want 3 old and 3 new instances, each started once: %+v", launched)
	}
	if code := statusOf(t, "http://"+s.listen+"/discovery/prometheus"); code != http.StatusOK {
		t.Errorf("after the recovery, discovery answers %d", code)
	}
}
