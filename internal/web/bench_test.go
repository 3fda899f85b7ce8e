package web_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"example.com/mesos-scheduler/status"
)

// BenchmarkPages reports each page's time with 1,000 jobs and over a million
// tasks, as a multiple of its time with ten jobs of 100. The million are one job
// that is cancelled after 20,000 have run, since running them all takes minutes.
func BenchmarkPages(b *testing.B) {
	fill := func(jobs, tasks int) *site {
		s := simulated(b)
		var specs []string
		for i := range jobs {
			specs = append(specs, fmt.Sprintf("{name: job-%d, command: x, count: %d}", i, tasks))
		}
		s.submit(strings.Join(specs, "\n---\n"))
		for i := range jobs {
			s.await(fmt.Sprint("job-", i), settled)
		}
		return s
	}
	small, large := fill(9, 100), fill(999, 10)
	small.submit("{name: last, command: x, count: 100}")
	large.submit("{name: last, command: x, count: 1000000}")
	large.await("last", func(j status.Job) bool { return j.Tasks.Succeeded >= 20_000 })
	large.read(http.MethodPost, "/jobs/last/cancel", http.StatusOK)
	small.await("last", settled)
	large.await("last", settled)

	for name, path := range map[string]string{"overview": "/", "jobs": "/jobs", "search": "/jobs?search=last",
		"job": "/jobs/last", "task": "/jobs/last/tasks/99", "agents": "/agents"} {
		b.Run(name, func(b *testing.B) {
			var took [2]time.Duration
			for b.Loop() {
				for i, s := range []*site{small, large} {
					start, response := time.Now(), httptest.NewRecorder()
					s.dashboard.ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
					took[i] += time.Since(start)
					if response.Code != http.StatusOK {
						b.Fatal(response.Body)
					}
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(took[1].Seconds()*1000/float64(b.N), "large-ms")
			b.ReportMetric(float64(took[1])/float64(took[0]), "large/small")
		})
	}
}
