package cli

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"

	"example.com/mesos-scheduler/internal/api"
)

// ownServer is the note by which a user's commands find that user's server on
// this machine. The server holds a lock on the note while it holds the port, so
// its token is not sent to whatever listens there after it.
type ownServer struct {
	// URLs all reach the server. The first is the one to use.
	URLs      []string `json:"urls"`
	TokenFile string   `json:"token_file,omitempty"`
	// Certificate is in DER, and only for https.
	Certificate []byte `json:"certificate,omitempty"`
}

// notesDir has the host's name in it, since machines that share a home directory do not share 127.0.0.1.
func notesDir() (string, error) {
	home, err := stateHome()
	host, _ := os.Hostname()
	return filepath.Join(home, "servers", cmp.Or(host, "localhost")), err
}

// leaveNote tells the user's commands about a server. Call remove before closing the server.
func leaveNote(ctx context.Context, s *startedServer) (remove func(), err error) {
	note, err := noteFor(s)
	if err != nil {
		return nil, err
	}
	dir, err := notesDir()
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(dir, url.QueryEscape(s.Addr().String())+".json"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	// A command that checks the lock holds it for a moment.
	_, err = backoff.Retry(ctx, func() (struct{}, error) {
		return struct{}{}, syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	}, backoff.WithBackOff(backoff.NewConstantBackOff(10*time.Millisecond)), backoff.WithMaxElapsedTime(time.Second))
	if err == nil {
		err = errors.Join(file.Truncate(0), json.NewEncoder(file).Encode(note))
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return func() {
		_ = os.Remove(file.Name()) // a note that stays is ignored, as it has no lock
		_ = file.Close()
	}, nil
}

func noteFor(s *startedServer) (note ownServer, err error) {
	ip := s.Addr().IP
	if ip.IsUnspecified() {
		ip = net.IPv4(127, 0, 0, 1)
	}
	note.URLs = []string{s.URLAt(ip.String()), s.URLAt(strings.ToLower(s.Host()))}
	if ip.Equal(net.IPv4(127, 0, 0, 1)) {
		note.URLs = append(note.URLs, s.URLAt("localhost"))
	}
	if s.tls != nil {
		note.Certificate = s.tls.Certificates[0].Certificate[0]
	}
	if s.tokenFile != "" {
		note.TokenFile, err = filepath.Abs(s.tokenFile)
	}
	return note, err
}

// ownServers returns those that are running. It skips a note that cannot be read.
func ownServers() (running []ownServer) {
	dir, err := notesDir()
	if err != nil {
		return nil
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if note, ok := readNote(filepath.Join(dir, entry.Name())); ok {
			running = append(running, note)
		}
	}
	return running
}

func readNote(path string) (note ownServer, ok bool) {
	file, err := os.Open(path)
	if err != nil {
		return note, false
	}
	defer file.Close()
	held := errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
	ok = held && json.NewDecoder(file).Decode(&note) == nil && len(note.URLs) > 0
	return note, ok
}

func ownServerAt(address string) (ownServer, bool) {
	for _, server := range ownServers() {
		if slices.Contains(server.URLs, address) {
			return server, true
		}
	}
	return ownServer{}, false
}

// ownServerToken looks again for each request, since the server may have stopped or been replaced.
func ownServerToken(address string) (string, error) {
	server, running := ownServerAt(address)
	if !running {
		return "", &api.UnreachableError{URL: address, Cause: errors.New("it has stopped")}
	}
	if server.TokenFile == "" {
		return "", nil
	}
	return readSecret("the server's token", server.TokenFile)
}

func defaultServer() (string, error) {
	var urls []string
	for _, server := range ownServers() {
		urls = append(urls, server.URLs[0])
	}
	switch usual := "http://" + defaultListen; {
	case len(urls) == 1:
		return urls[0], nil
	case len(urls) == 0, slices.Contains(urls, usual):
		return usual, nil
	}
	return "", usagef("you run servers at %s; choose one with --server", strings.Join(urls, " and "))
}

// pinnedTLS trusts the server's own certificate and no other, whatever names it is for.
func (s *ownServer) pinnedTLS() *tls.Config {
	return &tls.Config{InsecureSkipVerify: true, VerifyConnection: func(state tls.ConnectionState) error {
		if !bytes.Equal(state.PeerCertificates[0].Raw, s.Certificate) {
			return errors.New("its certificate has changed")
		}
		return nil
	}}
}
