package access

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"slices"
)

// TLSError is a connection that failed before the server's first answer.
type TLSError struct {
	cause error
	progress
}

func (e *TLSError) Error() string { return "TLS handshake: " + e.cause.Error() }
func (e *TLSError) Unwrap() error { return e.cause }

// Untrusted reports whether it was we who refused the server's certificate.
func (e *TLSError) Untrusted() bool {
	return errors.As(e.cause, new(*tls.CertificateVerificationError))
}

// Wording is the part of a cure that differs between masters and agents.
type Wording struct {
	CAFlag     string // names the authority to trust
	WithoutTLS string // what to do if the server does not use TLS
}

// Cure says what to change.
func (e *TLSError) Cure(w Wording) string {
	const ciphers = "Mesos by default offers only old ciphers without forward secrecy: allow them with --legacy-ciphers, " +
		"or start Mesos with LIBPROCESS_SSL_ENABLE_TLS_V1_3=true"
	untrusted, isUntrusted := errors.AsType[*tls.CertificateVerificationError](e.cause)
	allowsLegacy := slices.Contains(e.config.CipherSuites, tls.TLS_RSA_WITH_AES_128_CBC_SHA)
	switch {
	case isUntrusted:
		return cureUntrusted(untrusted.Err, w)
	case errors.Is(e.cause, context.DeadlineExceeded), errors.Is(e.cause, context.Canceled):
		return "it may be overloaded or frozen; " + w.WithoutTLS
	case e.askedForCertificate && len(e.config.Certificates) == 0 && e.config.GetClientCertificate == nil:
		return "it asks for a client certificate: give --client-cert and --client-key"
	case e.askedForCertificate:
		return "it seems to refuse --client-cert, which must come from an authority that it trusts, and for Mesos must name " +
			"this machine as reverse DNS does; its log says why"
	case e.agreedOnCipher:
		return "it broke off; its log may say why"
	case e.isAlert() && allowsLegacy:
		return "it has no cipher or version in common with us: it must allow TLS 1.2 or 1.3, and its default ciphers need an RSA key"
	case e.isAlert():
		return ciphers
	case allowsLegacy, errors.As(e.cause, new(tls.RecordHeaderError)):
		return w.WithoutTLS
	}
	return ciphers + "; " + w.WithoutTLS // Mesos may just hang up in either case
}

// isAlert reports whether the server refused in the words of TLS, and so does speak it.
func (e *TLSError) isAlert() bool {
	failed, ok := errors.AsType[*net.OpError](e.cause)
	return ok && failed.Op == "remote error"
}

func cureUntrusted(err error, w Wording) string {
	if mismatch, ok := errors.AsType[x509.HostnameError](err); ok {
		name := "DNS:" + mismatch.Host
		if net.ParseIP(mismatch.Host) != nil {
			name = "IP:" + mismatch.Host
		}
		if c := mismatch.Certificate; len(c.DNSNames) == 0 && len(c.IPAddresses) == 0 {
			return fmt.Sprintf("the certificate has only a common name (%.100q), which Mesos accepts but Go does not: "+
				"issue it again with subjectAltName=%s", c.Subject.CommonName, name)
		}
		return "reach it by a name that the certificate has (Mesos announces its --hostname), or issue that again with subjectAltName=" + name
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return "renew the certificate, or correct this machine's clock"
	}
	return "give its CA with " + w.CAFlag
}
