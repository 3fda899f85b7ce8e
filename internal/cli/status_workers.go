package cli

import (
	"fmt"

	"example.com/mesos-scheduler/status"
)

func usedText(used *status.Usage) string {
	if used == nil {
		return ""
	}
	return fmt.Sprintf("%.2f CPUs on average, at most %.0f MiB of memory, in %s", used.CPUs, used.PeakMemMiB, count(used.Attempts, "attempt"))
}

func noWorkersText(j *status.Job) string {
	if j.NoWorkers == "" {
		return ""
	}
	return "none, since " + j.NoWorkers
}
