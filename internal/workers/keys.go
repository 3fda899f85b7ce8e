package workers

import (
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"fmt"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/workers/channel"
)

// keys all follow from one secret in the state, so a restart needs no list of tokens.
type keys struct {
	secret      string
	public      ed25519.PublicKey
	certificate tls.Certificate
}

func newKeys(secret string) (*keys, error) {
	k := &keys{secret: secret}
	private := ed25519.NewKeyFromSeed(k.derive("key"))
	k.public = ed25519.PublicKey(private[ed25519.SeedSize:])
	// Workers compare the key, and read nothing else of the certificate.
	blank := &x509.Certificate{}
	signed, err := x509.CreateCertificate(rand.Reader, blank, blank, k.public, private)
	k.certificate = tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: private}
	return k, err
}

func (k *keys) derive(purpose string) []byte {
	mac := hmac.New(sha256.New, []byte(k.secret))
	mac.Write([]byte(purpose))
	return mac.Sum(nil)
}

func (k *keys) token(worker string) string { return hex.EncodeToString(k.derive("token " + worker)) }

// admit returns the worker that a hello is from, or else the reason to dismiss it.
func (h *Hub) admit(k *keys, hello channel.Hello) (worker record.AttemptID, refusal string, err error) {
	worker, named := record.ParseAttemptID(hello.Worker)
	switch {
	case !named || !hmac.Equal([]byte(hello.Token), []byte(k.token(hello.Worker))):
		return worker, "its token is not one of this scheduler's", nil
	case hello.Version > channel.Version:
		return worker, fmt.Sprintf("it speaks version %d of the channel, and this scheduler only up to %d", hello.Version, channel.Version), nil
	}
	digest := sha256.Sum256([]byte(hello.Credential))
	if own, err := h.config.Store.ClaimToken(worker, hex.EncodeToString(digest[:])); err != nil || !own {
		return worker, "its token has been used already", err
	}
	return worker, "", nil
}
