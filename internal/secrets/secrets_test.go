package secrets_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/secrets"
	"example.com/mesos-scheduler/internal/secrets/launcher"
	"example.com/mesos-scheduler/internal/store"
	"example.com/mesos-scheduler/job"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// testVault keeps its records in a store of its own.
type testVault struct {
	*secrets.Vault
	store   *store.Store
	keyFile string
}

func newVault(t *testing.T) *testVault {
	stored, err := store.Open(t.TempDir())
	check(t, err)
	t.Cleanup(func() { check(t, stored.Close()) })
	v := &testVault{store: stored, keyFile: filepath.Join(t.TempDir(), "key")}
	v.reopen(t)
	return v
}

func (v *testVault) reopen(t *testing.T) {
	stored, err := v.store.Secrets()
	check(t, err)
	v.Vault = secrets.NewVault(stored, v.keyFile)
}

func (v *testVault) commit(secret record.Secret) error {
	return v.store.Commit(&record.Writes{Secrets: []record.Secret{secret}})
}

func (v *testVault) set(owner, name, value string) error { return v.Set(owner, name, value, v.commit) }

func TestEachUserHasTheirOwnSecrets(t *testing.T) {
	vault := newVault(t)
	check(t, errors.Join(vault.set("ann", "key", "one"), vault.set("bob", "key", "two"), vault.set("bob", "other", "three"), vault.Delete("bob", "other", vault.commit)))
	if info, err := os.Stat(vault.keyFile); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the key file is %v, %v", info, err)
	}
	vault.reopen(t)
	for owner, want := range map[string]string{"ann": "one", "bob": "two"} {
		if got, err := vault.Value(owner, "key"); got != want || len(vault.List(owner)) != 1 {
			t.Errorf("%s has %q, %v among %v", owner, got, err, vault.List(owner))
		}
	}
	if err := vault.Delete("eve", "key", vault.commit); !errors.Is(err, core.ErrNotFound) {
		t.Errorf("deleting another's secret: %v", err)
	}
	if _, err := vault.Value("ann", "KEY"); err == nil || !strings.Contains(err.Error(), "(there is key)") {
		t.Errorf("another letter case: %v", err)
	}
}

func TestALostKeyIsNeverReplaced(t *testing.T) {
	vault := newVault(t)
	check(t, errors.Join(vault.set("ann", "key", "one"), os.Remove(vault.keyFile)))
	vault.reopen(t)
	if err := vault.set("ann", "other", "two"); !errors.Is(err, secrets.ErrKeyLost) {
		t.Errorf("got %v", err)
	}
}

func TestAFingerprintFollowsTheValueAndTheKey(t *testing.T) {
	fingerprint := func(vault *testVault, value string) string {
		check(t, vault.set("ann", "key", value))
		return vault.Fingerprint("ann", "key")
	}
	vault := newVault(t)
	other := newVault(t)
	first, between := fingerprint(vault, "one"), time.Now()
	if vault.ChangedSince("ann", "key", between) {
		t.Error("it counts as changed")
	}
	if first != fingerprint(vault, "one") || first == fingerprint(vault, "two") || first == fingerprint(other, "one") {
		t.Error("a fingerprint must be the same for one value under one key, and only then")
	}
	if !vault.ChangedSince("ann", "key", between) {
		t.Error("it counts as unchanged")
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for content, want := range map[string]string{"a b \n": "a b ", "a\n": "a", "\ufeffa\r\n": "a", "\na\n\n": "a", "a\nb\n": "a\nb\n"} {
		if got := secrets.FromFile(content); got != want {
			t.Errorf("%q: got %q, want %q", content, got, want)
		}
	}
	for _, value := range []string{"", "\xff\xfea\x00", strings.Repeat("a", secrets.MaxValueBytes+1)} {
		if secrets.CheckValue(value) == nil {
			t.Errorf("%.20q is taken", value)
		}
	}
}

func TestOnlyWhoWritesToTheSandboxGetsTheValues(t *testing.T) {
	const value = "it's \"hunter2\"\n$HOME é"
	vault := newVault(t)
	check(t, vault.set("ann", "key", value))
	mux, sandbox := http.NewServeMux(), t.TempDir()
	server := httptest.NewServer(mux)
	defer server.Close()
	running, ended := record.AttemptID{Name: "a", Job: 1, Number: 2}, record.AttemptID{Name: "a", Job: 1, Number: 1}
	delivery := &secrets.Delivery{Source: vault, BaseURL: server.URL, Key: []byte("signs"),
		Find: func(_ context.Context, id record.AttemptID) (to *core.Recipient, _ error) {
			if id == running {
				to = &core.Recipient{Owner: "ann", Version: &record.Version{Spec: job.Spec{Secrets: map[string]string{"KEY": "key"}}}}
			}
			return to, nil
		},
		ReadFile: func(_ context.Context, _ core.Sandbox, name string, _ int) ([]byte, error) {
			return os.ReadFile(filepath.Join(sandbox, name))
		},
	}
	delivery.Route(mux)

	t.Setenv("MESOS_SANDBOX", sandbox)
	t.Setenv("KEY", "")
	t.Setenv(launcher.URLVariable, delivery.URL(running))
	check(t, launcher.Load(t.Context()))
	if got := os.Getenv("KEY"); got != value {
		t.Errorf("got %q", got)
	}

	for url, want := range map[string]int{delivery.URL(running): http.StatusBadGateway, delivery.URL(ended): http.StatusGone, delivery.URL(running) + "0": http.StatusNotFound} {
		response, err := http.Get(url)
		check(t, err)
		body, err := io.ReadAll(response.Body)
		check(t, errors.Join(err, response.Body.Close()))
		if response.StatusCode != want || strings.Contains(string(body), "hunter") {
			t.Errorf("%s: got %s %s, want %d", url, response.Status, body, want)
		}
	}
}
