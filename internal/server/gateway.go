package server

import (
	"context"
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
	// Key, if set, is what its clients must send.
	Key string
	// MaxBody limits the bytes of one request's body, and MaxBuffered those of all that are held at once.
	MaxBody, MaxBuffered int
	// Drain is how long Close lets its answers go on.
	Drain time.Duration
}

type runningGateway struct {
	*gateway.Gateway
	listener  net.Listener
	url       string
	drainTime time.Duration
}

func (s *Server) openGateway(directory func() *status.Directory) error {
	config := s.config.Gateway
	listener, err := net.Listen("tcp", config.Listen)
	if err != nil {
		return &ListenError{Gateway: true, Err: err}
	}
	if config.Key == "" && !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		s.logger.Warn("whoever can reach the gateway can use its models; --gateway-key-file sets a key")
	}
	g := gateway.New(gateway.Config{Directory: directory, Key: config.Key, MaxBody: config.MaxBody, MaxBuffered: config.MaxBuffered,
		Metrics: metrics.NewGateway(s.Registry), Logger: s.logger})
	s.gateway = &runningGateway{Gateway: g, listener: listener, url: gatewayURL(listener.Addr().(*net.TCPAddr)), drainTime: config.Drain}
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

// gatewayURL names this machine where the gateway listens on every address, since [::] is of no use to a client.
func gatewayURL(bound *net.TCPAddr) string {
	host := bound.IP.String()
	if bound.IP.IsUnspecified() {
		host = machineName()
	}
	return "http://" + net.JoinHostPort(host, strconv.Itoa(bound.Port)) + "/v1"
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
