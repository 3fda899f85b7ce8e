package access

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"os"
	"sync/atomic"
)

// Handshake starts TLS on a connection to host:port, and closes the connection
// if that fails. The config may be nil.
//
// Its error is a *TLSError. So is that of a Read or Write on the result, if the
// server asked for our certificate and then hung up without a word: under TLS
// 1.3, and in Mesos's check of names, the verdict comes after the handshake.
func Handshake(ctx context.Context, conn net.Conn, config *tls.Config, host string) (net.Conn, error) {
	config = cmp.Or(config, &tls.Config{}).Clone()
	config.NextProtos = nil // Mesos speaks HTTP/1.1
	if config.ServerName == "" {
		config.ServerName, _, _ = net.SplitHostPort(host)
	}
	c := &secureConn{progress: progress{config: config.Clone()}}
	config.GetClientCertificate = c.progress.clientCertificate
	secure := tls.Client(conn, config)
	if err := secure.HandshakeContext(ctx); err != nil {
		conn.Close()
		c.progress.agreedOnCipher = secure.ConnectionState().CipherSuite != 0
		return nil, &TLSError{err, c.progress}
	}
	if !c.progress.askedForCertificate {
		return secure, nil
	}
	c.Conn, c.progress.agreedOnCipher = secure, true
	return c, nil
}

// progress is how far a handshake got. Servers give the same alert for several
// causes, or none, and this tells them apart.
type progress struct {
	config                              *tls.Config // as the caller gave it
	agreedOnCipher, askedForCertificate bool
}

// clientCertificate notes the request, and chooses as crypto/tls would.
func (p *progress) clientCertificate(request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
	p.askedForCertificate = true
	if p.config.GetClientCertificate != nil {
		return p.config.GetClientCertificate(request)
	}
	for _, certificate := range p.config.Certificates {
		if request.SupportsCertificate(&certificate) == nil {
			return &certificate, nil
		}
	}
	return new(tls.Certificate), nil
}

// secureConn is a connection whose server has asked for our certificate.
type secureConn struct {
	net.Conn
	progress progress
	answered atomic.Bool
}

func (c *secureConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.answered.Store(true)
	}
	return n, c.mark(err)
}

func (c *secureConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	return n, c.mark(err)
}

func (c *secureConn) mark(err error) error {
	if err == nil || c.answered.Load() || errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, net.ErrClosed) {
		return err
	}
	return &TLSError{err, c.progress}
}
