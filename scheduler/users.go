package scheduler

import (
	"context"
	"time"

	"example.com/mesos-scheduler/internal/caller"
	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/tokens"
	"example.com/mesos-scheduler/status"
)

// scrapePatience keeps a stalled disk from holding up the other metrics.
const scrapePatience = 2 * time.Second

// Users tends a scheduler's users. Everyone may list them, and only an admin changes them.
// A program that embeds the scheduler acts as the first admin, whose name is "admin".
type Users struct{ scheduler *Scheduler }

// Users returns the way to the users.
func (s *Scheduler) Users() Users { return Users{s} }

// List returns all users by name, with what they use.
func (u Users) List(ctx context.Context) ([]status.User, error) {
	return ask(ctx, u.scheduler, func(c *core.Core) ([]status.User, error) { return c.Users(now()), nil })
}

// Add makes a user, and returns their token. Only its hash is stored.
// The name of a removed user comes with the jobs and schedules that it still owns.
func (u Users) Add(ctx context.Context, name string, settings UserSettings) (token string, _ error) {
	token, hash := tokens.New()
	err := u.administer(ctx, func(c *core.Core) (core.Input, error) {
		user, err := c.NewUser(name)
		if err != nil {
			return nil, err
		}
		user.TokenHash = hash
		err = settings.applyTo(&user)
		return core.SetUser{User: user}, err
	})
	if err == nil { // an earlier user's secrets that were in use at their removal may be no longer
		err = u.scheduler.secrets.deleteUnused(ctx, name)
	}
	return token, err
}

// Remove ends a user's access at once, and deletes the secrets that none of their jobs needs.
// Their jobs and schedules go on until an admin ends them.
func (u Users) Remove(ctx context.Context, name string) error {
	err := u.change(ctx, name, func(user *record.User) error {
		if user.Name == record.FirstAdmin {
			return invalidf("%s is the server's own user, and cannot be removed", name)
		}
		user.Removed, user.TokenHash = true, ""
		return nil
	})
	if err != nil {
		return err
	}
	return u.scheduler.secrets.deleteUnused(ctx, name)
}

// Set changes the settings that are given, and leaves the others.
func (u Users) Set(ctx context.Context, name string, settings UserSettings) error {
	return u.change(ctx, name, settings.applyTo)
}

// ReplaceToken gives a user a new token. The old one stops working at once.
func (u Users) ReplaceToken(ctx context.Context, name string) (token string, _ error) {
	token, hash := tokens.New()
	return token, u.setTokenHash(ctx, name, hash)
}

// RevokeToken leaves a user without a token. Their jobs and schedules go on.
func (u Users) RevokeToken(ctx context.Context, name string) error {
	return u.setTokenHash(ctx, name, "")
}

// Enter returns a context in which the holder of a dashboard's pass asks, or false if no user holds it.
// The context ends when their token or their rights change, or by leave.
func (u Users) Enter(ctx context.Context, pass string) (_ context.Context, leave func(), ok bool) {
	holder := u.scheduler.tokens.Find(pass)
	if holder == nil {
		return ctx, func() {}, false
	}
	ctx, leave = holder.Enter(ctx)
	return ctx, leave, true
}

func (u Users) setTokenHash(ctx context.Context, name, hash string) error {
	return u.change(ctx, name, func(user *record.User) error {
		if user.Name == record.FirstAdmin {
			return invalidf("the token of %s is the server's own; change the file token in its state directory, or its --token-file, and restart it", name)
		}
		user.TokenHash = hash
		return nil
	})
}

func (u Users) change(ctx context.Context, name string, edit func(*record.User) error) error {
	return u.administer(ctx, func(c *core.Core) (core.Input, error) {
		user, err := c.StoredUser(name)
		if err == nil {
			err = edit(&user)
		}
		return core.SetUser{User: user}, err
	})
}

// administer applies an admin's input.
func (u Users) administer(ctx context.Context, input func(*core.Core) (core.Input, error)) error {
	if !caller.From(ctx).Admin {
		return core.Refuse(ErrForbidden, "only an admin may change users")
	}
	// An admin who replaces their own token ends their own context, and must still get the new one.
	_, err := ask(context.WithoutCancel(ctx), u.scheduler, func(c *core.Core) (int, error) {
		change, err := input(c)
		if err != nil {
			return 0, err
		}
		return u.scheduler.try(change)
	})
	return err
}

// forMetrics is nil without a team, which spares one person's scrapes the scan of all attempts.
func (u Users) forMetrics() []status.User {
	ctx, cancel := context.WithTimeout(context.Background(), scrapePatience)
	defer cancel()
	users, _ := ask(ctx, u.scheduler, func(c *core.Core) ([]status.User, error) {
		if !u.scheduler.overview().Team {
			return nil, nil
		}
		return c.Users(now()), nil
	})
	return users
}
