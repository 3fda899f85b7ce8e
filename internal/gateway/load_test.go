package gateway

import (
	"context"
	"maps"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"example.com/mesos-scheduler/internal/testenv"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// autoscaling is directoryOf for services that all autoscale.
func autoscaling(served models, routes ...job.Route) *status.Directory {
	directory := directoryOf(served, routes...)
	for model, service := range directory.Services {
		service.Autoscale = &status.Autoscale{Models: []string{model}}
		directory.Services[model] = service
	}
	return directory
}

func TestLoadIsTheMeanSinceTheLastReport(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		directory := autoscaling(models{"v1": {"a", "b"}, "asleep": nil, "unused": nil}, route("chat", map[string]int{"v1": 1, "asleep": 1, "unused": 0}))
		b := balancerOf(&directory)
		reportsAfter := func(span time.Duration, v1, asleep float64) {
			t.Helper()
			time.Sleep(span)
			if got, want := b.load(), (map[string]float64{"v1": v1, "asleep": asleep, "unused": 0}); !maps.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		}
		long, short := b.acquire("v1", nil, nil), b.acquire("v1", nil, nil)
		time.Sleep(time.Second / 4)
		b.release(short)
		reportsAfter(3*time.Second/4, 1.25, 0)

		directory = autoscaling(models{"v1": {"b"}, "asleep": nil, "unused": nil}, directory.Routes...) // its instance drains
		reportsAfter(time.Second, 1, 0)
		b.release(long)
		reportsAfter(time.Second, 0, 0)

		if got := sample(b, "chat", 100); got["b"] != 100 {
			t.Errorf("while one target of a route sleeps, requests went to %v", got)
		}
		reportsAfter(time.Second, leastLoad, leastLoad)

		directory = directoryOf(models{"v1": {"b"}})
		if got := b.load(); len(got) > 0 {
			t.Errorf("a service that does not autoscale is reported: %v", got)
		}
	})
}

// askLater posts in the background. It sends zero if the client has left.
func (r *rig) askLater(ctx context.Context) <-chan int {
	status := make(chan int, 1)
	go func() {
		response, err := r.client.Do(r.request(ctx, http.MethodPost, chatPath, strings.NewReader(askV1)))
		if err != nil {
			status <- 0
			return
		}
		response.Body.Close()
		status <- response.StatusCode
	}()
	return status
}

func (r *rig) hasWaiting(requests float64) {
	r.t.Helper()
	testenv.Eventually(r.t, "requests to wait", func() bool { return r.metric("mesos_scheduler_gateway_requests_waiting", "v1") == requests })
}

func TestRequestsWakeAModelAndWait(t *testing.T) {
	var reported atomic.Int32
	r := start(t, Config{MaxWaiting: 2, WakeTimeout: time.Hour, ReportLoad: func(load map[string]float64) { reported.Store(int32(load["v1"])) }},
		autoscaling(models{"v1": nil}))
	ctx, leave := context.WithCancel(t.Context())
	patient, impatient := r.askLater(t.Context()), r.askLater(ctx)
	r.hasWaiting(2)
	testenv.Eventually(t, "both to be reported", func() bool { return reported.Load() == 2 })
	r.post(askV1).wantError(t, http.StatusServiceUnavailable, "--gateway-max-waiting")
	leave()
	<-impatient
	r.hasWaiting(1)

	// Without a health check, an instance counts as healthy before it listens.
	r.directory.Store(autoscaling(models{"v1": {deadInstance(t)}}))
	testenv.Eventually(t, "the instance to be tried often", func() bool {
		r.balancer.mu.Lock()
		defer r.balancer.mu.Unlock()
		return r.balancer.turn > maxTries
	})
	r.directory.Store(autoscaling(models{"v1": {serveInstance(t, echo)}}))
	if got := <-patient; got != http.StatusOK {
		t.Errorf("the request that waited got %d", got)
	}
	r.wantLogged("passes an instance over")
}

func TestAWaitEnds(t *testing.T) {
	config := Config{MaxWaiting: 1, WakeTimeout: 100 * time.Millisecond, ReportLoad: func(map[string]float64) {}}
	for _, instances := range [][]string{nil, {deadInstance(t)}} {
		start(t, config, autoscaling(models{"v1": instances})).post(askV1).wantError(t, http.StatusServiceUnavailable, "--gateway-wake-timeout")
	}

	config.WakeTimeout = time.Hour
	crashing := autoscaling(models{"v1": {"a"}})
	crashing.Services["v1"].Instances[0].Health = status.HealthCrashLoop
	for _, hopeless := range []*status.Directory{crashing, directoryOf(nil)} {
		r := start(t, config, autoscaling(models{"v1": nil}))
		waiting := r.askLater(t.Context())
		r.hasWaiting(1)
		if r.directory.Store(hopeless); <-waiting != http.StatusServiceUnavailable {
			t.Error("the request was not refused")
		}
	}
}
