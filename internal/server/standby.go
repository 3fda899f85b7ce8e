package server

// This file is what every peer serves to agents, whether or not it leads.

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"net/netip"
	"time"

	"example.com/mesos-scheduler/artifacts"
	"example.com/mesos-scheduler/internal/agentport"
	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/internal/blobs"
	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/discovery"
	"example.com/mesos-scheduler/internal/inputs"
	"example.com/mesos-scheduler/internal/master"
	"example.com/mesos-scheduler/internal/peers"
	"example.com/mesos-scheduler/internal/results"
	"example.com/mesos-scheduler/scheduler"
)

// agentPatience is how long an agent's request waits for a leader. A worker gives a peer ten seconds.
const agentPatience = 5 * time.Second

type standby struct {
	peer   *peers.Peer
	place  *blobs.Place
	port   agentport.Port
	server *http.Server
	logger *slog.Logger
}

func (s *Server) openStandby() (role peers.Role, err error) {
	config := &s.config.Scheduler
	snapshot, err := s.Peer.Store().Load()
	if err != nil {
		return role, err
	}
	stored, err := core.New(core.Config{}, time.Now().UTC(), snapshot)
	if err != nil {
		return role, err
	}
	b := &standby{peer: s.Peer, logger: s.logger}
	if b.place, err = blobs.OpenPlace(blobs.Config{Location: config.Blobs, StateDir: config.StateDir}); err != nil {
		return role, err
	}
	if b.place.Location() == "" {
		err = errors.New("--blobs must be a place that all peers share, and not the state directory")
	} else {
		b.port, err = s.openAgentPort()
	}
	if err != nil {
		return role, errors.Join(err, b.place.Close())
	}
	b.server, s.standby = agentport.NewServer(b.handler(), s.logger), b
	return peers.Role{AgentPort: b.port, Blobs: b.place.Location(), Directory: stored.Directory()}, s.Peer.KeepAgentPort(b.port.Number())
}

func (s *Server) openAgentPort() (agentport.Port, error) {
	config := &s.config.Scheduler
	client, err := master.New(master.Config{Address: config.Master, TLS: config.MasterAccess.TLS})
	if err != nil {
		return agentport.Port{}, err
	}
	defer client.Close()
	last, err := s.Peer.AgentPort()
	if err != nil {
		return agentport.Port{}, err
	}
	return agentport.Open(context.Background(), agentport.Config{Listen: config.ArtifactListen, Advertise: config.Advertise, LastPort: last, Logger: s.logger,
		RouteToMaster: func(ctx context.Context) (netip.Addr, error) {
			ip, err := client.LocalIP(ctx)
			if err != nil {
				return ip, core.Refuse(scheduler.ErrUnreachable, "cannot reach the master at %s: %v", client, err)
			}
			return ip, nil
		}})
}

func (b *standby) handler() http.Handler {
	leader := b.peer.PassOn(peers.Agents, agentPatience, api.RefuseWithoutLeader)
	files := artifacts.OnShelf(b.place.Inputs)
	mux := http.NewServeMux()
	mux.Handle("/", leader)
	mux.Handle("/discovery/", discovery.Handler(b.peer.RecoveredDirectory))
	mux.Handle("/artifacts/", b.unlessLeading(files.Handler()))
	mux.Handle(inputs.LinkPrefix, b.unlessLeading(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// This peer's store may not have the commit yet that a link was made from.
		if !b.serveLink(files, w, r) {
			leader.ServeHTTP(w, r)
		}
	})))
	return mux
}

// unlessLeading leaves files to this peer's scheduler if it has one, which counts them and remembers its archives.
func (b *standby) unlessLeading(own http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if leading := b.peer.OwnAgents(); leading != nil {
			leading.ServeHTTP(w, r)
		} else {
			own.ServeHTTP(w, r)
		}
	})
}

// serveLink has written nothing if it returns false.
func (b *standby) serveLink(files *artifacts.Store, w http.ResponseWriter, r *http.Request) bool {
	records := b.peer.Store()
	key, err := records.LinkKey()
	if err != nil {
		return false
	}
	links := inputs.Links{Finder: inputs.NewFinder(files, records), Key: key, Open: results.Opener(b.place, records), Logger: b.logger}
	answer := &unlessRefused{ResponseWriter: w, header: http.Header{}}
	if links.ServeHTTP(answer, r); answer.status == 0 {
		answer.WriteHeader(http.StatusOK)
	}
	return answer.status < http.StatusBadRequest
}

// unlessRefused drops an answer that is an error.
type unlessRefused struct {
	http.ResponseWriter
	header http.Header
	status int
}

func (w *unlessRefused) Header() http.Header { return w.header }

func (w *unlessRefused) WriteHeader(status int) {
	if w.status = status; status < http.StatusBadRequest {
		maps.Copy(w.ResponseWriter.Header(), w.header)
		w.ResponseWriter.WriteHeader(status)
	}
}

func (w *unlessRefused) Write(p []byte) (int, error) {
	if w.status == 0 {
		w.WriteHeader(http.StatusOK)
	}
	if w.status >= http.StatusBadRequest {
		return len(p), nil
	}
	return w.ResponseWriter.Write(p)
}

func (b *standby) serve() {
	if err := b.server.Serve(b.port); !errors.Is(err, http.ErrServerClosed) {
		b.logger.Error("agents can no longer fetch from this peer", "error", err)
	}
}

func (b *standby) close() error {
	_ = b.server.Close()
	_ = b.port.Close() // if it was never served
	return b.place.Close()
}
