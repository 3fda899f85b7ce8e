package cli

import (
	"cmp"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/internal/server"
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

// startedServer is a server with what its user needs to get in.
type startedServer struct {
	*server.Server
	tls *tls.Config
	// tokenFile is empty if the token is in no file.
	tokenFile string
	// linkToken goes in the printed link. For a token that the user chose it is
	// the dashboard's pass, which keeps the token itself out of logs.
	linkToken string
}

// startServer completes config with the flags, and starts it. Unless the flags give
// a token, it is the one kept at keptTokenPath, or without that path a random one.
func (f *httpFlags) startServer(config server.Config, keptTokenPath string) (_ *startedServer, err error) {
	if err := f.complete(&config); err != nil {
		return nil, err
	}
	if config.Token, err = f.givenToken(); err != nil {
		return nil, err
	}
	s := &startedServer{tls: config.TLS, tokenFile: f.TokenFile}
	switch {
	case config.Token != "":
		s.linkToken = api.Pass(config.Token)
	case keptTokenPath != "":
		if config.Token, err = keepToken(keptTokenPath); err != nil {
			return nil, err
		}
		s.linkToken, s.tokenFile = config.Token, keptTokenPath
	default:
		config.Token = rand.Text()
		s.linkToken = config.Token
	}
	if s.Server, err = server.Start(config); err != nil {
		return nil, explainListen(err)
	}
	return s, nil
}

// complete adds all but the token.
func (f *httpFlags) complete(config *server.Config) (err error) {
	config.Listen, config.Pprof = cmp.Or(strings.TrimSpace(f.Listen), config.Listen), f.Pprof
	config.TLS, err = loadTLS("--tls", f.TLSCert, f.TLSKey)
	return err
}

func explainListen(err error) error {
	switch unbound, ok := errors.AsType[*server.ListenError](err); {
	case ok && unbound.Gateway:
		return usagef("cannot serve the gateway: %w; give --gateway a free HOST:PORT", err)
	case ok:
		return usagef("%w; give another host:port with --listen", err)
	}
	return err
}

// dashboardLink opens the dashboard, and sets its cookie.
func (s *startedServer) dashboardLink() string {
	return s.URL() + "/?token=" + url.QueryEscape(s.linkToken)
}

// loadTLS reads the files of the flags that end in -cert and -key. It returns nil if neither is given.
func loadTLS(flags, certFile, keyFile string) (*tls.Config, error) {
	if certFile == "" && keyFile == "" {
		return nil, nil
	}
	if certFile == "" || keyFile == "" {
		return nil, usagef("%s-cert and %[1]s-key go together", flags)
	}
	certificate, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, usagef("%s-cert and %[1]s-key: %w", flags, err)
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
