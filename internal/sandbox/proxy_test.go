package sandbox

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"example.com/mesos-scheduler/internal/access"
	"example.com/mesos-scheduler/internal/testenv"
)

func TestAnAgentWithDefaultCiphersThatAsksForACertificate(t *testing.T) {
	own, ours := testenv.NewCertificate("agent", net.IPv4(127, 0, 0, 1)), testenv.NewCertificate("scheduler")
	a := newAgent(t, listen(t), map[string]string{"stdout": "hello"})
	a.server.TLS = testenv.MesosTLS(own)
	a.server.TLS.ClientAuth, a.server.TLS.ClientCAs = tls.RequireAndVerifyClientCert, ours.Authority
	a.server.StartTLS()

	var got strings.Builder
	config := &tls.Config{RootCAs: own.Authority}
	read := func() error {
		return newClient(t, Config{TLS: config.Clone()}).Copy(t.Context(), &got, a.at(), "stdout")
	}
	wantError(t, read(), "--legacy-ciphers")
	config.CipherSuites = access.LegacyCipherSuites()
	wantError(t, read(), "give --client-cert")
	config.Certificates = []tls.Certificate{ours.Certificate}
	if err := read(); err != nil || got.String() != "hello" {
		t.Errorf("got %q, %v", &got, err)
	}
}

func TestAProxysOwn404IsNotASandboxThatIsGone(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/agent/known/n1/5051/files/browse" && !r.URL.Query().Has("path") {
			http.Error(w, "Expecting 'path=value' in query.", http.StatusBadRequest)
			return
		}
		http.NotFound(w, r)
	}))
	defer server.Close()
	proxy, err := ParseProxy(server.URL + "/agent/{id}/{host}/{port}/")
	if err != nil {
		t.Fatal(err)
	}
	read := func(id string) error {
		at := Location{Agent: "n1:5051", AgentID: id, Framework: "fw", Executor: executorID}
		return newClient(t, Config{Proxy: proxy}).Copy(t.Context(), io.Discard, at, "stdout")
	}
	for id, want := range map[string]error{"known": ErrGone, "unknown": errNoRoute} {
		if err := read(id); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", id, err, want)
		}
	}
	wantError(t, read("../mesos"), "not an agent that a URL can name")
}

func TestBadProxyURLs(t *testing.T) {
	for text, cause := range map[string]string{
		"dcos/agent/{id}":                "http or https",
		"https://{host}:5051":            "fixed host",
		"https://dcos/agent":             "which agent",
		"https://dcos/agent/{agent}":     "placeholders",
		"https://dcos/?agent={id}":       "query",
		"https://me:hunter2@dcos/{id}":   "credentials",
		"https://me:hunter2@dcos:x/{id}": "http or https",
	} {
		if _, err := ParseProxy(text); err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q and no secret", text, err, cause)
		}
	}
}
