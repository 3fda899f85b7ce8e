package master

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func redirectTo(location string) func(*exchange) {
	return func(x *exchange) { x.redirect(location) }
}

func answerWith(status int, words string) func(*exchange) {
	return func(x *exchange) { x.answer(status, words) }
}

func refuseWith(message string) func(*exchange) {
	return func(x *exchange) { x.send(errorEvent(message)) }
}

// leadForAlice is a leader that wants credentials.
func leadForAlice(x *exchange) {
	if user, secret, _ := x.request.BasicAuth(); user != "alice" || secret != "hunter2" {
		x.challenge("mesos-master-scheduler")
		return
	}
	lead(x)
}

func trusting(m *mock) *tls.Config {
	roots := x509.NewCertPool()
	roots.AddCert(m.Certificate())
	return &tls.Config{RootCAs: roots}
}

func TestSubscribeRequest(t *testing.T) {
	m := startMock(t, func(x *exchange) {
		header := x.request.Header
		if header.Get("Accept") != "application/x-protobuf" || header.Get("Content-Type") != "application/x-protobuf" || header.Get("Mesos-Stream-Id") != "" {
			t.Errorf("headers: %v", header)
		}
		if x.call.GetFrameworkID().GetValue() != "fw" || !x.call.Subscribe.FrameworkInfo.Equal(framework()) {
			t.Errorf("call: %v", &x.call)
		}
		lead(x)
	})
	stream := mustSubscribe(t, newClient(t, Config{Address: m.URL, Principal: "alice"}))
	if stream.Leader != m.host() || stream.Subscribed.FrameworkID.Value != "fw" || m.sawCredentials.Load() {
		t.Errorf("leader %s, event %v, credentials %t", stream.Leader, stream.Subscribed, m.sawCredentials.Load())
	}
}

func TestSubscribeWalksTheListAndRemembersTheLeader(t *testing.T) {
	leader := startMock(t, lead)
	recovering := startMock(t, answerWith(503, "No leader elected"))
	follower := startMock(t, redirectTo(leader.location()))
	client := newClient(t, Config{Address: deadHost(t) + "," + recovering.host() + "," + follower.host()})
	for range 2 {
		if err := mustSubscribe(t, client).Call(t.Context(), revive()); err != nil {
			t.Fatal(err)
		}
	}
	if recovering.subscribes.Load() != 1 || follower.subscribes.Load() != 1 || leader.calls.Load() != 2 {
		t.Error("the second pass and the calls must go straight to the leader")
	}
}

func TestFailedPass(t *testing.T) {
	tests := map[string]struct {
		serve   func(*exchange)
		refused bool
		is      error
		words   string
	}{
		"401":            {serve: leadForAlice, refused: true, words: "--secret-file"},
		"403":            {serve: answerWith(403, "not you"), refused: true, words: "not you"},
		"400":            {serve: answerWith(400, "Authenticated principal 'bob' does not match"), refused: true, words: "'bob' does not match; check --principal"},
		"bad role":       {serve: refuseWith("Roles [ x ] are not present in the master's --roles"), refused: true, words: "check --role"},
		"root":           {serve: refuseWith("User 'root' is not allowed to run frameworks without --root_submissions set"), refused: true, words: "--user"},
		"new words":      {serve: refuseWith("no\x1b[2J\nway"), refused: true, words: "no [2J way"},
		"authorizer":     {serve: refuseWith("Authorization failure: down"), words: "Authorization failure: down"},
		"removed":        {serve: refuseWith("Framework has been removed"), is: ErrRemoved, words: "removed"},
		"recovering":     {serve: answerWith(503, "Master has not finished recovery"), is: ErrUnavailable, words: "recovery"},
		"redirect loop":  {serve: func(x *exchange) { x.redirect("//" + x.request.Host + endpoint) }, is: ErrUnavailable, words: "one another"},
		"no location":    {serve: redirectTo(""), words: "bad address"},
		"proxy":          {serve: answerWith(502, "<html>"), words: "502 Bad Gateway"},
		"agent":          {serve: answerWith(404, ""), words: "not look like a Mesos master"},
		"web server":     {serve: answerWith(200, "<html>"), words: "not look like a Mesos master"},
		"no SUBSCRIBED":  {serve: func(x *exchange) { x.send(heartbeat()) }, words: "began with HEARTBEAT"},
		"no first event": {serve: func(x *exchange) { x.raw("") }, words: "closed it"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			m := startMock(t, test.serve)
			_, err := newClient(t, Config{Address: m.host()}).Subscribe(t.Context(), framework())
			wantError(t, err, m.host(), test.words)
			if errors.As(err, new(*RefusedError)) != test.refused || test.is != nil && !errors.Is(err, test.is) {
				t.Errorf("got %v, want refused=%t and %v", err, test.refused, test.is)
			}
		})
	}
}

func TestUnreachableMastersAreAllNamed(t *testing.T) {
	a, b := deadHost(t), deadHost(t)
	_, err := newClient(t, Config{Address: a + "," + b}).Subscribe(t.Context(), framework())
	wantError(t, err, a, b, "connection refused", "--master")
}

func TestSilentMastersTimeOut(t *testing.T) {
	tests := map[string]struct {
		serve func(*exchange)
		want  time.Duration
	}{
		"dial":        {nil, 3 * time.Second},
		"headers":     {(*exchange).hold, 10 * time.Second},
		"first event": {func(x *exchange) { time.Sleep(6 * time.Second); x.raw("9"); x.hold() }, 10 * time.Second},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client, _ := inMemory(t, test.serve)
				if test.serve == nil {
					client.dial = func(ctx context.Context, _, _ string) (net.Conn, error) { <-ctx.Done(); return nil, ctx.Err() }
				}
				start := time.Now()
				_, err := client.Subscribe(t.Context(), framework())
				wantError(t, err, "master.test:5050")
				if took := time.Since(start); took != test.want || !errors.Is(err, context.DeadlineExceeded) {
					t.Errorf("got %v after %s, want a timeout after %s", err, took, test.want)
				}
			})
		})
	}
}

