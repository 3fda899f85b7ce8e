package secrets

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"example.com/mesos-scheduler/internal/disk"
	"example.com/mesos-scheduler/internal/record"
)

// KeyInState is the key file in a state directory, unless the operator keeps it elsewhere.
const KeyInState = "secrets.key"

const (
	keyBytes = 32
	// maxKeyFile keeps us from reading a large file that was named by mistake.
	maxKeyFile = 1024
)

// key is the content of the key file. It is never used itself, only to derive one key per purpose.
type key []byte

func readKey(path string) (key, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxKeyFile))
	if err != nil {
		return nil, err
	}
	k, err := hex.DecodeString(string(bytes.TrimSpace(bytes.TrimPrefix(text, []byte(byteOrderMark)))))
	if err != nil || len(k) != keyBytes {
		return nil, fmt.Errorf("%s is not a key of %d hexadecimal digits, as `openssl rand -hex %d` makes one", path, 2*keyBytes, keyBytes)
	}
	return k, nil
}

func createKey(path string) (key, error) {
	if err := WriteKey(path, NewKey()); err != nil {
		return nil, err
	}
	return readKey(path)
}

// NewKey returns the text of a key file.
func NewKey() string {
	k := make(key, keyBytes)
	rand.Read(k)
	return hex.EncodeToString(k)
}

// ReadKey returns the text of a key file, as NewKey spells it.
func ReadKey(path string) (string, error) {
	k, err := readKey(path)
	return hex.EncodeToString(k), err
}

// WriteKey returns once the file is on disk. It never replaces one, and a crash leaves no part of one.
func WriteKey(path, text string) error {
	dir := filepath.Dir(path)
	file, err := os.CreateTemp(dir, ".secrets-key") // for its owner alone
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = fmt.Fprintln(file, text)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Link(file.Name(), path); err != nil {
		return err
	}
	return disk.SyncFolder(dir)
}

func (k key) derive(purpose string) key {
	mac := hmac.New(sha256.New, k)
	mac.Write([]byte(purpose))
	return mac.Sum(nil)
}

// cipher ignores the errors that only a key of another length causes.
func (k key) cipher() cipher.AEAD {
	block, _ := aes.NewCipher(k.derive("at rest"))
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}

// label ties a sealed value to its record, so that it opens under no other owner or name.
func label(secret *record.Secret) []byte { return []byte(secret.Owner + "/" + secret.Name) }

func (k key) seal(secret *record.Secret, value string) {
	secret.Sealed = k.cipher().Seal(nil, nil, []byte(value), label(secret))
}

func (k key) open(secret *record.Secret) (string, error) {
	value, err := k.cipher().Open(nil, nil, secret.Sealed, label(secret))
	return string(value), err
}
