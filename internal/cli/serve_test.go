package cli

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/mesos-scheduler/internal/server"
	"example.com/mesos-scheduler/scheduler"
)

// isolateUser hides the servers and the token of whoever runs the test.
func isolateUser(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("SCHEDULER_TOKEN", "")
}

func mustNotFail(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startTestServer(t *testing.T, flags *httpFlags, middleware ...func(http.Handler) http.Handler) *startedServer {
	dir := t.TempDir()
	config := server.Config{Scheduler: scheduler.Config{StateDir: dir}, Listen: "127.0.0.1:0", Middleware: middleware}
	s, err := flags.startServer(config, filepath.Join(dir, "token"))
	mustNotFail(t, err)
	t.Cleanup(func() { mustNotFail(t, s.Close()) })
	return s
}

func TestTheKeptTokenGoesOnlyToItsServerWhileThatRuns(t *testing.T) {
	isolateUser(t)
	heard := make(chan string, 1)
	listen := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		heard <- r.Header.Get("Authorization")
		fmt.Fprint(w, "{}")
	})
	own, otherPort := startTestServer(t, new(httpFlags), func(http.Handler) http.Handler { return listen }), httptest.NewServer(listen)
	defer otherPort.Close()
	removeNote, err := leaveNote(t.Context(), own)
	mustNotFail(t, err)
	sentTo := func(url string) string {
		client, err := (&clientFlags{Server: url}).client()
		mustNotFail(t, err)
		defer client.Close()
		_, err = client.Overview(t.Context())
		mustNotFail(t, err)
		return <-heard
	}
	if got := sentTo(own.URL()); got != "Bearer "+own.linkToken {
		t.Errorf("its own server got %q", got)
	}
	if got := sentTo(otherPort.URL); got != "" {
		t.Errorf("another server got %q", got)
	}
	waiting, err := (&clientFlags{Server: own.URL()}).client()
	mustNotFail(t, err)

	// A server that is killed leaves its note behind, without the lock.
	dir, _ := notesDir()
	notes, _ := filepath.Glob(filepath.Join(dir, "*"))
	note, err := os.ReadFile(notes[0])
	mustNotFail(t, err)
	removeNote()
	mustNotFail(t, os.WriteFile(notes[0], note, 0o600))
	if got := sentTo(own.URL()); got != "" {
		t.Errorf("the port's next listener got %q", got)
	}
	if _, err := waiting.Overview(t.Context()); !errors.Is(err, scheduler.ErrUnreachable) {
		t.Errorf("a command that was waiting got %v", err)
	}
}

func TestServingOverTLS(t *testing.T) {
	isolateUser(t)
	donor := httptest.NewTLSServer(nil) // for its certificate, which is its own authority
	donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	mustNotFail(t, err)
	dir := t.TempDir()
	flags := httpFlags{TLSCert: filepath.Join(dir, "cert.pem"), TLSKey: filepath.Join(dir, "key.pem")}
	mustNotFail(t, os.WriteFile(flags.TLSCert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}), 0o600))
	mustNotFail(t, os.WriteFile(flags.TLSKey, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))

	own := startTestServer(t, &flags)
	ask := func(flags clientFlags) error {
		client, err := flags.client()
		mustNotFail(t, err)
		defer client.Close()
		_, err = client.Overview(t.Context())
		return err
	}
	remote := clientFlags{Server: own.URL(), tokenFlags: tokenFlags{own.tokenFile}}
	if err := ask(remote); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("with an unknown authority: %v", err)
	}
	remote.ServerCAFile = flags.TLSCert
	mustNotFail(t, ask(remote))

	removeNote, err := leaveNote(t.Context(), own)
	mustNotFail(t, err)
	defer removeNote()
	mustNotFail(t, ask(clientFlags{Server: own.URL()}))
}
