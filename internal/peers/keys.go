package peers

// This file shares what a server keeps beside its database, so that a copy of that opens nothing.

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"example.com/mesos-scheduler/internal/disk"
	"example.com/mesos-scheduler/internal/secrets"
)

const keysPath = "/keys"

type sharedKeys struct {
	Token   string `json:"token"`
	Secrets string `json:"secrets"`
}

// readKeys leaves empty what this peer does not have.
func (p *Peer) readKeys() (keys sharedKeys, err error) {
	if keys.Secrets, err = secrets.ReadKey(p.config.SecretsKeyFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return keys, fmt.Errorf("cannot read the key of the secrets: %w", err)
	}
	kept, err := os.ReadFile(p.config.TokenFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return keys, err
	}
	keys.Token = cmp.Or(p.config.Token, strings.TrimSpace(strings.TrimPrefix(string(kept), "\ufeff")))
	return keys, nil
}

// loadKeys reports whether a member has both.
func (p *Peer) loadKeys() (complete bool, _ error) {
	keys, err := p.readKeys()
	if err != nil || keys.Token == "" || keys.Secrets == "" {
		return false, err
	}
	return true, p.useKeys(keys)
}

// makeKeys makes those that the founder lacks.
func (p *Peer) makeKeys() error {
	keys, err := p.readKeys()
	if err == nil {
		err = p.checkSecretsKey() // a new key must not hide that the old one is lost
	}
	if err != nil {
		return err
	}
	return p.adoptKeys(sharedKeys{Token: cmp.Or(keys.Token, rand.Text()), Secrets: cmp.Or(keys.Secrets, secrets.NewKey())})
}

func (p *Peer) adoptKeys(group sharedKeys) error {
	keys, err := p.readKeys()
	switch {
	case err != nil:
	case keys.Secrets == "":
		err = secrets.WriteKey(p.config.SecretsKeyFile, group.Secrets)
	case keys.Secrets != group.Secrets:
		err = fmt.Errorf("%s is not the group's key for secrets; copy that from another peer, or name a file that does not exist yet", p.config.SecretsKeyFile)
	}
	if err == nil && p.config.Token == "" && keys.Token != group.Token {
		path := p.config.TokenFile
		err = errors.Join(os.WriteFile(path, []byte(group.Token+"\n"), 0o600), disk.SyncFiles([]string{path}), disk.SyncFolder(filepath.Dir(path)))
	}
	if err != nil {
		return err
	}
	return p.useKeys(sharedKeys{Token: cmp.Or(p.config.Token, group.Token), Secrets: group.Secrets})
}

// useKeys finds a wrong key at the start, and not when this peer has to take over.
func (p *Peer) useKeys(keys sharedKeys) error {
	if err := p.checkSecretsKey(); err != nil {
		return err
	}
	p.keys.Store(&keys)
	return nil
}

func (p *Peer) checkSecretsKey() error {
	stored, err := p.store.Secrets()
	if err != nil {
		return err
	}
	if err := secrets.NewVault(stored, p.config.SecretsKeyFile).CheckKey(); err != nil {
		return fmt.Errorf("%w; name the right file with --secrets-key-file", err)
	}
	return nil
}

func (p *Peer) serveKeys(w http.ResponseWriter, _ *http.Request) {
	keys := p.keys.Load()
	if keys == nil {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	_ = json.NewEncoder(w).Encode(keys) // fails only if the peer has left
}

// settings is nil until the peer has its keys.
func (p *Peer) settings() map[string]string {
	keys := p.keys.Load()
	if keys == nil {
		return nil
	}
	digest := func(value string) string { return hex.EncodeToString(derive(p.config.Key, "setting "+value)[:8]) }
	return map[string]string{"token": digest(keys.Token), "key for secrets": digest(keys.Secrets), "--blobs": digest(p.role.Blobs)}
}

// Token returns the first admin's. It is there once the peer has Joined.
func (p *Peer) Token() string { return p.keys.Load().Token }

// Group returns an id that all its members have. It is there once the peer has Joined.
func (p *Peer) Group() string { return p.ledger.get().Group }
