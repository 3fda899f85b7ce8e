package tally

import (
	"time"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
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
func (u *Usage) Describe() *status.Usage {
	if u.attempts == 0 {
		return nil
	}
	return &status.Usage{Attempts: u.attempts, CPUs: u.cpuSeconds / u.seconds, PeakMemMiB: u.peakMemMiB}
}
