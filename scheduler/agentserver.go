package scheduler

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"example.com/mesos-scheduler/internal/calls"
	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/discovery"
	"example.com/mesos-scheduler/internal/inputs"
)

// listenForAgents opens the listener for artifacts, and sets up the builder with its URL.
func (s *Scheduler) listenForAgents(lastPort int) (net.Listener, error) {
	listener, err := s.listen(lastPort)
	if err != nil {
		return nil, err
	}
	baseURL, err := s.advertisedURL(listener)
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	key, err := s.store.LinkKey()
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	links := &inputs.Links{Finder: s.inputs, BaseURL: baseURL, Key: key, Open: s.openOutput, Logger: s.config.Logger}
	s.builder = calls.Builder{Outputs: links, BaseURL: baseURL, User: s.config.User, UserIsChosen: !s.config.userIsDefault,
		Docker: s.config.Docker, OpenInput: s.openInput, Inputs: s.inputs.Task}
	s.builder.SecretsURL = s.secrets.delivery().URL
	return listener, nil
}

func (s *Scheduler) listen(lastPort int) (net.Listener, error) {
	if address := s.config.ArtifactListen; address != "" {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			return nil, invalidf("cannot serve artifacts: %v; choose another --artifact-listen", err)
		}
		return listener, nil
	}
	host := "" // an advertised name may lead to any of our addresses
	if s.config.Advertise == "" || s.config.embedded() {
		var err error
		if host, err = s.routeToMaster(); err != nil {
			return nil, err
		}
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(lastPort)))
	if err != nil && lastPort != 0 {
		// Launches that are still fetching from the old port fail, and run again for free.
		s.config.Logger.Debug("the last artifact port is taken", "error", err)
		return s.listen(0)
	}
	return listener, err
}

func (s *Scheduler) routeToMaster() (string, error) {
	ctx, cancel := context.WithTimeout(s.ctx, 2500*time.Millisecond)
	defer cancel()
	ip, err := s.master.LocalIP(ctx)
	if err != nil {
		return "", core.Refuse(ErrUnreachable, "cannot reach the master at %s: %v", s.master, err)
	}
	return ip.String(), nil
}

func (s *Scheduler) advertisedURL(listener net.Listener) (string, error) {
	address, advertise := listener.Addr().(*net.TCPAddr), s.config.Advertise
	if advertise == "" {
		advertise = address.IP.String()
		if address.IP.IsUnspecified() {
			var err error
			if advertise, err = s.routeToMaster(); err != nil {
				return "", err
			}
		}
	}
	if !strings.Contains(advertise, "://") {
		if _, _, err := net.SplitHostPort(advertise); err != nil {
			advertise = net.JoinHostPort(strings.Trim(advertise, "[]"), strconv.Itoa(address.Port))
		}
		advertise = "http://" + advertise
	}
	if parsed, err := url.Parse(advertise); err != nil || parsed.Hostname() == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return "", invalidf("--advertise %q is not a host, a host:port or an http URL", s.config.Advertise)
	}
	return strings.TrimSuffix(advertise, "/"), nil
}

// earlierURL is our URL as it was with the port of the last start, which is all that format 1 has of it.
func (s *Scheduler) earlierURL(listener net.Listener, lastPort int) string {
	if host, found := strings.CutSuffix(s.builder.BaseURL, ":"+strconv.Itoa(portOf(listener))); found && lastPort != 0 {
		return host + ":" + strconv.Itoa(lastPort)
	}
	return s.builder.BaseURL
}

// warnOfServices logs the services whose instances were given another URL.
func (s *Scheduler) warnOfServices() {
	for name, service := range s.Directory().Services {
		if service.Warning != "" {
			s.config.Logger.Warn(name + ": " + service.Warning)
		}
	}
}

func portOf(listener net.Listener) int { return listener.Addr().(*net.TCPAddr).Port }

// serveAgents serves what agents and tasks may read without a token.
func (s *Scheduler) serveAgents(listener net.Listener) {
	mux := http.NewServeMux()
	s.hub.Route(mux)
	s.secrets.delivery().Route(mux)
	mux.Handle("/discovery/", discovery.Handler(s.Directory))
	for prefix, files := range map[string]http.Handler{"/artifacts/": s.artifacts.Handler(), inputs.LinkPrefix: s.builder.Outputs} {
		mux.HandleFunc(prefix, func(w http.ResponseWriter, r *http.Request) {
			s.config.Metrics.ArtifactRequested()
			files.ServeHTTP(w, r)
		})
	}
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute,
		ErrorLog: slog.NewLogLogger(s.config.Logger.Handler(), slog.LevelDebug)}
	context.AfterFunc(s.ctx, func() { _ = server.Close() })
	s.config.Metrics.WorkerStarted("artifact-server")
	s.workers.Go(func() { s.stop(fmt.Errorf("serving artifacts: %w", server.Serve(listener))) })
}
