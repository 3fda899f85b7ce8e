package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/dustin/go-humanize"

	"example.com/mesos-scheduler/status"
)

type userListCmd struct {
	JSON        bool `help:"Print the users as JSON."`
	clientFlags `embed:""`
}

func (*userListCmd) Help() string {
	return `"3 of 8" is what a user runs now, and their quota. A share is their largest part of any resource of the cluster. Hours count the room that tasks have taken, used or not.`
}

func (c *userListCmd) Run(ctx context.Context) error {
	client, err := c.client()
	if err != nil {
		return err
	}
	all, err := client.Users(ctx)
	switch {
	case err != nil:
		return err
	case c.JSON:
		return printJSON(all)
	}
	number := func(n float64) string { return humanize.FtoaWithDigits(n, 3) }
	size := func(mib float64) string { return humanize.IBytes(uint64(mib * (1 << 20))) }
	var p page
	list(&p, all.Users, []string{"USER", "JOBS", "SHARE", "CPUS", "MEMORY", "GPUS", "CPU HOURS", "GPU HOURS", "UNIX USER", "NOTES"}, func(u *status.User) []string {
		return []string{u.Name, number(float64(u.Jobs)), fmt.Sprintf("%.0f%%", 100*u.Share),
			ofQuota(u.InUse.CPUs, u.Quota.CPUs, number), ofQuota(u.InUse.MemMiB, u.Quota.MemMiB, size), ofQuota(u.InUse.GPUs, u.Quota.GPUs, number),
			fmt.Sprintf("%.2f", u.CPUHours), fmt.Sprintf("%.2f", u.GPUHours), u.UnixUser, strings.Join(u.Notes(all.You), ", ")}
	})
	_, err = p.WriteTo(os.Stdout)
	return err
}

func ofQuota(inUse float64, quota *float64, text func(float64) string) string {
	if quota == nil {
		return text(inUse)
	}
	return text(inUse) + " of " + text(*quota)
}
