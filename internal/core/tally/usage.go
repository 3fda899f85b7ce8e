package tally

import (
	"strings"
	"time"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// A job gets advice once enoughAttempts have used less than one part in farMore of a notable amount.
const (
	enoughAttempts = 10
	farMore        = 4
	notableCPUs    = 1
	notableMemMiB  = 256
)

// Usage sums up what attempts have really used. The zero Usage has measured none.
type Usage struct {
	attempts                        int
	seconds, cpuSeconds, peakMemMiB float64
}

// Restore reads the sums from a job's record.
func (u *Usage) Restore(stored *record.Job) {
	used := stored.Used
	*u = Usage{used.Attempts, used.Seconds, used.CPUSeconds, used.PeakMemMiB}
}

// Store writes the sums into a job's record.
func (u *Usage) Store(stored *record.Job) {
	stored.Used = record.Usage{Attempts: u.attempts, Seconds: u.seconds, CPUSeconds: u.cpuSeconds, PeakMemMiB: u.peakMemMiB}
}

// Add counts one attempt.
func (u *Usage) Add(took time.Duration, cpuSeconds, peakMemMiB float64) {
	if took > 0 {
		u.attempts++
		u.seconds, u.cpuSeconds, u.peakMemMiB = u.seconds+took.Seconds(), u.cpuSeconds+cpuSeconds, max(u.peakMemMiB, peakMemMiB)
	}
}

// Describe returns nil if no attempt has been measured.
func (u *Usage) Describe(asked job.Resources) *status.Usage {
	if u.attempts == 0 {
		return nil
	}
	used := &status.Usage{Attempts: u.attempts, CPUs: u.cpuSeconds / u.seconds, PeakMemMiB: u.peakMemMiB}
	var plenty []string
	if asked.CPUs >= notableCPUs && asked.CPUs > farMore*used.CPUs {
		plenty = append(plenty, "cpus")
	}
	if asked.MemMiB >= notableMemMiB && asked.MemMiB > farMore*used.PeakMemMiB {
		plenty = append(plenty, "mem")
	}
	if len(plenty) > 0 && u.attempts >= enoughAttempts {
		used.Advice = "it asks for far more than it uses; with less " + strings.Join(plenty, " and ") + ", more of its tasks could run at once"
	}
	return used
}
