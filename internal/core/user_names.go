package core

import (
	"regexp"
	"strings"

	"example.com/mesos-scheduler/internal/limits"
	"example.com/mesos-scheduler/internal/record"
)

// userNameSyntax is safe in a URL, a label and OWNER/NAME.
var userNameSyntax = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// NewUser returns the record to start a user from, or why there can be none of that name.
func (c *Core) NewUser(name string) (record.User, error) {
	if !userNameSyntax.MatchString(name) {
		return record.User{}, Refuse(ErrInvalid,
			"%.80q cannot name a user; use up to 64 ASCII letters, digits, '-', '_' and '.', and start with a letter or digit", name)
	}
	switch u := c.userInAnyCase(name); {
	case u != nil && !u.Removed:
		return record.User{}, Refuse(ErrConflict, "there is already a user %s", u.Name)
	case u != nil && u.Name != name:
		return record.User{}, Refuse(ErrConflict, "there was a user %s; spell the name so, or choose another", u.Name)
	case u == nil && len(c.users) >= limits.Users:
		return record.User{}, Refuse(ErrConflict, "that would be over the limit of %d users", limits.Users)
	}
	return record.User{Name: name}, nil
}

// StoredUser returns the record of a user, or an error for whoever named them.
func (c *Core) StoredUser(name string) (record.User, error) {
	switch u := c.userInAnyCase(name); {
	case u == nil:
		return record.User{}, Refuse(ErrNotFound, "there is no user %.80q", name)
	case u.Removed:
		return record.User{}, Refuse(ErrNotFound, "the user %s has been removed", u.Name)
	case u.Name != name:
		return record.User{}, Refuse(ErrNotFound, "there is no user %q, but there is %s", name, u.Name)
	default:
		return u.User, nil
	}
}

// userInAnyCase finds at most one, since names must differ by more than their case.
func (c *Core) userInAnyCase(name string) *user {
	c.user(record.FirstAdmin)
	for _, u := range c.users {
		if strings.EqualFold(u.Name, name) {
			return u
		}
	}
	return nil
}
