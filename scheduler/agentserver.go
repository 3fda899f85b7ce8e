package scheduler

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"strconv"
	"strings"

	"example.com/mesos-scheduler/internal/agentport"
	"example.com/mesos-scheduler/internal/calls"
	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/discovery"
	"example.com/mesos-scheduler/internal/inputs"
)

// listenForAgents opens the port for artifacts, unless a peer has it, and sets up the builder with its URL.
func (s *Scheduler) listenForAgents(lastPort int) (port agentport.Port, err error) {
	var peerURLs []string
	if t := s.config.Term; t != nil {
		port, peerURLs = t.AgentPort, t.AgentURLs
	} else {
		port, err = agentport.Open(s.ctx, agentport.Config{Listen: s.config.ArtifactListen, Advertise: s.config.Advertise, LastPort: lastPort,
			Local: s.config.embedded(), RouteToMaster: s.routeToMaster, Logger: s.config.Logger})
		if err != nil {
			return port, err
		}
		s.closers = append(s.closers, func() error { _ = port.Close(); return nil }) // its server may have closed it
	}
	key, err := s.store.LinkKey()
	links := &inputs.Links{Finder: s.inputs, BaseURL: port.URL, Key: key, Open: s.openOutput, Logger: s.config.Logger}
	s.builder = calls.Builder{Outputs: links, BaseURL: port.URL, PeerURLs: peerURLs, User: s.config.User, UserIsChosen: !s.config.userIsDefault,
		Docker: s.config.Docker, OpenInput: s.openInput, Inputs: s.inputs.Task}
	s.builder.SecretsURL = s.secrets.delivery().URL
	return port, err
}

func (s *Scheduler) routeToMaster(ctx context.Context) (netip.Addr, error) {
	ip, err := s.master.LocalIP(ctx)
	if err != nil {
		return ip, core.Refuse(ErrUnreachable, "cannot reach the master at %s: %v", s.master, err)
	}
	return ip, nil
}

// earlierURL is our URL as it was with the port of the last start, which is all that format 1 has of it.
func earlierURL(port agentport.Port, lastPort int) string {
	if host, found := strings.CutSuffix(port.URL, ":"+strconv.Itoa(port.Number())); found && lastPort != 0 {
		return host + ":" + strconv.Itoa(lastPort)
	}
	return port.URL
}

// warnOfServices logs the services whose instances were given another URL.
func (s *Scheduler) warnOfServices() {
	for name, service := range s.Directory().Services {
		if service.Warning != "" {
			s.config.Logger.Warn(name + ": " + service.Warning)
		}
	}
}

// serveAgents serves what agents and tasks may read without a token.
func (s *Scheduler) serveAgents(port agentport.Port) {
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
	s.config.Metrics.WorkerStarted("artifact-server")
	if t := s.config.Term; t != nil {
		t.Agents = mux
		return
	}
	server := agentport.NewServer(mux, s.config.Logger)
	context.AfterFunc(s.ctx, func() { _ = server.Close() })
	s.workers.Go(func() { s.stop(fmt.Errorf("serving artifacts: %w", server.Serve(port))) })
}
