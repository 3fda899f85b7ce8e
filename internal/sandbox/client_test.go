package sandbox

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestCredentialsAndTLS(t *testing.T) {
	a := newAgent(t, listen(t), map[string]string{"stdout": "hello"})
	a.intercept = func(w http.ResponseWriter, r *http.Request, _, _ string) bool {
		switch user, secret, _ := r.BasicAuth(); {
		case secret != "hunter2":
			w.WriteHeader(http.StatusUnauthorized)
		case user != "alice":
			w.WriteHeader(http.StatusForbidden)
		default:
			return false
		}
		return true
	}
	a.server.StartTLS()
	trusting := &tls.Config{RootCAs: x509.NewCertPool()}
	trusting.RootCAs.AddCert(a.server.Certificate())

	var got strings.Builder
	if err := newClient(t, Config{Principal: "alice", Secret: "hunter2", TLS: trusting}).Copy(t.Context(), &got, a.at(), "stdout"); err != nil || got.String() != "hello" {
		t.Errorf("got %q, %v", &got, err)
	}
	for words, config := range map[string]Config{
		"credentials with --agent-principal and --agent-secret-file": {TLS: trusting},
		"ACLs must let the principal of --agent-principal":           {Principal: "bob", Secret: "hunter2", TLS: trusting},
		"CA with --agent-ca-file":                                    {TLS: &tls.Config{}},
		"add --agent-tls":                                            {},
	} {
		wantError(t, newClient(t, config).Copy(t.Context(), io.Discard, a.at(), "stdout"), a.at().Agent, words)
	}
	_, plain := startAgent(t, nil)
	wantError(t, newClient(t, Config{TLS: trusting}).Copy(t.Context(), io.Discard, plain.at(), "stdout"), "leave out --agent-tls")
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	_, other := startAgent(t, map[string]string{"stdout": "elsewhere"})
	client, a := startAgent(t, nil)
	a.intercept = func(w http.ResponseWriter, r *http.Request, _, _ string) bool {
		http.Redirect(w, r, other.server.URL+r.RequestURI, http.StatusTemporaryRedirect)
		return true
	}
	wantError(t, client.Copy(t.Context(), io.Discard, a.at(), "stdout"), "307")
}

func TestNamesStayInsideTheSandbox(t *testing.T) {
	client, a := startAgent(t, map[string]string{"stdout": ""})
	for _, name := range []string{"", "../stdout", "/stdout"} {
		wantError(t, client.Copy(t.Context(), io.Discard, a.at(), name), "not a path inside")
	}
	at := a.at()
	at.Executor = "../other"
	wantError(t, client.Copy(t.Context(), io.Discard, at, "stdout"), "not the id")
}

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) { f(p); return len(p), nil }

func TestOnlyAStallTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, a := inMemory(t, nil)
		a.intercept = func(w http.ResponseWriter, r *http.Request, _, name string) bool {
			for range strings.Count(name, "drop") * 10 {
				time.Sleep(stallTimeout - time.Second)
				fmt.Fprint(w, "x")
				w.(http.Flusher).Flush()
			}
			if strings.HasSuffix(name, "hang") {
				<-r.Context().Done()
			}
			return true
		}
		must(t, client.Copy(t.Context(), io.Discard, a.at(), "drop"))
		must(t, client.Copy(t.Context(), writerFunc(func([]byte) { time.Sleep(time.Hour) }), a.at(), "drop"))
		for _, name := range []string{"hang", "drop-hang"} {
			if err := client.Copy(t.Context(), io.Discard, a.at(), name); !errors.Is(err, errStalled) {
				t.Errorf("%s gives %v", name, err)
			}
		}
	})
}

func TestBusyWorkStarvesNoOtherKindOrAgent(t *testing.T) {
	type work func(ctx context.Context, t *testing.T, client *Client, at Location) error
	kinds := map[string]work{
		"Copy": func(ctx context.Context, _ *testing.T, client *Client, at Location) error {
			return client.Copy(ctx, io.Discard, at, "file")
		},
		"Tail": func(ctx context.Context, _ *testing.T, client *Client, at Location) error {
			_, err := client.Tail(ctx, at, "file", 10)
			return err
		},
		"Match": func(ctx context.Context, _ *testing.T, client *Client, at Location) error {
			_, _, err := client.Match(ctx, at, []string{"file"})
			return err
		},
	}
	for busyKind, busy := range kinds {
		for agents, wantHeld := range map[int]int32{1: requestsPerAgent, 10: requestsAtOnce} {
			t.Run(fmt.Sprint(busyKind, agents), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					client, a := inMemory(t, map[string]string{"file": "x"})
					var held atomic.Int32
					a.intercept = func(_ http.ResponseWriter, r *http.Request, _, _ string) bool {
						if strings.HasPrefix(r.Host, "hung") {
							held.Add(1)
							<-r.Context().Done()
						}
						return false
					}
					ctx, cancel := context.WithCancel(t.Context())
					var hung sync.WaitGroup
					for i := range 100 {
						hung.Go(func() {
							at := Location{Agent: fmt.Sprintf("hung%d.test:5051", i%agents), Framework: "fw", Executor: executorID}
							_ = busy(ctx, t, client, at) // ended by cancel
						})
					}
					synctest.Wait()
					start := time.Now()
					for kind, other := range kinds {
						if kind != busyKind || agents == 1 {
							must(t, other(ctx, t, client, a.at()))
						}
					}
					if held.Load() != wantHeld || time.Since(start) != 0 {
						t.Errorf("%d requests were under way, want %d; the others waited %s", held.Load(), wantHeld, time.Since(start))
					}
					cancel()
					hung.Wait()
					must(t, busy(t.Context(), t, client, a.at()))
				})
			})
		}
	}
}
