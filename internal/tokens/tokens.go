// Package tokens makes users' tokens, and knows whose they are.
//
// A token gives a pass, which is what a browser keeps, and a pass gives a hash,
// which is what is stored. Neither step can be undone, so a cookie cannot submit
// a job and a copy of the state opens nothing.
package tokens

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
)

// New returns a token, and the hash to store for it. It has 130 random bits, so the hash needs no salt.
func New() (token, hash string) {
	token = rand.Text()
	return token, hashOf(Pass(token))
}

// Pass returns what opens the dashboard in place of a token.
func Pass(token string) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte("dashboard"))
	return hex.EncodeToString(mac.Sum(nil))
}

func hashOf(pass string) string {
	hash := sha256.Sum256([]byte(pass))
	return hex.EncodeToString(hash[:])
}
