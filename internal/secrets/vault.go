// Package secrets keeps users' secrets, and hands them to their tasks.
//
// A [Source] has the values: a server's [Vault], or the [Environment] of a run.
// [Delivery] gives them to the process that package launcher starts on an agent.
// No value passes through Mesos, and the core sees only sealed ones. docs/secrets.md says why.
package secrets

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// Commit returns once a change is on disk, or has been refused.
type Commit func(record.Secret) error

// Vault keeps secrets encrypted under a key file. It is safe for concurrent use.
type Vault struct {
	keyFile string

	mu sync.Mutex
	// key is nil until it is first needed.
	key     key
	byOwner map[string]map[string]record.Secret
}

// NewVault does not read the key file yet, so that a state can be torn down without it.
func NewVault(stored []record.Secret, keyFile string) *Vault {
	v := &Vault{keyFile: keyFile, byOwner: map[string]map[string]record.Secret{}}
	for _, secret := range stored {
		v.remember(secret)
	}
	return v
}

func (v *Vault) remember(secret record.Secret) {
	if v.byOwner[secret.Owner] == nil {
		v.byOwner[secret.Owner] = map[string]record.Secret{}
	}
	v.byOwner[secret.Owner][secret.Name] = secret
}

// ErrKeyLost is a key file that is missing, or is not the one of the stored secrets.
var ErrKeyLost = errors.New("the key of the secrets is lost")

// CheckKey reports whether the key file opens what is stored. With nothing stored, it need not exist.
func (v *Vault) CheckKey() error {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.loadKey()
}

func (v *Vault) loadKey() error {
	if v.key != nil {
		return nil
	}
	k, err := readKey(v.keyFile)
	stored := v.all()
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && len(stored) == 0:
		return nil
	case missing:
		return core.Refuse(ErrKeyLost, "the state has secrets, but their key file %s is missing", v.keyFile)
	case err != nil:
		return fmt.Errorf("cannot read the key of the secrets: %w", err)
	}
	for i := range stored {
		if _, err := k.open(&stored[i]); err != nil {
			return core.Refuse(ErrKeyLost, "%s is not the key that the state's secrets were encrypted with", v.keyFile)
		}
	}
	v.key = k
	return nil
}

func (v *Vault) all() (secrets []record.Secret) {
	for _, owned := range v.byOwner {
		secrets = slices.AppendSeq(secrets, maps.Values(owned))
	}
	return secrets
}

// Set adds or replaces a secret. The first secret creates the key file, unless there is one.
func (v *Vault) Set(owner, name, value string, commit Commit) error {
	if err := job.CheckSecretName(name); err != nil {
		return core.Refuse(core.ErrInvalid, "%v", err)
	}
	if err := CheckValue(value); err != nil {
		return core.Refuse(core.ErrInvalid, "secret %s: %v", name, err)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if _, replaces := v.byOwner[owner][name]; !replaces && len(v.byOwner[owner]) >= maxPerUser {
		return core.Refuse(core.ErrConflict, "a user may have at most %d secrets; delete one", maxPerUser)
	}
	if err := v.loadKey(); err != nil {
		return err
	}
	if v.key == nil {
		created, err := createKey(v.keyFile)
		if err != nil {
			return fmt.Errorf("cannot create the key file %s: %w", v.keyFile, err)
		}
		v.key = created
	}
	secret := record.Secret{Owner: owner, Name: name, Changed: time.Now()}
	v.key.seal(&secret, value)
	if err := commit(secret); err != nil {
		return err
	}
	v.remember(secret)
	return nil
}

// List returns an owner's secrets, by name.
func (v *Vault) List(owner string) []status.Secret {
	v.mu.Lock()
	defer v.mu.Unlock()
	list := []status.Secret{}
	for _, name := range slices.Sorted(maps.Keys(v.byOwner[owner])) {
		list = append(list, status.Secret{Name: name, Changed: v.byOwner[owner][name].Changed})
	}
	return list
}

// Delete forgets one secret.
func (v *Vault) Delete(owner, name string, commit Commit) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if _, found := v.byOwner[owner][name]; !found {
		return core.Refuse(core.ErrNotFound, "you have no secret %.128q%s", name, v.otherSpelling(owner, name))
	}
	if err := commit(record.Secret{Owner: owner, Name: name}); err != nil {
		return err
	}
	delete(v.byOwner[owner], name)
	return nil
}

func (v *Vault) otherSpelling(owner, name string) string {
	for other := range v.byOwner[owner] {
		if strings.EqualFold(other, name) {
			return " (there is " + other + ")"
		}
	}
	return ""
}

// Value is for [Delivery] and [Values] alone: no answer to a user may hold it.
func (v *Vault) Value(owner, name string) (string, error) {
	value, _, err := v.open(owner, name)
	return value, err
}

// Fingerprint is keyed, so it tells nothing of a value without the key file.
func (v *Vault) Fingerprint(owner, name string) string {
	value, k, err := v.open(owner, name)
	if err != nil {
		return ""
	}
	return hex.EncodeToString(k.derive("fingerprint").derive(value))
}

// ChangedSince is also true of a secret that is gone.
func (v *Vault) ChangedSince(owner, name string, since time.Time) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	secret, found := v.byOwner[owner][name]
	return !found || secret.Changed.After(since)
}

func (v *Vault) open(owner, name string) (string, key, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	secret, found := v.byOwner[owner][name]
	if !found {
		return "", nil, fmt.Errorf("%s has no secret %s%s; set it with: scheduler secret set %[2]s", owner, name, v.otherSpelling(owner, name))
	}
	if err := v.loadKey(); err != nil {
		return "", nil, err
	}
	value, err := v.key.open(&secret)
	return value, v.key, err
}
