package cli

import (
	"crypto/tls"
	"net/url"
	"strings"

	"example.com/mesos-scheduler/internal/api"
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

// client finds the server and its token. It sends no request yet.
func (f *clientFlags) client() (*api.Client, error) {
	addresses, err := f.serverURLs()
	if err != nil {
		return nil, err
	}
	given, err := f.givenToken()
	if err != nil {
		return nil, err
	}
	token := func() (string, error) { return given, nil }
	var trusted *tls.Config
	// The token of a server on this machine goes to no address that is not known to be its own.
	if own, found := ownServerAt(addresses[0]); found && len(addresses) == 1 {
		trusted = own.pinnedTLS()
		if given == "" {
			token = func() (string, error) { return ownServerToken(addresses[0]) }
		}
	}
	if f.ServerCAFile != "" {
		if trusted, err = trust("--server-ca-file", f.ServerCAFile); err != nil {
			return nil, err
		}
	}
	return api.NewClient(strings.Join(addresses, ","), token, trusted), nil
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
