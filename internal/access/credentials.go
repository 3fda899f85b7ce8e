// Package access is what the clients of masters and of agents share: their
// credentials, their TLS handshake, and what to change when that fails.
package access

import (
	"crypto/tls"
	"encoding/base64"
	"strings"
)

// Credentials go in the Authorization header: the token if there is one, else
// the principal and the secret if there is a secret.
type Credentials struct {
	Principal, Secret string
	// Token is asked for each request, since tokens expire.
	Token func() string
}

// Authorization returns the header's value, or "" if there is nothing to send.
func (c Credentials) Authorization() string {
	switch {
	case c.Token != nil:
		token := c.Token()
		if strings.HasPrefix(token, "token=") { // the only form that older versions of DC/OS take
			return token
		}
		return "Bearer " + token
	case c.Secret != "":
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(c.Principal+":"+c.Secret))
	}
	return ""
}

// LegacyCipherSuites returns Go's secure suites, and the two that Go shares with
// Mesos's default LIBPROCESS_SSL_CIPHERS.
func LegacyCipherSuites() []uint16 {
	var suites []uint16
	for _, suite := range tls.CipherSuites() {
		suites = append(suites, suite.ID)
	}
	return append(suites, tls.TLS_RSA_WITH_AES_128_CBC_SHA, tls.TLS_RSA_WITH_AES_256_CBC_SHA)
}
