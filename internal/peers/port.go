package peers

// This file has the peers' port: TLS, and in it either HTTP or Raft's own protocol.

import (
	"context"
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"
)

const (
	// minKeyLength is there because whoever can connect can test guesses at home.
	minKeyLength = 16
	dialTimeout  = 2 * time.Second

	httpProtocol = "http/1.1"
	raftProtocol = "mesos-scheduler-raft"
)

var errOtherKey = errors.New("it has another key in its --peer-key-file")

func derive(key, purpose string) []byte {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(purpose))
	return mac.Sum(nil)
}

// tlsFromKey derives one key pair, which both ends of a connection must prove that they have.
func tlsFromKey(key string) (*tls.Config, error) {
	if len(key) < minKeyLength {
		return nil, fmt.Errorf("the peers' key must have at least %d characters; make one with: openssl rand -hex 32", minKeyLength)
	}
	private := ed25519.NewKeyFromSeed(derive(key, "peers' TLS"))
	public := ed25519.PublicKey(private[ed25519.SeedSize:])
	blank := &x509.Certificate{}
	signed, err := x509.CreateCertificate(rand.Reader, blank, blank, public, private)
	return &tls.Config{
		MinVersion: tls.VersionTLS13, SessionTicketsDisabled: true, NextProtos: []string{raftProtocol, httpProtocol},
		Certificates: []tls.Certificate{{Certificate: [][]byte{signed}, PrivateKey: private}},
		// The key takes the place of names and authorities.
		InsecureSkipVerify: true, ClientAuth: tls.RequireAnyClientCert,
		VerifyConnection: func(state tls.ConnectionState) error {
			if !public.Equal(state.PeerCertificates[0].PublicKey) {
				return errOtherKey
			}
			return nil
		},
	}, err
}

// dial asks for a protocol, and for a peer by its id if that is not empty.
func (p *Peer) dial(ctx context.Context, address, protocol, id string) (net.Conn, error) {
	config := p.tls.Clone()
	config.NextProtos, config.ServerName = []string{protocol}, id
	dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: dialTimeout}, Config: config}
	return dialer.DialContext(ctx, "tcp", address)
}

func (p *Peer) newClient() *http.Transport {
	return &http.Transport{MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute, DisableCompression: true,
		DialTLSContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			return p.dial(ctx, address, httpProtocol, "")
		}}
}

func (p *Peer) newServer() *http.Server {
	own := http.NewServeMux()
	own.HandleFunc("POST "+reportPath, p.serveReport)
	own.HandleFunc("GET "+keysPath, p.serveKeys)
	return &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if port := Port(r.Header.Get(portHeader)); port != "" {
				p.servePassedOn(port, w, r)
			} else {
				own.ServeHTTP(w, r)
			}
		}),
		TLSNextProto:      map[string]func(*http.Server, *tls.Conn, http.Handler){raftProtocol: p.serveRaft},
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(p.config.Logger.Handler(), slog.LevelDebug),
	}
}

// serveRaft refuses a connection that is meant for an earlier peer at this address.
// Raft would take this one's answers for that one's, with a log and a vote that it has never had.
func (p *Peer) serveRaft(_ *http.Server, conn *tls.Conn, _ http.Handler) {
	if n := p.node.Load(); n != nil && conn.ConnectionState().ServerName == p.ledger.get().ID {
		n.streams.serve(conn)
	}
}
