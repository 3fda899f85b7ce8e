package tally

import (
	"strings"
	"testing"
	"time"

	"example.com/mesos-scheduler/job"
)

func TestAdviceNamesWhatAJobHasFarTooMuchOf(t *testing.T) {
	for _, c := range []struct {
		attempts int
		asked    job.Resources
		want     string
	}{
		{10, job.Resources{CPUs: 4, MemMiB: 1024}, "cpus and mem"},
		{10, job.Resources{CPUs: 2, MemMiB: 1024}, "mem"},
		{10, job.Resources{CPUs: 4, MemMiB: 250}, "cpus"},
		{10, job.Resources{CPUs: 1, MemMiB: 128}, ""},
		{9, job.Resources{CPUs: 4, MemMiB: 1024}, ""},
	} {
		var u Usage
		for range c.attempts {
			u.Add(2*time.Second, 1, 20)
		}
		_, got, _ := strings.Cut(u.Describe(c.asked).Advice, "with less ")
		if got, _, _ = strings.Cut(got, ","); got != c.want {
			t.Errorf("%d attempts with %+v: advice on %q, want %q", c.attempts, c.asked, got, c.want)
		}
	}
}
