package api_test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/internal/localcluster"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/store"
	"example.com/mesos-scheduler/internal/testcluster"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

// storedRig serves a state that holds one ended job of each size. The last is named "latest".
func storedRig(b *testing.B, sizes []int) *rig {
	dir := b.TempDir()
	state := must(store.Open(dir))(b)
	for i, size := range sizes {
		name := fmt.Sprint("job-", i)
		if i == len(sizes)-1 {
			name = "latest"
		}
		storeEndedJob(b, state, record.JobID(i+1), name, size)
	}
	check(b, state.Close())
	r := openRig(b, scheduler.Config{StateDir: dir})
	check(b, r.scheduler.Connect(r.ctx))
	return r
}

// storeEndedJob stores a job in which every tenth task has failed.
func storeEndedJob(b *testing.B, state *store.Store, id record.JobID, name string, size int) {
	const cells, tasksPerCommit = 400, 50_000
	set := job.Set{Jobs: []job.Spec{shell(name, "true")}}
	check(b, set.Normalize())
	at, agent, cellSize := time.Now().UTC().Add(-time.Hour), &record.Agent{ID: "agent", Hostname: "agent", Port: 5051}, (size+cells-1)/cells
	stored := record.Job{ID: id, Name: name, Version: 1, LastVersion: 1, Total: size, Next: size, Submitted: at, Started: at, Ended: at.Add(time.Minute),
		Cells: make([]record.Tally, (size+cellSize-1)/cellSize)}
	items := record.Items{Job: id}
	var tasks []record.Task
	for index := range size {
		result, attempt := status.Succeeded, record.Attempt{Number: 1, Agent: agent, Launched: at, Started: at, Ended: stored.Ended, Outcome: status.OutcomeSucceeded}
		if cell := &stored.Cells[index/cellSize]; index%10 == 0 {
			result, attempt.Outcome, attempt.Cause = status.Failed, status.OutcomeFailed, "exit status 1"
			cell.Failed++
			stored.Tally.Failed++
		} else {
			cell.Succeeded++
			stored.Tally.Succeeded++
		}
		items.Items = append(items.Items, fmt.Sprintf("images/%d.png", index))
		tasks = append(tasks, record.Task{Job: id, Index: index, Version: 1, Result: result, Launches: 1, Attempts: []record.Attempt{attempt}})
		if len(tasks) == tasksPerCommit {
			check(b, state.Commit(&record.Writes{Tasks: tasks}))
			tasks = nil
		}
	}
	stored.Failures = []record.Failure{{Cause: "exit status 1", Count: stored.Tally.Failed, Examples: []int{0, 10, 20, 30, 40}}}
	check(b, state.Commit(&record.Writes{Meta: &record.Meta{LastJobID: id}, Jobs: []record.Job{stored}, Tasks: tasks, Items: []record.Items{items},
		Versions: []*record.Version{{Job: id, Number: 1, Spec: set.Jobs[0], HasItems: true}}}))
}

// compare times two things in turn, and reports their medians and the ratio of the second to the first.
func compare(b *testing.B, names [2]string, do func(which int) time.Duration) {
	var times [2][]time.Duration
	for b.Loop() {
		for which := range times {
			times[which] = append(times[which], do(which))
		}
	}
	var medians [2]float64
	for which := range times {
		slices.Sort(times[which])
		medians[which] = times[which][len(times[which])/2].Seconds() * 1000
		b.ReportMetric(medians[which], names[which]+"-ms")
	}
	b.ReportMetric(medians[1]/medians[0], "ratio")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkAMillionStoredTasks compares 1,000 jobs of a million tasks, half of
// them in the job that is looked at, with ten jobs of 100 tasks.
func BenchmarkAMillionStoredTasks(b *testing.B) {
	rigs := [2]*rig{storedRig(b, slices.Repeat([]int{100}, 10)), storedRig(b, append(slices.Repeat([]int{500}, 999), 500_500))}
	if stored := must(rigs[1].client.Overview(rigs[1].ctx))(b); stored.Jobs.Total != 1000 || stored.Tasks.Ended() != 1_000_000 {
		b.Fatalf("the state holds %+v", stored)
	}
	for _, view := range []struct{ name, paths string }{
		// The most that `scheduler status` asks for. With ten jobs it would skip the two filters.
		{"status", "/api/v1/jobs?limit=20 /api/v1/jobs?state=pending&limit=20 /api/v1/jobs?state=running&limit=20 /api/v1/overview /api/v1/routes"},
		{"status-of-job", "/api/v1/jobs/latest"},
		{"status-of-task", "/api/v1/jobs/latest/tasks/99 /api/v1/jobs/latest/tasks/99/outputs"},
		{"api-tasks", "/api/v1/jobs/latest/tasks"},
		{"api-failed-tasks", "/api/v1/jobs/latest/tasks?state=failed&limit=10"},
		{"page-overview", "/"},
		{"page-jobs", "/jobs"},
		{"page-job", "/jobs/latest"},
		{"page-task", "/jobs/latest/tasks/99"},
		{"page-agents", "/agents"},
		{"page-services", "/services"},
	} {
		b.Run(view.name, func(b *testing.B) {
			compare(b, [2]string{"small", "large"}, func(which int) time.Duration {
				began := time.Now()
				for path := range strings.FieldsSeq(view.paths) {
					if got := rigs[which].raw(http.MethodGet, path, "", bearer); got.status != http.StatusOK {
						b.Fatalf("%s: %d %s", path, got.status, got.body)
					}
				}
				return time.Since(began)
			})
		})
	}
}

// BenchmarkClientsThatStopReading runs simulated tasks, alone and beside
// clients whose answers are stuck in the middle.
func BenchmarkClientsThatStopReading(b *testing.B) {
	const tasks, clients = 5000, 16
	cluster := testcluster.Local(b, localcluster.Config{Simulate: true, Agents: 100, CPUs: 32, MemMiB: 1 << 20, DiskMiB: 1024, AllocateAtOnce: true})
	r := openRig(b, scheduler.Config{StateDir: b.TempDir(), Master: cluster.Addr()})
	check(b, r.scheduler.Connect(r.ctx))
	// A page of this job is 16 MB, which is more than a socket's buffers take.
	wordy := shell("wordy", "true")
	wordy.Each = slices.Repeat([]string{strings.Repeat("x", 16_000)}, api.MaxPage)
	r.submit(wordy)
	r.settle("wordy")

	compare(b, [2]string{"alone", "beside"}, func(which int) time.Duration {
		for range which * clients {
			connection := must(net.Dial("tcp", r.server.Addr().String()))(b)
			defer connection.Close()
			fmt.Fprintf(connection, "GET /api/v1/jobs/wordy/tasks?limit=1000 HTTP/1.1\r\nHost: test\r\n%s\r\n\r\n", bearer)
			if line := must(bufio.NewReader(connection).ReadString('\n'))(b); !strings.Contains(line, " 200 ") {
				b.Fatal(line)
			}
		}
		burst := shell("burst", "true")
		burst.Count, burst.Resources.CPUs = tasks, 0.5
		began := time.Now()
		r.submit(burst)
		if j := r.settle("burst"); j.Tasks.Succeeded != tasks {
			b.Fatalf("%+v", j)
		}
		return time.Since(began)
	})
}
