package scheduler

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"example.com/mesos-scheduler/internal/cache"
	"example.com/mesos-scheduler/internal/caller"
	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/secrets"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// SecretsConfig says where the values of jobs' secrets come from. All fields are
// optional, but a job with secrets needs [Config.WorkerBinary], which starts its tasks.
type SecretsConfig struct {
	// KeyFile encrypts them in the state, and is created with the first. Open fails if it
	// does not fit those that are stored. The default, secrets.key in StateDir, is checked when it is used.
	KeyFile string
	// ForgetLost makes Open delete all secrets instead of failing so.
	ForgetLost bool
	// LookUp, if set, has the values, as os.LookupEnv does, and none is stored.
	LookUp func(name string) (string, bool)
}

// Secrets tends the secrets that jobs name. A user can set a value, and never read it back.
type Secrets struct {
	scheduler *Scheduler
	vault     *secrets.Vault
	// source is the vault, unless the configuration has a LookUp.
	source secrets.Source
}

// Secrets returns the way to the secrets.
func (s *Scheduler) Secrets() Secrets { return s.secrets }

// Set adds or replaces a secret. Tasks that start from now on get the new value.
func (s Secrets) Set(ctx context.Context, name, value string) error {
	if s.scheduler.config.Secrets.LookUp != nil {
		return core.Refuse(ErrConflict, "this scheduler takes secrets from its environment, and stores none")
	}
	return s.vault.Set(caller.From(ctx).Name, name, value, s.commit(ctx))
}

// List returns the secrets, by name.
func (s Secrets) List(ctx context.Context) ([]status.Secret, error) {
	inUse, err := ask(ctx, s.scheduler, func(c *core.Core) (map[string][]string, error) { return c.SecretsInUse(caller.From(ctx).Name), nil })
	list := s.vault.List(caller.From(ctx).Name)
	for i := range list {
		list[i].UsedBy = inUse[list[i].Name]
	}
	return list, err
}

// Delete forgets a secret. One that an unfinished job or a schedule uses is ErrConflict.
func (s Secrets) Delete(ctx context.Context, name string) error {
	return s.vault.Delete(caller.From(ctx).Name, name, s.commit(ctx))
}

func (s Secrets) deleteUnused(ctx context.Context, owner string) error {
	for _, secret := range s.vault.List(owner) {
		if err := s.vault.Delete(owner, secret.Name, s.commit(ctx)); err != nil && !errors.Is(err, ErrConflict) {
			return err
		}
	}
	return nil
}

// InstanceKey is for a gateway alone. It returns the value of a secret that a running instance of a service has as its key_secret.
func (s Secrets) InstanceKey(service, secret string) (string, error) {
	directory := s.scheduler.Directory()
	hasIt := func(i status.Instance) bool { return i.Models != nil && i.Models.KeySecret == secret }
	if !slices.ContainsFunc(directory.Services[service].Instances, hasIt) {
		return "", core.Refuse(ErrNotFound, "no instance of service %s has that key_secret", service)
	}
	return s.source.Value(directory.ServiceOwners[service], secret)
}

// commit is not cancelled with ctx, since the vault must learn whether the change was made.
func (s Secrets) commit(ctx context.Context) secrets.Commit {
	return func(secret record.Secret) error {
		return s.scheduler.apply(context.WithoutCancel(ctx), core.ChangeSecret{Secret: secret})
	}
}

func (s *Scheduler) openSecrets() error {
	config := s.config.Secrets
	stored, err := s.store.Secrets()
	vault := secrets.NewVault(stored, cmp.Or(config.KeyFile, filepath.Join(s.config.StateDir, secrets.KeyInState)))
	if err == nil && config.KeyFile != "" {
		err = vault.CheckKey()
	}
	if errors.Is(err, secrets.ErrKeyLost) {
		if !config.ForgetLost {
			return invalidf("%v; name the right file with --secrets-key-file, or give up all secrets with --forget-lost-secrets", err)
		}
		s.config.Logger.Warn("deleting all secrets, which must be set again", "secrets", len(stored), "cause", err)
		vault, err = secrets.NewVault(nil, config.KeyFile), s.store.ForgetSecrets()
	}
	if err != nil {
		return invalidf("%v", err)
	}
	s.secrets = Secrets{scheduler: s, vault: vault, source: vault}
	if config.LookUp != nil {
		s.secrets.source = secrets.NewEnvironment(config.LookUp)
	}
	return nil
}

// delivery needs the builder, which knows where agents reach us.
func (s Secrets) delivery() *secrets.Delivery {
	scheduler := s.scheduler
	return &secrets.Delivery{Source: s.source, BaseURL: scheduler.builder.BaseURL, Key: scheduler.builder.Outputs.Key,
		Find: func(ctx context.Context, id record.AttemptID) (*core.Recipient, error) {
			return ask(ctx, scheduler, func(c *core.Core) (*core.Recipient, error) { return c.Recipient(id), nil })
		},
		ReadFile: func(ctx context.Context, at core.Sandbox, name string, maxBytes int) ([]byte, error) {
			return scheduler.sandboxes.Tail(ctx, scheduler.locate(at), name, maxBytes)
		},
	}
}

// checkSecrets finds what it can without a state, which is all for a run.
func (c *Config) checkSecrets(spec *job.Spec) (key string, err error) {
	switch {
	case len(spec.Secrets) == 0:
	case c.WorkerBinary == "":
		err = invalidf("job %s has secrets, which only a scheduler with a --worker-binary can hand to its tasks", spec.Name)
	case c.Secrets.LookUp != nil:
		err = Secrets{source: secrets.NewEnvironment(c.Secrets.LookUp)}.check("", spec)
	}
	if err != nil {
		return "secrets", err
	}
	return "", nil
}

// check refuses a job whose tasks could not be given their secrets.
func (s Secrets) check(owner string, spec *job.Spec) error {
	if _, err := secrets.Values(s.source, owner, spec); err != nil {
		return invalidf("job %s: %v", spec.Name, err)
	}
	return nil
}

// mayHaveChanged keeps out of the cache what may have been made with another value than its key would say.
func (s Secrets) mayHaveChanged(t cache.Task) bool {
	return slices.ContainsFunc(t.Version.Spec.SecretNames(), func(name string) bool {
		j, err := s.scheduler.store.Job(t.Version.Job)
		return err != nil || s.source.ChangedSince(cmp.Or(j.Owner, record.FirstAdmin), name, j.Submitted)
	})
}
