package master

import (
	"errors"
	"net/http"
	"net/url"
	"sync/atomic"
	"testing"
)

func startPrefixedMock(t *testing.T, serve func(*exchange)) *mock {
	m := unstartedMock(t, listen(t), serve)
	m.Config.Handler = http.StripPrefix("/mesos", m.Config.Handler)
	m.Start()
	return m
}

func TestATokenThatExpiresIsWaitedFor(t *testing.T) {
	var valid, held atomic.Value
	valid.Store("first")
	held.Store("wrong")
	m := startPrefixedMock(t, func(x *exchange) {
		if x.request.Header.Get("Authorization") != "Bearer "+valid.Load().(string) {
			x.WriteHeader(http.StatusUnauthorized)
			return
		}
		lead(x)
	})
	client := newClient(t, Config{Address: m.URL + "/mesos", Token: func() string { return held.Load().(string) }})
	if _, err := client.Subscribe(t.Context(), framework()); !isFatal(err) {
		t.Errorf("a token that never worked gave %v", err)
	}
	held.Store("first")
	stream := mustSubscribe(t, client)
	valid.Store("second")
	held.Store("second")
	if err := stream.Call(t.Context(), revive()); err != nil {
		t.Errorf("a token that was renewed in time gave %v", err)
	}

	valid.Store("third")
	if err := stream.Call(t.Context(), revive()); !NotApplied(err) {
		t.Fatalf("an expired token gave %v", err)
	}
	_, err := stream.Next()
	wantError(t, err, "401", "--master-token-file")
	if _, err = client.Subscribe(t.Context(), framework()); err == nil || isFatal(err) {
		t.Errorf("subscribing with an expired token gave %v", err)
	}
	held.Store("third")
	mustSubscribe(t, client)
}

func TestARedirectDoesNotLeadAroundTheProxy(t *testing.T) {
	leader := startMock(t, lead)
	proxy := startPrefixedMock(t, redirectTo(leader.location()))
	_, err := newClient(t, Config{Address: proxy.URL + "/mesos"}).Subscribe(t.Context(), framework())
	if !errors.Is(err, ErrUnavailable) || leader.connections.Load() != 0 {
		t.Errorf("got %v, and %d connections to the leader", err, leader.connections.Load())
	}
}

func TestSharesOrigin(t *testing.T) {
	client := newClient(t, Config{Address: "https://dcos.test/mesos"})
	for text, want := range map[string]bool{
		"https://DCOS.test/agent": true, "https://dcos.test:443": true,
		"http://dcos.test:443": false, "https://dcos.test:8443": false, "https://other.test": false,
	} {
		if target, _ := url.Parse(text); client.SharesOrigin(target) != want {
			t.Errorf("%s: want %t", text, want)
		}
	}
}
