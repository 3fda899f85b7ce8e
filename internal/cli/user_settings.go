package cli

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
)

// settingsFlags are nil where they are not given.
type settingsFlags struct {
	Admin       *bool   `negatable:"" help:"May change users, and read and change everyone's jobs."`
	UnixUser    *string `placeholder:"USER" help:"The Unix user of their tasks; '' is that of the server's --user."`
	CPUs        *string `name:"cpus" placeholder:"X" help:"The most CPUs that they run at once, or none for no quota."`
	Mem         *string `placeholder:"SIZE" help:"The most memory, such as 64GiB, or none."`
	GPUs        *string `name:"gpus" placeholder:"N" help:"The most GPUs, or none."`
	MaxPriority *int    `placeholder:"N" help:"The highest priority that counts against other users' work (default: 0)."`
}

func (f *settingsFlags) settings() (scheduler.UserSettings, error) {
	settings := scheduler.UserSettings{Admin: f.Admin, UnixUser: f.UnixUser, MaxPriority: f.MaxPriority}
	for _, quota := range []struct {
		flag, name string
		text       *string
		parse      func(string) (float64, error)
		amount     **float64
	}{
		{"--cpus", "cpus", f.CPUs, parseAmount, &settings.Quota.CPUs},
		{"--mem", "mem_mib", f.Mem, job.ParseSize, &settings.Quota.MemMiB},
		{"--gpus", "gpus", f.GPUs, parseAmount, &settings.Quota.GPUs},
	} {
		if quota.text == nil {
			continue
		}
		text := strings.TrimSpace(*quota.text)
		if slices.Contains([]string{"none", "unlimited"}, strings.ToLower(text)) {
			settings.Lift = append(settings.Lift, quota.name)
			continue
		}
		amount, err := quota.parse(text)
		if err != nil {
			return settings, usagef("%s: %w; none lifts the quota", quota.flag, err)
		}
		*quota.amount = &amount
	}
	return settings, nil
}

func parseAmount(text string) (float64, error) {
	amount, err := strconv.ParseFloat(text, 64)
	if err != nil || amount < 0 || math.IsNaN(amount) || math.IsInf(amount, 0) {
		return 0, fmt.Errorf("%.40q is not a number of 0 or more", text)
	}
	return amount, nil
}
