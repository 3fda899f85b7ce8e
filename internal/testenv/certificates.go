package testenv

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"sync"
	"time"
)

// testKey serves every certificate, since RSA keys are slow to make. Mesos's default ciphers need RSA.
var testKey = sync.OnceValue(func() *rsa.PrivateKey { return must(rsa.GenerateKey(rand.Reader, 2048)) })

// Certificate is self-signed, and so its own authority.
type Certificate struct {
	tls.Certificate
	Authority   *x509.CertPool
	PEM, KeyPEM []byte
}

// NewCertificate makes one for a server or a client. Its alternative names are the addresses, if any.
func NewCertificate(commonName string, addresses ...net.IP) Certificate {
	key := testKey()
	template := &x509.Certificate{Subject: pkix.Name{CommonName: commonName}, IPAddresses: addresses, NotAfter: time.Now().Add(time.Hour)}
	c := Certificate{
		Authority: x509.NewCertPool(),
		PEM:       pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))}),
		KeyPEM:    pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}),
	}
	c.Certificate = must(tls.X509KeyPair(c.PEM, c.KeyPEM))
	c.Authority.AddCert(c.Leaf)
	return c
}

// MesosTLS returns the versions and ciphers of a Mesos with default settings.
func MesosTLS(server Certificate) *tls.Config {
	return &tls.Config{
		Certificates: []tls.Certificate{server.Certificate}, MaxVersion: tls.VersionTLS12,
		CipherSuites: []uint16{tls.TLS_RSA_WITH_AES_128_CBC_SHA, tls.TLS_RSA_WITH_AES_256_CBC_SHA},
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
