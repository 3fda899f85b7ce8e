package metrics

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/mesos-scheduler/status"
)

// maxUsers is how many users have series of their own.
const maxUsers = 1000

// users makes its series at each scrape, so they go with their user.
type users struct {
	share, used, quota, spent *prometheus.Desc

	list atomic.Pointer[func() []status.User]
}

func newUsers(registerer prometheus.Registerer) *users {
	describe := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc("mesos_scheduler_user_"+name, help, append([]string{"user"}, labels...), nil)
	}
	u := &users{
		share: describe("share_ratio", "The largest part that a user's tasks have of any resource of the cluster."),
		used:  describe("used", "What a user's running tasks asked for. Memory is in bytes.", "resource"),
		quota: describe("quota", "A user's cap on a resource, if there is one. Memory is in bytes.", "resource"),
		spent: describe("spent_seconds", "The CPUs or GPUs that a user's tasks have held, times how long.", "resource"),
	}
	if registerer != nil {
		registerer.MustRegister(u)
	}
	return u
}

// WatchUsers sets the function that lists the users at each scrape.
func (m *Scheduler) WatchUsers(list func() []status.User) { m.users.list.Store(&list) }

func (u *users) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{u.share, u.used, u.quota, u.spent} {
		out <- desc
	}
}

func (u *users) Collect(out chan<- prometheus.Metric) {
	list := u.list.Load()
	if list == nil {
		return
	}
	all := (*list)()
	slices.SortStableFunc(all, func(a, b status.User) int { return cmp.Compare(b.Share, a.Share) })
	for _, user := range all[:min(len(all), maxUsers)] {
		gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
			out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, append([]string{user.Name}, labels...)...)
		}
		resource := func(name string, used float64, quota *float64, unit float64) {
			if gauge(u.used, used*unit, name); quota != nil {
				gauge(u.quota, *quota*unit, name)
			}
		}
		gauge(u.share, user.Share)
		resource("cpus", user.InUse.CPUs, user.Quota.CPUs, 1)
		resource("mem", user.InUse.MemMiB, user.Quota.MemMiB, 1<<20)
		resource("gpus", user.InUse.GPUs, user.Quota.GPUs, 1)
		gauge(u.spent, user.CPUHours*time.Hour.Seconds(), "cpus")
		gauge(u.spent, user.GPUHours*time.Hour.Seconds(), "gpus")
	}
}
