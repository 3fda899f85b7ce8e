package access

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"example.com/mesos-scheduler/internal/testenv"
)

// greet connects to a server, and returns the error that keeps it from reading a byte.
func greet(t *testing.T, serve func(net.Conn), config *tls.Config, name string) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		if conn, err := listener.Accept(); err == nil {
			serve(conn)
			_ = conn.(*net.TCPConn).CloseWrite()
			_, _ = io.Copy(io.Discard, conn) // closing with unread bytes would reset the connection
			conn.Close()
		}
	}()
	conn, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	secure, err := Handshake(t.Context(), conn, config, name+":5050")
	if err == nil {
		_, err = secure.Read(make([]byte, 1))
	}
	return err
}

func TestEachFailureNamesItsOwnCure(t *testing.T) {
	server, onlyName := testenv.NewCertificate("mesos", net.IPv4(127, 0, 0, 1)), testenv.NewCertificate("m1.test")
	client, stranger := testenv.NewCertificate("scheduler"), testenv.NewCertificate("stranger")
	answering := func(config *tls.Config) func(net.Conn) {
		return func(conn net.Conn) { _, _ = io.WriteString(tls.Server(conn, config), "HTTP") }
	}
	mesos, modern := testenv.MesosTLS(server), &tls.Config{Certificates: []tls.Certificate{server.Certificate}}
	demanding := func(config *tls.Config) *tls.Config {
		config = config.Clone()
		config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, client.Authority
		return config
	}
	strict := &tls.Config{RootCAs: server.Authority}
	legacy := &tls.Config{RootCAs: server.Authority, CipherSuites: LegacyCipherSuites()}
	showing := func(certificate testenv.Certificate) *tls.Config {
		config := legacy.Clone()
		config.Certificates = []tls.Certificate{certificate.Certificate}
		return config
	}
	later, tls13Only := strict.Clone(), modern.Clone()
	later.Time, tls13Only.MinVersion = func() time.Time { return time.Now().Add(2 * time.Hour) }, tls.VersionTLS13
	tls12Only := legacy.Clone()
	tls12Only.MaxVersion = tls.VersionTLS12

	const loopback = "127.0.0.1"
	for name, test := range map[string]struct {
		serve           func(net.Conn)
		config          *tls.Config
		host, want, not string // an empty want is success
	}{
		"default Mesos":            {answering(mesos), strict, loopback, "--legacy-ciphers", "PLAIN"},
		"default Mesos, allowed":   {answering(mesos), legacy, loopback, "", ""},
		"modern, legacy allowed":   {answering(modern), legacy, loopback, "", ""},
		"nothing in common":        {answering(tls13Only), tls12Only, loopback, "in common", "--legacy-ciphers"},
		"no certificate, TLS 1.2":  {answering(demanding(mesos)), legacy, loopback, "give --client-cert", "cipher"},
		"no certificate, TLS 1.3":  {answering(demanding(modern)), strict, loopback, "give --client-cert", "cipher"},
		"a stranger's certificate": {answering(demanding(modern)), showing(stranger), loopback, "refuse --client-cert", "cipher"},
		"the right certificate":    {answering(demanding(mesos)), showing(client), loopback, "", ""},
		"dropped after the handshake": {func(conn net.Conn) { _ = tls.Server(conn, demanding(mesos)).Handshake() },
			showing(client), loopback, "reverse DNS", "cipher"},
		"only a common name": {answering(testenv.MesosTLS(onlyName)), legacy, "m1.test",
			`only a common name ("m1.test"), which Mesos accepts but Go does not: issue it again with subjectAltName=DNS:m1.test`, "--CA"},
		"only a common name, by address": {answering(testenv.MesosTLS(onlyName)), legacy, loopback, "subjectAltName=IP:127.0.0.1", "--CA"},
		"another name":                   {answering(modern), strict, "m1.test", "--hostname", "common name"},
		"another authority":              {answering(modern), &tls.Config{RootCAs: client.Authority}, loopback, "--CA", "subjectAltName"},
		"expired":                        {answering(modern), later, loopback, "renew", "--CA"},
		"plain HTTP":                     {func(conn net.Conn) { _, _ = io.WriteString(conn, "HTTP/1.1 400 No\r\n\r\n") }, strict, loopback, "PLAIN", "cipher"},
		"hangs up":                       {func(net.Conn) {}, strict, loopback, "--legacy-ciphers", "--client-cert"},
		"hangs up, legacy allowed":       {func(net.Conn) {}, legacy, loopback, "PLAIN", "cipher"},
	} {
		err := greet(t, test.serve, test.config, test.host)
		failed, ok := errors.AsType[*TLSError](err)
		if !ok {
			if err != nil || test.want != "" {
				t.Errorf("%s: got %v", name, err)
			}
			continue
		}
		cure := failed.Cure(Wording{CAFlag: "--CA", WithoutTLS: "PLAIN"})
		if !strings.Contains(cure, test.want) || strings.Contains(cure, test.not) {
			t.Errorf("%s: %v; %s\nwant %q and not %q", name, err, cure, test.want, test.not)
		}
	}
}

func TestAuthorization(t *testing.T) {
	for want, credentials := range map[string]Credentials{
		"":           {Principal: "ops"},
		"Basic YTpi": {Principal: "a", Secret: "b"},
		"Bearer abc": {Principal: "ops", Token: func() string { return "abc" }},
		"token=abc":  {Token: func() string { return "token=abc" }},
	} {
		if got := credentials.Authorization(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
