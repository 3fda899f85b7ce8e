package peertest

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"example.com/mesos-scheduler/internal/blobs"
	"example.com/mesos-scheduler/internal/localcluster"
	"example.com/mesos-scheduler/internal/store/storetest"
)

// size is small with -short.
func size(full int) int {
	if testing.Short() {
		return max(full/500, 1)
	}
	return full
}

// BenchmarkTakeover times from the leader's kill -9 to a ready successor, with a million ended tasks stored.
func BenchmarkTakeover(b *testing.B) {
	g := newGroup(b, 3, nil, localcluster.Config{Simulate: true})
	single := g.peers[0]
	single.startAlone()
	single.awaitAnswer("/readyz", http.StatusOK, "")
	g.submit("{command: 'true', workers: never}")
	single.stop()
	storetest.MultiplyTask(b, single.state, size(1_000_000))
	leader := g.start()
	var seconds []float64
	for b.Loop() {
		began := time.Now()
		leader.kill()
		g.awaitLeader(leader)
		seconds = append(seconds, time.Since(began).Seconds())
		leader.start()
		leader = g.awaitWhole()
	}
	slices.Sort(seconds)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(seconds[len(seconds)/2], "median-s")
	b.ReportMetric(seconds[len(seconds)-1], "worst-s")
}

// BenchmarkBurst times 20,000 instant tasks on a single server and on three peers, in turn.
func BenchmarkBurst(b *testing.B) {
	burst := func(peers int) float64 {
		g := newGroup(b, peers, nil, localcluster.Config{Simulate: true, Agents: size(1000), CPUs: 32, MemMiB: 128 << 10})
		if peers > 1 {
			g.start()
		} else {
			g.peers[0].startAlone()
			g.peers[0].awaitAnswer("/readyz", http.StatusOK, "")
		}
		defer g.tearDown()
		began := time.Now()
		g.submit(fmt.Sprintf("{command: 'true', count: %d, workers: never}", size(20_000)))
		return time.Since(began).Seconds()
	}
	var single, three float64
	for b.Loop() {
		single += burst(1)
		three += burst(3)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(single/float64(b.N), "single-s")
	b.ReportMetric(three/float64(b.N), "peers-s")
}

// BenchmarkBackup reports the peak resident memory of each process, for a state with ten inputs of 1 GiB.
func BenchmarkBackup(b *testing.B) {
	g := newGroup(b, 1, nil, localcluster.Config{Simulate: true})
	server := g.peers[0]
	server.startAlone()
	server.awaitAnswer("/readyz", http.StatusOK, "")
	batch := must(blobs.Open(filepath.Join(g.dir, "blobs", "artifacts")))(b).NewBatch()
	for range 10 {
		check(b, batch.Add(func(w io.Writer) (string, error) {
			return blobs.Hash(w, func(w io.Writer) error {
				_, err := io.CopyN(w, rand.Reader, int64(size(1<<30)))
				return err
			})
		}))
	}
	peak := func(ended *os.ProcessState) float64 { return float64(ended.SysUsage().(*syscall.Rusage).Maxrss) / 1024 }
	measure := func(args ...string) {
		cmd, began := g.command(nil, args...), time.Now()
		if output, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, output)
		}
		b.ReportMetric(time.Since(began).Seconds(), args[0]+"-s")
		b.ReportMetric(peak(cmd.ProcessState), args[0]+"-MiB")
	}
	measure("backup", "backup.tar")
	server.stop()
	b.ReportMetric(peak(server.process.ProcessState), "server-MiB")
	check(b, os.RemoveAll(filepath.Join(g.dir, "blobs"))) // to make room
	measure("restore", "backup.tar", "--state", "restored")
	b.ReportMetric(0, "ns/op")
}
