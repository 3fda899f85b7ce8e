// Package reach finds instances that listen on the wrong address. Mesos checks
// health on 127.0.0.1, while requests go to the agent's address, so a server
// that listens on only one of them is healthy and unreachable, or the reverse.
// What it finds is only a warning: it changes no instance's health.
package reach

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

const (
	interval     = 2 * time.Second
	probeTimeout = 2 * time.Second
	probesAtOnce = 16
)

// Watcher tries instances from this machine. Its zero value is ready.
type Watcher struct {
	mu       sync.Mutex
	findings map[target]*finding
}

// target is an instance in one state of health. A change of it is tried anew.
type target struct {
	service, address string
	index, restarts  int
	healthy          bool
}

type finding struct {
	// oddSince is when what we see at its address began to differ from what Mesos says.
	oddSince time.Time
	settled  bool
	warning  string
}

// targetOf is false for an instance that Mesos checks at the address of its requests, or by no port.
func targetOf(service string, instance *status.Instance) (target, bool) {
	if instance.Check == nil || !instance.Running || instance.Health == status.HealthDraining {
		return target{}, false
	}
	address := instance.Addresses[instance.Check.Port]
	host, _, err := net.SplitHostPort(address)
	return target{service, address, instance.Index, instance.Restarts, instance.Health == status.HealthHealthy},
		err == nil && host != "127.0.0.1" && host != "localhost"
}

// Run looks at the latest directory again and again, until ctx ends, and logs each warning once.
func (w *Watcher) Run(ctx context.Context, directory func() *status.Directory, logger *slog.Logger) {
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-time.After(interval):
			w.Look(ctx, now, directory(), logger)
		}
	}
}

// Look tries each instance of which nothing is settled yet.
func (w *Watcher) Look(ctx context.Context, now time.Time, directory *status.Directory, logger *slog.Logger) {
	findings := map[target]*finding{}
	var probes errgroup.Group
	probes.SetLimit(probesAtOnce)
	for name, service := range directory.Services {
		for i := range service.Instances {
			t, ok := targetOf(name, &service.Instances[i])
			if !ok {
				continue
			}
			f := w.finding(t)
			if findings[t] = &f; f.settled {
				continue
			}
			probes.Go(func() error {
				if f.update(ctx, now, t, &service.Instances[i]); f.warning != "" {
					logger.Warn(fmt.Sprintf("%s: instance %d %s", name, t.index, f.warning))
				}
				return nil
			})
		}
	}
	_ = probes.Wait() // none fails
	w.mu.Lock()
	defer w.mu.Unlock()
	w.findings = findings
}

func (w *Watcher) finding(t target) finding {
	w.mu.Lock()
	defer w.mu.Unlock()
	if f := w.findings[t]; f != nil {
		return *f
	}
	return finding{}
}

// Warning says what is wrong with the address that an instance listens on, or is "".
func (w *Watcher) Warning(service string, instance *status.Instance) string {
	if t, ok := targetOf(service, instance); ok {
		return w.finding(t).warning
	}
	return ""
}

func (f *finding) update(ctx context.Context, now time.Time, t target, instance *status.Instance) {
	err := probe(ctx, t.address, instance.Check)
	// By then Mesos has run a whole check, and its word has reached us.
	patience := 2*time.Duration(instance.Check.Interval) + time.Duration(instance.Check.Timeout)
	switch {
	case t.healthy && !errors.Is(err, syscall.ECONNREFUSED):
		f.settled = true // silence may be a firewall between us and the agent
	case !t.healthy && err != nil:
		f.oddSince = time.Time{}
	case f.oddSince.IsZero():
		f.oddSince = now
	case now.Sub(f.oddSince) < patience:
	case t.healthy:
		f.settled, f.warning = true, "is healthy on 127.0.0.1, but refuses connections at "+t.address+", where requests go: make it listen on 0.0.0.0"
	default:
		f.settled, f.warning = true, "answers at "+t.address+", but Mesos's check on 127.0.0.1 does not pass: make it listen on 0.0.0.0"
		if instance.Check.Path != "" {
			f.warning += ", and see that the agent has curl"
		}
	}
}

// probe is Mesos's check, at another address.
func probe(ctx context.Context, address string, check *job.Health) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if check.Path == "" {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	}
	scheme := "http://"
	if check.HTTPS {
		scheme = "https://"
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, scheme+address+check.Path, nil)
	if err != nil {
		return err
	}
	// Mesos does not verify the certificate either, and only the status is read.
	transport := &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return errors.New(response.Status)
	}
	return nil
}
