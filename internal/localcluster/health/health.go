// Package health runs a task's health check as Mesos's command executor does.
package health

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"math"
	"net"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/internal/localcluster/wire"
)

// Validate returns Mesos's objection to a health check, if it has one.
func Validate(check *mesos.HealthCheck) error {
	switch check.Type {
	case mesos.HealthCheck_COMMAND:
		if check.Command == nil {
			return wire.Refusef("Expecting 'command' to be set for COMMAND health check")
		}
		if check.Command.Value == nil {
			return wire.Refusef("Command health check must contain a shell command or an executable path")
		}
	case mesos.HealthCheck_HTTP:
		if check.HTTP == nil {
			return wire.Refusef("Expecting 'http' to be set for HTTP health check")
		}
		if scheme := check.HTTP.Scheme; scheme != nil && *scheme != "http" && *scheme != "https" {
			return wire.Refusef("Unsupported HTTP health check scheme: '%s'", *scheme)
		}
		if path := check.HTTP.Path; path != nil && !strings.HasPrefix(*path, "/") {
			return wire.Refusef("The path '%s' of HTTP health check must start with '/'", *path)
		}
	case mesos.HealthCheck_TCP:
		if check.TCP == nil {
			return wire.Refusef("Expecting 'tcp' to be set for TCP health check")
		}
	default:
		return wire.Refusef("HealthCheck must specify 'type'")
	}
	if !(min(check.GetDelaySeconds(), check.GetIntervalSeconds(), check.GetTimeoutSeconds(), check.GetGracePeriodSeconds()) >= 0) {
		return wire.Refusef("Expecting 'delay_seconds', 'interval_seconds', 'timeout_seconds' and 'grace_period_seconds' to be non-negative")
	}
	return nil
}

// Checker checks one task.
type Checker struct {
	Check *mesos.HealthCheck
	// Run runs the check's command in the task's sandbox until ctx ends, and reports whether it passed.
	Run func(ctx context.Context, command *mesos.CommandInfo) bool
	// Report gets the first pass, each failure, and the first pass after a failure.
	Report func(healthy, kill bool)
}

// Watch checks until ctx ends or the task is to be killed.
func (c Checker) Watch(ctx context.Context) {
	graceEnd := time.Now().Add(seconds(c.Check.GetGracePeriodSeconds()))
	var failures uint32
	passedOnce := false
	for wait := c.Check.GetDelaySeconds(); ; wait = c.Check.GetIntervalSeconds() {
		select {
		case <-ctx.Done():
			return
		case <-time.After(seconds(wait)):
		}
		err := c.probe(ctx)
		switch {
		case ctx.Err() != nil:
			return
		case errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE):
			// The cluster is short of file descriptors, which says nothing of the task.
		case err == nil:
			if !passedOnce || failures > 0 {
				c.Report(true, false)
			}
			passedOnce, failures = true, 0
		case passedOnce || time.Now().After(graceEnd):
			failures++
			kill := failures >= c.Check.GetConsecutiveFailures()
			if c.Report(false, kill); kill {
				return
			}
		}
	}
}

func (c Checker) probe(ctx context.Context) error {
	if timeout := c.Check.GetTimeoutSeconds(); timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, seconds(timeout))
		defer cancel()
	}
	switch c.Check.Type {
	case mesos.HealthCheck_HTTP:
		return probeHTTP(ctx, c.Check.HTTP)
	case mesos.HealthCheck_TCP:
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", loopback(c.Check.TCP.GetProtocol(), c.Check.TCP.Port))
		if err != nil {
			return err
		}
		return conn.Close()
	default:
		if !c.Run(ctx, c.Check.Command) {
			return errors.New("the command failed")
		}
		return nil
	}
}

func probeHTTP(ctx context.Context, check *mesos.HealthCheck_HTTPCheckInfo) error {
	url := cmp.Or(check.GetScheme(), "http") + "://" + loopback(check.GetProtocol(), check.Port) + check.GetPath()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	// Mesos does not verify the certificate either: it would not name the loopback address.
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	response.Body.Close()
	if response.StatusCode < http.StatusOK || response.StatusCode >= http.StatusBadRequest {
		return errors.New(response.Status)
	}
	return nil
}

func loopback(protocol mesos.NetworkInfo_Protocol, port uint32) string {
	host := "127.0.0.1"
	if protocol == mesos.IPv6 {
		host = "::1"
	}
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}

func seconds(s float64) time.Duration {
	return time.Duration(min(s, math.MaxInt32) * float64(time.Second))
}
