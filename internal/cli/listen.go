package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/internal/web"
	"example.com/mesos-scheduler/scheduler"
)

// tokenFlags are how a server and its clients are given the token.
type tokenFlags struct {
	TokenFile string `env:"SCHEDULER_TOKEN_FILE" placeholder:"FILE" help:"A file with the API token. SCHEDULER_TOKEN may hold the token itself."`
}

// givenToken is empty if the user gave none.
func (f *tokenFlags) givenToken() (string, error) {
	if f.TokenFile != "" {
		return readSecret("--token-file", f.TokenFile)
	}
	token := strings.TrimSpace(os.Getenv("SCHEDULER_TOKEN"))
	if strings.ContainsAny(token, "\r\n") {
		return "", usagef("SCHEDULER_TOKEN must hold exactly one line")
	}
	return token, nil
}

// httpFlags are those of every command that serves the API and the dashboard.
type httpFlags struct {
	Listen     string `env:"SCHEDULER_LISTEN" placeholder:"ADDR" help:"The address of the dashboard, API and metrics (default: 127.0.0.1:64009 for serve, a free port for run)."`
	tokenFlags `embed:""`
	TLSCert    string `name:"tls-cert" env:"SCHEDULER_TLS_CERT" placeholder:"FILE" help:"Serve https, with the certificate chain in this PEM file."`
	TLSKey     string `name:"tls-key" env:"SCHEDULER_TLS_KEY" placeholder:"FILE" help:"The certificate's private key."`
	Pprof      bool   `env:"SCHEDULER_PPROF" help:"Serve Go's profiles at /debug/pprof/, behind the token."`
}

// frontDoor is where people, clients and Prometheus reach a scheduler.
type frontDoor struct {
	listener net.Listener
	host     string
	port     int
	tls      *tls.Config
	token    string
	// tokenFile is empty if the token is in no file.
	tokenFile string
	// linkToken keeps a token that the user chose out of logs.
	linkToken string
	pprof     bool

	server  *http.Server
	stop    context.CancelFunc
	workers sync.WaitGroup
}

// open binds the address. Unless a token is given, it is the one at
// keptTokenPath, made if need be, or without that path a random one.
func (f *httpFlags) open(defaultAddress, keptTokenPath string) (_ *frontDoor, err error) {
	d := &frontDoor{pprof: f.Pprof, tokenFile: f.TokenFile}
	if d.tls, err = f.tlsConfig(); err != nil {
		return nil, err
	}
	if d.token, err = f.givenToken(); err != nil {
		return nil, err
	}
	switch {
	case d.token != "":
		d.linkToken = api.Pass(d.token)
	case keptTokenPath != "":
		d.tokenFile = keptTokenPath
		if d.token, err = keepToken(keptTokenPath); err != nil {
			return nil, err
		}
	default:
		d.token = rand.Text()
	}

	address := cmp.Or(strings.TrimSpace(f.Listen), defaultAddress)
	if d.listener, err = net.Listen("tcp", address); err != nil {
		return nil, usagef("%w; give another host:port with --listen", err)
	}
	bound := d.listener.Addr().(*net.TCPAddr)
	d.port = bound.Port
	d.host, _, _ = net.SplitHostPort(address) // Listen has checked it
	if bound.IP.IsUnspecified() {
		name, _ := os.Hostname()
		d.host = cmp.Or(name, "localhost")
	}
	return d, nil
}

func (f *httpFlags) tlsConfig() (*tls.Config, error) {
	if f.TLSCert == "" && f.TLSKey == "" {
		return nil, nil
	}
	if f.TLSCert == "" || f.TLSKey == "" {
		return nil, usagef("--tls-cert and --tls-key go together")
	}
	certificate, err := tls.LoadX509KeyPair(f.TLSCert, f.TLSKey)
	if err != nil {
		return nil, usagef("--tls-cert and --tls-key: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}}, nil
}

// keepToken returns the token in a file, which it makes if there is none.
func keepToken(path string) (string, error) {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || (err == nil && info.Size() == 0) {
		if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
			err = os.WriteFile(path, []byte(rand.Text()+"\n"), 0o600)
		}
		if err != nil {
			return "", usagef("cannot keep a token: %w", err)
		}
	}
	return readSecret("the kept token", path)
}

func (d *frontDoor) isLoopback() bool { return d.listener.Addr().(*net.TCPAddr).IP.IsLoopback() }

func (d *frontDoor) url() string { return d.urlFor(d.host) }

func (d *frontDoor) urlFor(host string) string {
	scheme := "http"
	if d.tls != nil {
		scheme = "https"
	}
	return fmt.Sprintf("%s://%s", scheme, net.JoinHostPort(host, strconv.Itoa(d.port)))
}

// link opens the dashboard, and sets its cookie.
func (d *frontDoor) link() string {
	return d.url() + "/?token=" + url.QueryEscape(cmp.Or(d.linkToken, d.token))
}

// serve answers requests in the background, until close.
func (d *frontDoor) serve(s *scheduler.Scheduler, registry *prometheus.Registry, logger *slog.Logger) {
	ctx, stop := context.WithCancel(context.Background())
	dashboard := web.New(s, registry, logger)
	d.stop = stop
	d.server = api.NewServer(api.Config{Scheduler: s, Metrics: registry, Dashboard: dashboard, Logger: logger, Token: d.token, Port: d.port, Pprof: d.pprof})
	d.server.BaseContext = func(net.Listener) context.Context { return ctx }
	listener := d.listener
	if d.tls != nil {
		listener = tls.NewListener(listener, d.tls)
	}
	d.workers.Go(func() { dashboard.Run(ctx) })
	d.workers.Go(func() {
		if err := d.server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			logger.Error("the API and the dashboard have stopped", "error", err)
		}
	})
}

// close ends streams and waits at once, and gives other answers a moment to leave.
func (d *frontDoor) close() {
	if d.server != nil {
		d.stop()
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = d.server.Shutdown(ctx) // Close deals with what is left
		_ = d.server.Close()
		d.workers.Wait()
	}
	_ = d.listener.Close() // the server has, if there was one
}

func newRegistry() *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
}
