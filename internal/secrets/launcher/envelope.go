package launcher

import (
	"crypto/ecdh"
	"crypto/hpke"
	"encoding/hex"
	"encoding/json"
	"fmt"

	"example.com/mesos-scheduler/job"
)

const (
	// Folder holds the launcher's files in a sandbox, out of the way of inputs and outputs.
	Folder = job.ArchiveFolder + "/secrets"
	// MaxKeyFileBytes is more than a public key takes, in hexadecimal.
	MaxKeyFileBytes = 256
	purpose         = "mesos-scheduler secrets 1"
)

// KeyFile is where the launcher puts its public key. ticket is the last part of its URL.
func KeyFile(ticket string) string { return Folder + "/" + ticket + ".pub" }

func exchange() hpke.KEM { return hpke.DHKEM(ecdh.X25519()) }

// Seal encrypts variables for the launcher that wrote a key file, by HPKE (RFC 9180).
func Seal(keyFile []byte, variables map[string]string) ([]byte, error) {
	var to hpke.PublicKey
	raw, err := hex.DecodeString(string(keyFile))
	if err == nil {
		to, err = exchange().NewPublicKey(raw)
	}
	if err != nil {
		return nil, fmt.Errorf("the task's key file is damaged: %w", err)
	}
	content, _ := json.Marshal(variables) // strings cannot fail
	return hpke.Seal(to, hpke.HKDFSHA256(), hpke.AES256GCM(), []byte(purpose), content)
}

func unseal(key hpke.PrivateKey, sealed []byte) (variables map[string]string, _ error) {
	content, err := hpke.Open(key, hpke.HKDFSHA256(), hpke.AES256GCM(), []byte(purpose), sealed)
	if err == nil {
		err = json.Unmarshal(content, &variables)
	}
	return variables, err
}
