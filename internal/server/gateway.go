package server

import (
	"context"
	"crypto/tls"
	"net"
	"strconv"
	"time"

	"example.com/mesos-scheduler/internal/gateway"
	"example.com/mesos-scheduler/metrics"
	"example.com/mesos-scheduler/status"
)

// GatewayConfig describes the inference gateway.
type GatewayConfig struct {
	// Listen is its host:port.
	Listen string
	// TLS, if set, makes that address serve https.
	TLS *tls.Config
	// These are as in [gateway.Config].
	Key                              string
	Paths, Origins                   []string
	NoAffinity                       bool
	MaxBody, MaxBuffered, MaxWaiting int
	WakeTimeout                      time.Duration
	// Drain is how long Close lets its answers go on.
	Drain time.Duration
}

type runningGateway struct {
	*gateway.Gateway
	listener  net.Listener
	url       string
	drainTime time.Duration
}

// behindGateway is what a gateway needs of its scheduler, or of its peer.
type behindGateway struct {
	directory   func() *status.Directory
	reportLoad  func(inFlight map[string]float64)
	instanceKey func(service, secret string) (string, error)
}

func (s *Server) openGateway(behind behindGateway) error {
	config := s.config.Gateway
	listener, err := net.Listen("tcp", config.Listen)
	if err != nil {
		return &ListenError{Gateway: true, Err: err}
	}
	if config.Key == "" && !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		s.logger.Warn("whoever can reach the gateway can use its models; --gateway-key-file sets a key")
	}
	g := gateway.New(gateway.Config{Directory: behind.directory, ReportLoad: behind.reportLoad, InstanceKey: behind.instanceKey,
		Key: config.Key, MaxBody: config.MaxBody, MaxBuffered: config.MaxBuffered, Paths: config.Paths, Origins: config.Origins,
		NoAffinity: config.NoAffinity, MaxWaiting: config.MaxWaiting, WakeTimeout: config.WakeTimeout,
		Metrics: metrics.NewGateway(s.Registry), Logger: s.logger})
	scheme := "http://"
	if config.TLS != nil {
		scheme, listener = "https://", tls.NewListener(listener, config.TLS)
	}
	s.gateway = &runningGateway{Gateway: g, listener: listener, url: scheme + gatewayBase(listener.Addr().(*net.TCPAddr)), drainTime: config.Drain}
	return nil
}

func (s *Server) serveGateway() {
	if s.gateway == nil {
		return
	}
	s.workers.Go(func() {
		if err := s.gateway.Serve(s.gateway.listener); err != nil {
			s.logger.Error("the gateway has stopped", "error", err)
		}
	})
}

// gatewayBase names this machine where the gateway listens on every address, since [::] is of no use to a client.
func gatewayBase(bound *net.TCPAddr) string {
	host := bound.IP.String()
	if bound.IP.IsUnspecified() {
		host = machineName()
	}
	return net.JoinHostPort(host, strconv.Itoa(bound.Port)) + "/v1"
}

func (g *runningGateway) drain() {
	ctx, cancel := context.WithTimeout(context.Background(), g.drainTime)
	defer cancel()
	g.Shutdown(ctx)
}

// GatewayURL returns the base URL for OpenAI's clients, or "" if the gateway is off.
func (s *Server) GatewayURL() string {
	if s.gateway == nil {
		return ""
	}
	return s.gateway.url
}
