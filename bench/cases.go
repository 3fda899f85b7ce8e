package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"
)

type measurement func(*bench, context.Context) ([]row, error)

type benchCase struct {
	name    string
	measure measurement
	// against takes the place of measure when there is another build. It is nil if the case cannot compare builds.
	against measurement
}

func cases() []benchCase {
	return []benchCase{
		{"burst", (*bench).burst, versus((*bench).burstLoad)},
		{"latency", (*bench).latency, versus((*bench).latencyLoad)},
		{"waves", (*bench).waves, versus((*bench).wavesLoad)},
		{"million", (*bench).million, versus((*bench).millionLoad)},
		{"memory", (*bench).memory, versus((*bench).memoryLoad)},
		{"round", (*bench).round, (*bench).roundVersus},
		{"restart", (*bench).restart, nil}, {"idle", (*bench).idle, nil},
		{"embedded", (*bench).embedded, nil}, {"items", (*bench).items, nil}, {"file", (*bench).file, nil}, {"placement", (*bench).placement, nil},
		{"mapreduce", (*bench).mapReduce, nil},
		{"echo", (*bench).echo, nil}, {"checksums", (*bench).checksums, nil}, {"mesos", (*bench).onMesos, nil}, {"workers", (*bench).simulatedWorkers, nil},
		{"takeover", (*bench).takeover, nil}, {"peers", (*bench).burstOnPeers, nil}, {"backup", (*bench).backup, nil},
	}
}

func caseNames() (names []string) {
	for _, c := range cases() {
		names = append(names, c.name)
	}
	return names
}

func (b *bench) race(ctx context.Context, l load) (ours, peer, floor sample, err error) {
	s, err := b.compare(ctx, b.simulated(b.ours.run, l), b.simulated(b.peer, l), b.simulated(b.floor, l))
	if err != nil {
		return ours, peer, floor, err
	}
	return s[0], s[1], s[2], nil
}

func (b *bench) burstLoad() load {
	return load{tasks: b.size(20_000), agents: b.size(1000), cpus: 32}
}

func (b *bench) burst(ctx context.Context) ([]row, error) {
	ours, peer, floor, err := b.race(ctx, b.burstLoad())
	ratio := ours.seconds / floor.seconds
	return []row{{"Burst: 20,000 instant tasks, 1,000 agents of 32 CPUs", fmt.Sprintf("ours %v, peer %v, floor %v", ours, peer, floor),
		fmt.Sprintf("%.2f × the floor", ratio), "at most 1.25", ratio <= 1.25}}, err
}

func (b *bench) latencyLoad() load {
	return load{tasks: b.size(2000), agents: b.size(100), cpus: 32, callDelay: 2 * time.Millisecond}
}

func (b *bench) latency(ctx context.Context) ([]row, error) {
	ours, peer, floor, err := b.race(ctx, b.latencyLoad())
	ratio := peer.seconds / ours.seconds
	return []row{{"Latency: 2,000 instant tasks, 100 agents, 2 ms per call", fmt.Sprintf("ours %v, peer %v, floor %v", ours, peer, floor),
		fmt.Sprintf("%.1f × the peer's speed", ratio), "at least 15", ratio >= 15}}, err
}

// tasksPerWave is what the ten agents of wavesLoad hold at once.
const tasksPerWave = 10 * 31

func (b *bench) wavesLoad() load {
	return load{tasks: b.size(10) * tasksPerWave, agents: 10, cpus: 31.5, taskTime: 500 * time.Millisecond}
}

func (b *bench) waves(ctx context.Context) ([]row, error) {
	l := b.wavesLoad()
	s, err := b.compare(ctx, b.simulated(b.ours.run, l), b.simulated(b.peer, l))
	if err != nil {
		return nil, err
	}
	ratio := s[0].seconds / (float64(l.tasks/tasksPerWave) * l.taskTime.Seconds())
	return []row{{"Waves: 3,100 tasks of 0.5 s, 10 agents of 31.5 CPUs, ideally 5 s", fmt.Sprintf("ours %v with %.0f revives, peer %v", s[0], s[0].revives, s[1]),
		fmt.Sprintf("%.2f × the ideal", ratio), "at most 1.15", ratio <= 1.15}}, nil
}

func (b *bench) millionLoad() load {
	return load{tasks: b.size(1_000_000), agents: b.size(10_000), cpus: 32}
}

func (b *bench) million(ctx context.Context) ([]row, error) {
	large := b.millionLoad()
	small := large
	small.tasks = b.size(100_000)
	s, err := b.compare(ctx, b.simulated(b.ours.run, large), b.simulated(b.ours.run, small))
	if err != nil {
		return nil, err
	}
	ratio := (s[0].seconds / float64(large.tasks)) / (s[1].seconds / float64(small.tasks))
	return []row{{"Million: 1,000,000 instant tasks, 10,000 agents", fmt.Sprintf("%v, %s; 100,000 tasks %v", s[0], s[0].memory(), s[1]),
		fmt.Sprintf("%.2f × the time per task of 100,000", ratio), "at most 1.2", ratio <= 1.2}}, nil
}

func (b *bench) memoryLoad() load {
	return load{tasks: b.size(1_000_000), agents: b.size(10_000), cpus: 32, taskTime: 100 * time.Second / time.Duration(b.shrink)}
}

// memory has tasks that last, so that by the master's count the cluster is full of them.
func (b *bench) memory(ctx context.Context) ([]row, error) {
	l := b.memoryLoad()
	s, err := b.compare(ctx, b.simulated(b.ours.run, l))
	if err != nil {
		return nil, err
	}
	full := s[0].mostRunning >= float64(l.agents)*l.cpus
	return []row{{"Memory: the same with tasks of 100 s", fmt.Sprintf("%v, %s", s[0], s[0].memory()),
		fmt.Sprintf("%.0f MiB with %.0f running", s[0].anonymous, s[0].mostRunning), "at most 512 with 320,000", full && s[0].anonymous <= 512}}, nil
}

func (s sample) memory() string {
	return fmt.Sprintf("%.0f MiB anonymous and %.0f MiB mapped", s.anonymous, s.mapped)
}

// idle watches for longer than a heartbeat and any default filter.
func (b *bench) idle(ctx context.Context) (_ []row, err error) {
	master, err := startCluster(b.dir, load{agents: b.size(1000), cpus: 32}.clusterFlags()...)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, master.stop()) }()
	serve := b.ours.command(ctx, b.dir, "serve", "--master", master.address, "--listen", "127.0.0.1:0")
	if err := serve.Start(); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, serve.Process.Signal(os.Interrupt), serve.Wait()) }()

	var before summary
	for deadline := time.Now().Add(time.Minute); !before.settled(); time.Sleep(100 * time.Millisecond) {
		if before, err = master.summary(); err != nil || time.Now().After(deadline) {
			return nil, errors.Join(errors.New("the scheduler did not come to rest"), err)
		}
	}
	watch := 30 * time.Second / time.Duration(b.shrink)
	time.Sleep(watch)
	after, err := master.summary()
	calls := after.calls() - before.calls()
	return []row{{"Idle: 1,000 agents", fmt.Sprintf("%d calls to subscribe and settle", before.calls()),
		fmt.Sprintf("%d calls in the next %v", calls, watch), "none but reconciliation", calls == 0 && after.settled()}}, err
}

func (s summary) settled() bool {
	return len(s.Frameworks) == 1 && s.Frameworks[0].Suppressed && s.Frameworks[0].Offers == 0 && s.Calls["RECONCILE"] > 0
}
