package server

// This file is a server with peers. Its ports and its gateway last as long as the
// process. A scheduler, with its API and dashboard, lasts for a term as the leader.

import (
	"context"
	"errors"
	"hash/crc32"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/internal/peers"
	"example.com/mesos-scheduler/internal/peers/term"
	"example.com/mesos-scheduler/internal/web"
	"example.com/mesos-scheduler/metrics"
	"example.com/mesos-scheduler/scheduler"
)

// StartPeer is Start for one of a group. The server has a Peer, and no Scheduler or Dashboard. It connects
// to the master whenever it leads, and calls connect for that, which must return once the scheduler stops.
func StartPeer(config Config, group peers.Config, connect func(*scheduler.Scheduler) error) (_ *Server, err error) {
	s, err := listen(config)
	if err != nil {
		return nil, err
	}
	if s.Peer, err = peers.Open(group); err != nil {
		return nil, errors.Join(err, s.listener.Close())
	}
	role, err := s.openStandby()
	if err == nil && config.Gateway.Listen != "" {
		err = s.openGateway(behindGateway{s.Peer.Directory, s.Peer.ReportLoad, s.Peer.InstanceKey})
	}
	if err != nil {
		return nil, errors.Join(err, s.closePeer(), s.listener.Close())
	}
	role.Lead = func(t *term.Term, serve func(peers.Leader)) error { return s.lead(t, serve, connect) }
	s.Peer.Start(role)
	metrics.RegisterPeers(s.Registry, s.Peer.Describe)
	s.Peer.AwaitFirstAnswers()
	s.workers.Go(s.standby.serve)
	s.serveGateway()
	s.serveSite(api.NewPeerServer(api.PeerConfig{Metrics: prometheus.GathererFunc(s.gather), Directory: s.Peer.RecoveredDirectory, Logger: s.logger,
		PassOn: func(patience time.Duration, refuse func(http.ResponseWriter, *http.Request, error)) http.Handler {
			return s.Peer.PassOn(peers.Site, patience, refuse)
		}}))
	return s, nil
}

// gather has a scheduler's metrics only on the leader, so that a sum over all peers counts nothing twice.
func (s *Server) gather() ([]*dto.MetricFamily, error) {
	if own := s.termMetrics.Load(); own != nil {
		return prometheus.Gatherers{s.Registry, own}.Gather()
	}
	return s.Registry.Gather()
}

// lead runs a scheduler for one term.
func (s *Server) lead(t *term.Term, serve func(peers.Leader), connect func(*scheduler.Scheduler) error) error {
	config, registry := s.config.Scheduler, prometheus.NewRegistry()
	config.Term, config.Metrics, config.WebURL = t, metrics.NewScheduler(registry), s.URL()
	own, err := scheduler.Open(config)
	if err != nil {
		return err
	}
	s.termMetrics.Store(registry)
	defer s.termMetrics.Store(nil)
	gatherer := prometheus.GathererFunc(s.gather)
	dashboard := web.New(own, gatherer, s.GatewayURL(), s.logger)
	site := api.NewServer(api.Config{Scheduler: own, Metrics: gatherer, Dashboard: dashboard, Logger: s.logger, Token: s.Peer.Token(),
		// Whichever peer leads, a browser's cookie must have the same name.
		Port: int(crc32.ChecksumIEEE([]byte(s.Peer.Group())) >> 1), GatewayURL: s.GatewayURL(), Pprof: s.config.Pprof})
	config.Metrics.WorkerStarted("api-server")

	ctx, stopSampling := context.WithCancel(t.Context)
	var sampling sync.WaitGroup
	sampling.Go(func() { dashboard.Run(ctx) })
	serve(peers.Leader{Site: site.Handler, Agents: t.Agents, Directory: own.Directory, ReportLoad: own.ReportLoad})
	err = connect(own)
	stopSampling()
	sampling.Wait()
	return errors.Join(err, own.Close())
}

func (s *Server) closePeer() error {
	if s.standby == nil {
		return s.Peer.Close()
	}
	return errors.Join(s.Peer.Close(), s.standby.close())
}
