// Package server wires a scheduler to all that it serves over HTTP: the API,
// the dashboard, metrics and the inference gateway. Commands and tests start
// theirs here, so tests run what users run.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/internal/peers"
	"example.com/mesos-scheduler/internal/web"
	"example.com/mesos-scheduler/metrics"
	"example.com/mesos-scheduler/scheduler"
)

// answerGrace is how long Close lets answers that are under way finish.
const answerGrace = time.Second

// Config describes a server. Scheduler.StateDir, Listen and Token are required.
type Config struct {
	// Scheduler gets its Metrics and WebURL from Start. Its Logger is that of every part.
	Scheduler scheduler.Config
	// Listen is the host:port of the API, the dashboard and metrics.
	Listen string
	// TLS, if set, makes that address serve https.
	TLS   *tls.Config
	Token string
	// Pprof serves Go's profiles at /debug/pprof/.
	Pprof bool
	// Gateway is off unless its Listen is set.
	Gateway GatewayConfig
	// Middleware lets a test watch or break the requests to Listen.
	Middleware []func(http.Handler) http.Handler
}

// ListenError is an address that could not be bound.
type ListenError struct {
	// Gateway tells the gateway's address from that of the API.
	Gateway bool
	Err     error
}

func (e *ListenError) Error() string { return e.Err.Error() }
func (e *ListenError) Unwrap() error { return e.Err }

// Server is a running scheduler with its HTTP servers.
type Server struct {
	Scheduler *scheduler.Scheduler
	Registry  *prometheus.Registry
	Dashboard *web.Dashboard
	// Peer is set by StartPeer, in place of Scheduler and Dashboard.
	Peer *peers.Peer

	config   Config
	logger   *slog.Logger
	listener net.Listener
	site     *http.Server
	// endRequests ends followed logs and long waits, and the dashboard's sampling.
	endRequests context.CancelFunc
	gateway     *runningGateway // nil if it is off
	workers     sync.WaitGroup

	// standby is set for a peer, and termMetrics while that leads.
	standby     *standby
	termMetrics atomic.Pointer[prometheus.Registry]
}

// Start opens the scheduler's state and serves until Close. It does not connect
// to the master, so that the caller can look at the state first.
func Start(config Config) (_ *Server, err error) {
	s, err := listen(config)
	if err != nil {
		return nil, err
	}
	config.Scheduler.Metrics, config.Scheduler.WebURL = metrics.NewScheduler(s.Registry), s.URL()
	if s.Scheduler, err = scheduler.Open(config.Scheduler); err != nil {
		return nil, errors.Join(err, s.listener.Close())
	}
	if config.Gateway.Listen != "" {
		reportLoad := func(inFlight map[string]float64) { s.Scheduler.ReportLoad("local", inFlight) }
		if err := s.openGateway(behindGateway{s.Scheduler.Directory, reportLoad, s.Scheduler.Secrets().InstanceKey}); err != nil {
			return nil, errors.Join(err, s.Scheduler.Close(), s.listener.Close())
		}
	}
	s.serveGateway()
	s.startSite()
	config.Scheduler.Metrics.WorkerStarted("api-server")
	return s, nil
}

func listen(config Config) (s *Server, err error) {
	s = &Server{config: config, Registry: prometheus.NewRegistry(), logger: cmp.Or(config.Scheduler.Logger, slog.New(slog.DiscardHandler))}
	s.Registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	if s.listener, err = net.Listen("tcp", config.Listen); err != nil {
		return nil, &ListenError{Err: err}
	}
	return s, nil
}

// startSite serves the API, the dashboard and metrics.
func (s *Server) startSite() {
	s.Dashboard = web.New(s.Scheduler, s.Registry, s.GatewayURL(), s.logger)
	ctx := s.serveSite(api.NewServer(api.Config{Scheduler: s.Scheduler, Metrics: s.Registry, Dashboard: s.Dashboard, Logger: s.logger,
		Token: s.config.Token, Port: s.Addr().Port, GatewayURL: s.GatewayURL(), Pprof: s.config.Pprof}))
	s.workers.Go(func() { s.Dashboard.Run(ctx) })
}

// serveSite returns the context of its requests.
func (s *Server) serveSite(site *http.Server) (ctx context.Context) {
	ctx, s.endRequests = context.WithCancel(context.Background())
	s.site = site
	s.site.BaseContext = func(net.Listener) context.Context { return ctx }
	for _, wrap := range s.config.Middleware {
		s.site.Handler = wrap(s.site.Handler)
	}
	listener := s.listener
	if s.config.TLS != nil {
		listener = tls.NewListener(listener, s.config.TLS)
	}
	s.workers.Go(func() {
		if err := s.site.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			s.logger.Error("the API and the dashboard have stopped", "error", err)
		}
	})
	return ctx
}

// Close stops every part. The gateway drains first, since instances on the
// embedded cluster end with the scheduler.
func (s *Server) Close() (err error) {
	if s.gateway != nil {
		s.gateway.drain()
	}
	if s.Peer != nil {
		err = s.closePeer()
	} else {
		err = s.Scheduler.Close()
	}
	s.endRequests()
	ctx, cancel := context.WithTimeout(context.Background(), answerGrace)
	defer cancel()
	_ = s.site.Shutdown(ctx) // the next line ends what has not finished
	_ = s.site.Close()
	s.workers.Wait()
	return err
}

// Addr returns the bound address of the API and the dashboard.
func (s *Server) Addr() *net.TCPAddr { return s.listener.Addr().(*net.TCPAddr) }

// Host returns the host as Listen spells it, or this machine's name if that means every address.
func (s *Server) Host() string {
	if s.Addr().IP.IsUnspecified() {
		return machineName()
	}
	host, _, _ := net.SplitHostPort(s.config.Listen) // net.Listen has checked it
	return host
}

func machineName() string {
	name, _ := os.Hostname()
	return cmp.Or(name, "localhost")
}

// URL returns the address of the API and the dashboard, with no path.
func (s *Server) URL() string { return s.URLAt(s.Host()) }

// URLAt is URL with another name for the host.
func (s *Server) URLAt(host string) string {
	scheme := "http://"
	if s.config.TLS != nil {
		scheme = "https://"
	}
	return scheme + net.JoinHostPort(host, strconv.Itoa(s.Addr().Port))
}
