package core

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"example.com/mesos-scheduler/internal/core/placement"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/offers"
	"example.com/mesos-scheduler/status"
)

// SetUser adds a user, or replaces what is known of them. What they have spent stays.
type SetUser struct{ User record.User }

// user is the owner of jobs.
type user struct {
	record.User
	placement *placement.Owner
}

// user returns the user of a name, where "" is the first admin. One that is not stored has no quota.
func (c *Core) user(name string) *user {
	name = cmp.Or(name, record.FirstAdmin)
	if c.users[name] == nil {
		u := &user{User: record.User{Name: name, Admin: name == record.FirstAdmin}}
		u.placement, c.users[name] = c.placer.NewOwner(name, u.rights()), u
	}
	return c.users[name]
}

func (r SetUser) apply(c *Core) error {
	r.User.Spent = c.user(r.User.Name).Spent
	c.saveUser(c.loadUser(r.User))
	return nil
}

func (c *Core) loadUser(stored record.User) *user {
	u := c.user(stored.Name)
	u.User = stored
	c.placer.SetRights(u.placement, u.rights())
	return u
}

func (c *Core) saveUser(u *user) { c.writes().Users = append(c.writes().Users, u.User) }

func (u *user) rights() placement.Rights {
	rights := placement.AllRights()
	limit := func(amount *float64) offers.Amount {
		if amount == nil {
			return placement.NoLimit
		}
		return offers.AmountOf(*amount)
	}
	rights.Quota.CPUs, rights.Quota.Mem, rights.Quota.GPUs = limit(u.Quota.CPUs), limit(u.Quota.MemMiB), limit(u.Quota.GPUs)
	if !u.Admin {
		rights.MaxPriority = u.MaxPriority
	}
	return rights
}

// spent is what the attempt's seat has cost from its launch until a time.
func (a *liveAttempt) spent(until time.Time) record.Spent {
	seconds, had := max(until.Sub(a.launched.Time()).Seconds(), 0), a.seat.Demand.Resources()
	return record.Spent{CPUSeconds: seconds * had.CPUs.Float(), GPUSeconds: seconds * had.GPUs.Float()}
}

// Users returns all users by name. It scans the jobs, and the attempts that run.
func (c *Core) Users(now time.Time) []status.User {
	c.user(record.FirstAdmin)
	spent, jobs, schedules := map[*user]record.Spent{}, map[*user]int{}, map[*user]int{}
	for _, j := range c.jobs.byAge {
		if spent[j.owner] = spent[j.owner].Plus(j.spent); !j.ended() {
			jobs[j.owner]++
		}
	}
	for _, plan := range c.schedules.Plans() {
		schedules[c.user(plan.Owner)]++
	}
	for _, a := range c.attemptsOnCluster() {
		spent[a.task.job.owner] = spent[a.task.job.owner].Plus(a.spent(now))
	}
	var users []status.User
	for _, name := range slices.Sorted(maps.Keys(c.users)) {
		u := c.users[name]
		if u.Removed && jobs[u]+schedules[u] == 0 {
			continue
		}
		inUse, share := c.placer.Use(u.placement)
		total := u.Spent.Plus(spent[u])
		users = append(users, status.User{Name: name, Admin: u.Admin, Quota: status.Quota(u.Quota), MaxPriority: u.MaxPriority,
			UnixUser: u.UnixUser, Revoked: u.TokenHash == "" && name != record.FirstAdmin, Removed: u.Removed,
			Jobs: jobs[u], Schedules: schedules[u], InUse: placement.DescribeResources(inUse), Share: share,
			CPUHours: total.CPUSeconds / time.Hour.Seconds(), GPUHours: total.GPUSeconds / time.Hour.Seconds()})
	}
	return users
}

func (c *Core) hasTeam() bool {
	return len(c.users) > 1 || (len(c.users) == 1 && c.users[record.FirstAdmin] == nil)
}

// Owner returns what is known of a user, and whether that is more than the name.
func (c *Core) Owner(name string) (_ record.User, known bool) {
	if u := c.users[name]; u != nil {
		return u.User, true
	}
	return record.User{Name: name, Admin: name == record.FirstAdmin}, name == record.FirstAdmin
}
