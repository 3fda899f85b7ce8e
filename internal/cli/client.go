package cli

import (
	"net/url"
	"strings"
	"time"

	"example.com/mesos-scheduler/client"
	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/internal/follow"
	"example.com/mesos-scheduler/job"
)

// clientFlags are those of every command that talks to a server.
type clientFlags struct {
	Server       string `env:"SCHEDULER_SERVER" placeholder:"URL" help:"The server, or peers with commas between them (default: the one that you run on this machine, or else http://127.0.0.1:64009)."`
	tokenFlags   `embed:""`
	ServerCAFile string `name:"server-ca-file" env:"SCHEDULER_SERVER_CA_FILE" placeholder:"FILE" help:"Trust the certificate authority in this PEM file for an https server."`
}

// jobRef is a job's name or id, as an argument.
type jobRef string

// Validate catches the empty argument that an unset shell variable gives.
func (r jobRef) Validate() error {
	if strings.TrimSpace(string(r)) == "" {
		return usagef("name a job")
	}
	return nil
}

// clientConfig finds the server and its token. It sends no request yet.
func (f *clientFlags) clientConfig(screen *screen) (config client.Config, err error) {
	if config.Servers, err = f.serverURLs(); err != nil {
		return config, err
	}
	given, err := f.givenToken()
	if err != nil {
		return config, err
	}
	config.Token, config.HashIndexDir, config.Notify = client.Token(given), hashIndexDir(), screen.sayLine
	// The token of a server on this machine goes to no address that is not known to be its own.
	if own, found := ownServerAt(config.Servers[0]); found && len(config.Servers) == 1 {
		config.TLS = own.pinnedTLS()
		if given == "" {
			config.Token = func() (string, error) { return ownServerToken(config.Servers[0]) }
		}
	}
	if f.ServerCAFile != "" {
		config.TLS, err = trust("--server-ca-file", f.ServerCAFile)
	}
	return config, err
}

// client is for the requests that package client leaves out.
func (f *clientFlags) client() (*api.Client, error) {
	config, err := f.clientConfig(newScreen(false))
	return api.NewClient(strings.Join(config.Servers, ","), config.Token, config.TLS), err
}

// patienceFlags are those of every command that can wait for a job.
type patienceFlags struct {
	Patience job.Duration `env:"SCHEDULER_PATIENCE" default:"10m" placeholder:"TIME" help:"How long the server may be away during a wait (default: ${default})."`
}

func (f *patienceFlags) patient(client *api.Client, screen *screen) *follow.Patient {
	return &follow.Patient{Client: client, Patience: f.Patience, Say: screen.sayLine}
}

func (f *patienceFlags) publicClient(server *clientFlags, screen *screen) (*client.Client, error) {
	config, err := server.clientConfig(screen)
	config.Patience = max(time.Duration(f.Patience), 1) // zero would be the default
	return client.New(config), err
}

func (f *clientFlags) serverURLs() (urls []string, _ error) {
	for text := range strings.SplitSeq(f.Server, ",") {
		if text = strings.TrimSpace(text); text != "" {
			url, err := f.serverURL(text)
			if err != nil {
				return nil, err
			}
			urls = append(urls, url)
		}
	}
	if len(urls) == 0 {
		url, err := defaultServer()
		return []string{url}, err
	}
	return urls, nil
}

// serverURL takes an address as people paste it: bare, or as the printed link, or with the API's path.
func (f *clientFlags) serverURL(text string) (string, error) {
	if !strings.Contains(text, "://") {
		scheme := "http://"
		if f.ServerCAFile != "" {
			scheme = "https://"
		}
		text = scheme + text
	}
	parsed, err := url.Parse(text)
	if err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Hostname() == "" || parsed.User != nil {
		return "", usagef("--server must be HOST:PORT or a URL such as http://%s, with no password in it", defaultListen)
	}
	path := strings.TrimSuffix(strings.TrimRight(parsed.EscapedPath(), "/"), "/api/v1")
	return parsed.Scheme + "://" + strings.ToLower(parsed.Host) + path, nil
}
