package secrets

import (
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"example.com/mesos-scheduler/job"
)

// Source has the values of secrets.
type Source interface {
	// Value's error says how to provide one that is missing.
	Value(owner, name string) (string, error)
	// Fingerprint stands for a value in the keys of the cache. It is empty if there is no value.
	Fingerprint(owner, name string) string
	// ChangedSince reports whether a task may have been given another value after a time.
	ChangedSince(owner, name string, since time.Time) bool
}

// Values returns a job's secrets by variable, or why its tasks cannot have them.
func Values(source Source, owner string, spec *job.Spec) (map[string]string, error) {
	values, size := map[string]string{}, 0
	for _, variable := range slices.Sorted(maps.Keys(spec.Secrets)) {
		value, err := source.Value(owner, spec.Secrets[variable])
		if err != nil {
			return nil, err
		}
		if size += len(value); size > maxJobBytes {
			return nil, errors.New("its secrets are over the limit of 512 KiB together")
		}
		values[variable] = value
	}
	return values, nil
}

// fingerprintRounds is what OWASP asks of PBKDF2 with SHA-256 for passwords.
const fingerprintRounds = 600_000

// Environment takes each secret from the variable of its name, and stores nothing.
type Environment struct {
	lookUp func(name string) (string, bool)
	opened time.Time

	mu           sync.Mutex
	fingerprints map[string]string
}

// NewEnvironment takes a function such as os.LookupEnv, whose answers must not change.
func NewEnvironment(lookUp func(name string) (string, bool)) *Environment {
	return &Environment{lookUp: lookUp, opened: time.Now(), fingerprints: map[string]string{}}
}

// Value is the same for every owner.
func (e *Environment) Value(_, name string) (string, error) {
	value, found := e.lookUp(name)
	if !found {
		return "", fmt.Errorf("the secret %s comes from the variable of that name, which is not set; export it", name)
	}
	if err := CheckValue(value); err != nil {
		return "", fmt.Errorf("the secret %s comes from the variable of that name, but %w", name, err)
	}
	return value, nil
}

// Fingerprint must be the same in every run and has no key, so it is made slow to guess at.
func (e *Environment) Fingerprint(owner, name string) string {
	e.mu.Lock()
	defer e.mu.Unlock()
	if value, err := e.Value(owner, name); err == nil && e.fingerprints[name] == "" {
		hash, _ := pbkdf2.Key(sha256.New, value, []byte("mesos-scheduler secret "+name), fingerprintRounds, sha256.Size) // the lengths are valid
		e.fingerprints[name] = hex.EncodeToString(hash)
	}
	return e.fingerprints[name]
}

// ChangedSince is true of any time before this process, whose forerunner may have had other values.
func (e *Environment) ChangedSince(_, _ string, since time.Time) bool { return e.opened.After(since) }
