package scheduler

import (
	"cmp"
	"slices"

	"example.com/mesos-scheduler/internal/limits"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

// UserSettings are what an admin decides about a user. What is nil stays as it is.
type UserSettings struct {
	Admin *bool `json:"admin,omitempty"`
	// UnixUser is who their tasks run as. Empty means Config.User.
	UnixUser *string `json:"unix_user,omitempty"`
	// MaxPriority is the highest priority that counts against other users' work.
	MaxPriority *int `json:"max_priority,omitempty"`
	// Quota has the caps to set, and Lift names those to remove: "cpus", "mem_mib" or "gpus".
	Quota status.Quota `json:"quota,omitzero"`
	Lift  []string     `json:"lift,omitempty"`
}

func (s *UserSettings) applyTo(user *record.User) error {
	user.Admin = *cmp.Or(s.Admin, &user.Admin)
	user.UnixUser = *cmp.Or(s.UnixUser, &user.UnixUser)
	user.MaxPriority = *cmp.Or(s.MaxPriority, &user.MaxPriority)
	switch {
	case user.UnixUser != "" && !limits.IsUnixUser(user.UnixUser):
		return invalidf("%.80q is not the name of a Unix user, such as nobody", user.UnixUser)
	case user.Name == record.FirstAdmin && !user.Admin:
		return invalidf("%s holds the server's own token, and stays an admin", user.Name)
	case user.MaxPriority < 0:
		return invalidf("the highest priority must be 0 or more, not %d", user.MaxPriority)
	}
	return s.applyQuota(&user.Quota)
}

func (s *UserSettings) applyQuota(quota *record.Quota) error {
	caps := map[string]**float64{"cpus": &quota.CPUs, "mem_mib": &quota.MemMiB, "gpus": &quota.GPUs}
	for _, name := range s.Lift {
		if caps[name] == nil {
			return invalidf("there is no quota of %.40q to lift; name cpus, mem_mib or gpus", name)
		}
		*caps[name] = nil
	}
	for _, given := range []struct {
		name   string
		amount *float64
	}{{"cpus", s.Quota.CPUs}, {"mem_mib", s.Quota.MemMiB}, {"gpus", s.Quota.GPUs}} {
		switch {
		case given.amount == nil:
		case slices.Contains(s.Lift, given.name):
			return invalidf("the quota of %s cannot be both set and lifted", given.name)
		case *given.amount >= 0 && *given.amount <= limits.Quota:
			*caps[given.name] = new(*given.amount)
		default:
			return invalidf("the quota of %s must be from 0 to %d, not %v", given.name, limits.Quota, *given.amount)
		}
	}
	return nil
}
