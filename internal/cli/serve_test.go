package cli

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/mesos-scheduler/scheduler"
)

// isolateUser hides the servers and the token of whoever runs the test.
func isolateUser(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	t.Setenv("SCHEDULER_TOKEN", "")
}

func mustNotFail(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheKeptTokenGoesOnlyToItsServerWhileThatRuns(t *testing.T) {
	isolateUser(t)
	door, err := new(httpFlags).open("127.0.0.1:0", filepath.Join(t.TempDir(), "token"))
	mustNotFail(t, err)
	defer door.close()
	removeNote, err := leaveNote(t.Context(), door)
	mustNotFail(t, err)

	heard := make(chan string, 1)
	listen := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		heard <- r.Header.Get("Authorization")
		fmt.Fprint(w, "{}")
	})
	samePort, otherPort := &httptest.Server{Listener: door.listener, Config: &http.Server{Handler: listen}}, httptest.NewServer(listen)
	samePort.Start()
	defer samePort.Close()
	defer otherPort.Close()
	sentTo := func(url string) string {
		client, err := (&clientFlags{Server: url}).client()
		mustNotFail(t, err)
		defer client.Close()
		_, err = client.Overview(t.Context())
		mustNotFail(t, err)
		return <-heard
	}
	if got := sentTo(door.url()); got != "Bearer "+door.token {
		t.Errorf("its own server got %q", got)
	}
	if got := sentTo(otherPort.URL); got != "" {
		t.Errorf("another server got %q", got)
	}
	waiting, err := (&clientFlags{Server: door.url()}).client()
	mustNotFail(t, err)

	// A server that is killed leaves its note behind, without the lock.
	dir, _ := notesDir()
	notes, _ := filepath.Glob(filepath.Join(dir, "*"))
	note, err := os.ReadFile(notes[0])
	mustNotFail(t, err)
	removeNote()
	mustNotFail(t, os.WriteFile(notes[0], note, 0o600))
	if got := sentTo(door.url()); got != "" {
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

	s, err := scheduler.Open(scheduler.Config{StateDir: dir})
	mustNotFail(t, err)
	defer s.Close()
	door, err := flags.open("127.0.0.1:0", filepath.Join(dir, "token"))
	mustNotFail(t, err)
	defer door.close()
	door.serve(s, newRegistry(), slog.New(slog.DiscardHandler))
	ask := func(flags clientFlags) error {
		client, err := flags.client()
		mustNotFail(t, err)
		defer client.Close()
		_, err = client.Overview(t.Context())
		return err
	}
	remote := clientFlags{Server: door.url(), tokenFlags: tokenFlags{door.tokenFile}}
	if err := ask(remote); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("with an unknown authority: %v", err)
	}
	remote.ServerCAFile = flags.TLSCert
	mustNotFail(t, ask(remote))

	removeNote, err := leaveNote(t.Context(), door)
	mustNotFail(t, err)
	defer removeNote()
	mustNotFail(t, ask(clientFlags{Server: door.url()}))
}

func TestDownloadWritesNothingOutsideItsFolder(t *testing.T) {
	isolateUser(t)
	for _, c := range []struct{ job, output string }{{"a", "../../../escaped"}, {"a", "../1/other-task"}, {"..", "escaped"}, {"link", "escaped"}, {"a", "cut-short"}} {
		server := http.NewServeMux()
		server.HandleFunc("/api/v1/jobs/{job}", func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"id": 1, "name": %q, "outputs": ["*"]}`, c.job)
		})
		server.HandleFunc("/api/v1/jobs/1/tasks", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"tasks": [{"index": 0}]}`) })
		server.HandleFunc("/api/v1/jobs/1/tasks/0/outputs", func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"outputs": [{"path": %q}]}`, c.output)
		})
		server.HandleFunc("/api/v1/jobs/1/tasks/0/outputs/", func(w http.ResponseWriter, _ *http.Request) {
			if c.output == "cut-short" {
				w.Header().Set("Content-Length", "100")
			}
			fmt.Fprint(w, "content")
		})
		mock, dir := httptest.NewServer(server), t.TempDir()
		into := filepath.Join(dir, "into")
		mustNotFail(t, errors.Join(os.Mkdir(into, 0o700), os.Symlink(dir, filepath.Join(into, "link"))))
		if err := (&downloadCmd{Job: "a", Into: into, clientFlags: clientFlags{Server: mock.URL}}).Run(t.Context()); err == nil {
			t.Errorf("%v: no error", c)
		}
		mock.Close()
		mustNotFail(t, filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				t.Errorf("%v: wrote %s", c, path)
			}
			return err
		}))
	}
}