func TestCredentialsFollowARedirectToAMaster(t *testing.T) {
	for name, start := range map[string]func(testing.TB, func(*exchange)) *mock{"http": startMock, "https": startTLSMock} {
		t.Run(name, func(t *testing.T) {
			leader := start(t, leadForAlice)
			config := Config{Address: start(t, redirectTo(leader.location())).host(), Principal: "alice", Secret: "hunter2"}
			if leader.TLS != nil {
				config.TLS = trusting(leader)
			}
			if err := mustSubscribe(t, newClient(t, config)).Call(t.Context(), revive()); err != nil {
				t.Fatal(err)
			}
			config.Secret = "hunter3"
			_, err := newClient(t, config).Subscribe(t.Context(), framework())
			if !errors.As(err, new(*RefusedError)) || strings.Contains(err.Error(), "hunter3") {
				t.Errorf("a wrong secret gives %v", err)
			}
		})
	}
}

func TestCredentialsGoNowhereElse(t *testing.T) {
	tests := map[string]struct {
		location string // HOST is the stranger's
		serve    func(*exchange)
		words    string
	}{
		"other realm":  {"//HOST/api/v1/scheduler", func(x *exchange) { x.challenge("wiki") }, "list it in --master"},
		"no challenge": {"//HOST/api/v1/scheduler", answerWith(404, ""), "not look like a Mesos master"},
		"other path":   {"//HOST/login", leadForAlice, "something other than"},
		"own user":     {"//eve:x@HOST/api/v1/scheduler", leadForAlice, "something other than"},
		"downgrade":    {"http://HOST/api/v1/scheduler", leadForAlice, "from https to http"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			start := startTLSMock
			if name == "downgrade" {
				start = startMock
			}
			stranger := start(t, test.serve)
			follower := startTLSMock(t, redirectTo(strings.Replace(test.location, "HOST", stranger.host(), 1)))
			client := newClient(t, Config{Address: follower.host(), Principal: "alice", Secret: "hunter2", TLS: trusting(follower)})
			_, err := client.Subscribe(t.Context(), framework())
			wantError(t, err, follower.host(), test.words)
			if !follower.sawCredentials.Load() || stranger.sawCredentials.Load() {
				t.Error("the listed master, and only it, must get the credentials")
			}
		})
	}
}

func TestRedirectsAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, m := inMemory(t, func(x *exchange) { x.redirect("//x" + x.request.Host + endpoint) })
		_, err := client.Subscribe(t.Context(), framework())
		if !errors.Is(err, ErrUnavailable) || m.subscribes.Load() != maxRedirects+1 {
			t.Errorf("got %v after %d requests", err, m.subscribes.Load())
		}
	})
}

func TestTLSMistakes(t *testing.T) {
	secure, plain := startTLSMock(t, lead), startMock(t, lead)
	_, err := newClient(t, Config{Address: secure.URL}).Subscribe(t.Context(), framework())
	wantError(t, err, secure.host(), "not trusted", "--ca-file")
	if !errors.As(err, new(*RefusedError)) {
		t.Errorf("an untrusted certificate must be a refusal: %v", err)
	}
	_, err = newClient(t, Config{Address: secure.host()}).Subscribe(t.Context(), framework())
	wantError(t, err, secure.host(), "https://")
	_, err = newClient(t, Config{Address: "https://" + plain.host()}).Subscribe(t.Context(), framework())
	wantError(t, err, plain.host(), "http://")
}

func TestOneBadCertificateDoesNotHideTheLeader(t *testing.T) {
	leader := startTLSMock(t, lead)
	_, port, _ := net.SplitHostPort(leader.host())
	client := newClient(t, Config{Address: "not-in-the-certificate.test:" + port + "," + leader.host(), TLS: trusting(leader)})
	var dials atomic.Int32
	client.dial = func(ctx context.Context, network, _ string) (net.Conn, error) {
		dials.Add(1)
		return new(net.Dialer).DialContext(ctx, network, leader.host())
	}
	if got := mustSubscribe(t, client).Leader; got != leader.host() || dials.Load() != 2 {
		t.Errorf("subscribed at %s after %d dials", got, dials.Load())
	}
}

func TestProxyVariablesAreIgnored(t *testing.T) {
	proxy := startMock(t, answerWith(http.StatusBadGateway, ""))
	t.Setenv("HTTP_PROXY", proxy.URL)
	leader := startMock(t, lead)
	client := newClient(t, Config{Address: "master.test"})
	client.dial = func(ctx context.Context, network, host string) (net.Conn, error) {
		if host != "master.test:5050" {
			t.Errorf("dialled %s", host)
		}
		return new(net.Dialer).DialContext(ctx, network, leader.host())
	}
	mustSubscribe(t, client)
}

func TestLocalIPNeedsNoMaster(t *testing.T) {
	for _, address := range []string{deadHost(t), "zk://" + deadHost(t) + "/mesos"} {
		if ip, err := newClient(t, Config{Address: address}).LocalIP(t.Context()); err != nil || ip.String() != "127.0.0.1" {
			t.Errorf("%s: got %v, %v", address, ip, err)
		}
	}
}
