package gateway

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"
	"sync"
)

// authorized takes the gateway's key as OpenAI's clients send it, or as Anthropic's do.
func (g *Gateway) authorized(r *http.Request) bool {
	if g.config.Key == "" {
		return true
	}
	isKey := func(given string) bool {
		hash := sha256.Sum256([]byte(strings.TrimSpace(given)))
		return subtle.ConstantTimeCompare(hash[:], g.keyHash[:]) == 1
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && isKey(token) || isKey(r.Header.Get("X-Api-Key"))
}

func dropKeys(header http.Header) {
	delete(header, "Authorization")
	delete(header, "X-Api-Key")
}

// instanceKey is the API key of one instance. It is looked up once, since
// an instance keeps the value that it started with when its secret is set again.
type instanceKey struct {
	service, secret string

	mu    sync.Mutex
	known bool
	value string
}

func (k *instanceKey) get(lookUp func(service, secret string) (string, error)) (_ string, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if !k.known {
		k.value, err = lookUp(k.service, k.secret)
		k.known = err == nil
	}
	return k.value, err
}

func (b *balancer) instanceKeys() (keys []*instanceKey) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, i := range b.instances {
		if i.key != nil {
			keys = append(keys, i.key)
		}
	}
	return keys
}
