package peertest

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"example.com/mesos-scheduler/internal/testcluster"
	"example.com/mesos-scheduler/internal/testenv"
	"example.com/mesos-scheduler/status"
)

var (
	rounds = flag.Int("rounds", 4, "faults in TestFaultsLoseNothingAndRepeatNothing; the first of each kind hits the leader")
	seed   = flag.Uint64("seed", 1, "chooses the faults after those")
)

const (
	// lasting is what runs through all rounds. Each task writes to the ledger when it starts.
	lasting = `
name: model
command: echo instance $TASK_INDEX >> %[1]s; exec %[2]s ` + modelCommand + `
resources: {cpus: 0.1, mem: 64MiB}
ports: [http]
service: {instances: 2, health: {path: /, interval: 500ms, timeout: 30s}, models: {names: [chat]}}
---
name: tick
schedule: {cron: "@every 1s"}
command: echo firing $SCHEDULED_TIME >> %[1]s
resources: {cpus: 0.1, mem: 32MiB}
`
	// pipeline is submitted again and again. Its outputs are too large for the store, and its second job reads them.
	pipeline = `
name: %[2]s
count: 3
workers: %[3]s
command: echo $JOB_NAME $TASK_INDEX >> %[1]s; sleep 0.3; { echo $JOB_NAME $TASK_INDEX; cat input; } > out
files: [input]
outputs: [out]
resources: {cpus: 0.1, mem: 32MiB}
---
name: %[2]s-sum
command: echo $JOB_NAME 0 >> %[1]s; cat %[2]s/*/out > all
files: [{job: %[2]s}]
outputs: [all]
resources: {cpus: 0.1, mem: 32MiB}
`
)

// fault is done to a peer until it is mended.
type fault struct {
	name string
	// living says that the peer's gateway must go on answering.
	living bool
	begin  func(host int) (mend func())
}

func faults(g *group, n *network) []fault {
	all := []fault{
		{name: "kill", begin: func(host int) func() {
			g.peers[host].kill()
			return func() { g.peers[host].start() }
		}},
		{name: "freeze", begin: func(host int) func() {
			g.peers[host].signal(syscall.SIGSTOP)
			return func() { g.peers[host].signal(syscall.SIGCONT) }
		}},
	}
	if n != nil {
		all = append(all, fault{name: "cut from its peers", living: true, begin: n.cutFromPeers}, fault{name: "unplug", begin: n.unplug})
	}
	return all
}

// chaos is a group under load.
type chaos struct {
	*group
	ledger, input string

	answered atomic.Int64
	mu       sync.Mutex
	accepted []string
}

func TestFaultsLoseNothingAndRepeatNothing(t *testing.T) {
	t.Parallel()
	if testcluster.Outside() != "" {
		t.Skip("its tasks write to a file of this machine")
	}
	n := newNetwork(t, 3)
	c := &chaos{group: newGroup(t, 3, n, testcluster.Plain()), input: strings.Repeat("0123456789abcdef", 128)}
	c.ledger = c.write("ledger", "")
	c.write("input", c.input)
	leader := c.start()
	c.run("submit", c.write("lasting.yaml", fmt.Sprintf(lasting, c.ledger, must(os.Executable())(t))))
	c.run("wait", "model")

	ctx, stop := context.WithCancel(t.Context())
	var load sync.WaitGroup
	defer load.Wait()
	defer stop()
	load.Go(func() { c.keepSubmitting(ctx) })
	for _, p := range c.peers {
		testenv.Eventually(t, "the gateway to know the model", func() bool { return infer(p) == nil })
		p.turns.Add(1)
		load.Go(func() { c.keepInferring(ctx, p) })
	}
	random, kinds := rand.New(rand.NewPCG(*seed, 0)), faults(c.group, n)
	for round := range *rounds {
		f, host := kinds[random.IntN(len(kinds))], random.IntN(len(c.peers))
		if round < len(kinds) {
			f = kinds[round]
		}
		if round < len(kinds) || random.IntN(2) == 0 {
			host = slices.Index(c.peers, leader)
		}
		began := time.Now()
		took := c.suffer(f, host)
		t.Logf("round %d: %s %s (leading: %v); a leader was ready after %v, and the round took %v",
			round, f.name, c.peers[host].address, c.peers[host] == leader, took.Round(time.Millisecond), time.Since(began).Round(time.Millisecond))
		leader = c.awaitWhole()
	}
	stop()
	load.Wait()
	c.checkWork()
	c.tearDown()
}

// suffer mends a fault once the other peers have taken a job without the one that it hit.
func (c *chaos) suffer(f fault, host int) (untilReady time.Duration) {
	victim, began := c.peers[host], time.Now()
	if !f.living {
		victim.turns.Add(1)
		defer victim.turns.Add(1)
	}
	mend := f.begin(host)
	c.awaitLeader(victim)
	untilReady = time.Since(began)
	before := len(c.acceptedSoFar())
	testenv.Eventually(c.t, "a job to be accepted", func() bool { return len(c.acceptedSoFar()) > before })
	mend()
	testenv.Eventually(c.t, "the peer to listen again", func() bool {
		code, _ := get(victim.url() + "/healthz")
		return code == http.StatusOK
	})
	return untilReady
}

func (c *chaos) acceptedSoFar() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.accepted
}

// keepSubmitting has several submissions under way while one waits for a leader.
func (c *chaos) keepSubmitting(ctx context.Context) {
	var submissions sync.WaitGroup
	defer submissions.Wait()
	for i, ticks := 0, time.Tick(700*time.Millisecond); ; i++ {
		name := fmt.Sprintf("work-%d", i)
		file := c.write(name+".yaml", fmt.Sprintf(pipeline, c.ledger, name, []string{"never", "always"}[i%2]))
		submissions.Go(func() {
			if output, err := c.try("submit", file); err != nil {
				c.t.Logf("%s was not accepted: %s", name, output)
				return
			}
			c.mu.Lock()
			defer c.mu.Unlock()
			c.accepted = append(c.accepted, name)
		})
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
}

func infer(p *peer) error {
	client := http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Post("http://"+p.gateway+"/v1/completions", "application/json", strings.NewReader(`{"model": "chat"}`))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", response.Status, body)
	}
	return err
}

func (c *chaos) keepInferring(ctx context.Context, p *peer) {
	for ticks := time.Tick(25 * time.Millisecond); ctx.Err() == nil; <-ticks {
		if turn := p.turns.Load(); turn%2 == 1 {
			if err := infer(p); err == nil {
				c.answered.Add(1)
			} else if p.turns.Load() == turn {
				c.t.Errorf("%s: the gateway of %s failed a request: %v", time.Now().Format(time.TimeOnly), p.address, err)
			}
		}
	}
}

func (c *chaos) checkWork() {
	t, client := c.t, c.client()
	c.run("pause", "tick")
	for _, name := range c.accepted {
		var j status.Job
		testenv.Eventually(t, name+" to end", func() bool {
			j = must(client.Wait(t.Context(), name+"-sum", time.Second))(t)
			return j.State.Ended()
		})
		if j.State != status.Succeeded {
			t.Fatalf("%s\n%s", c.run("status", name), c.run("status", name+"-sum"))
		}
		var got bytes.Buffer
		check(t, client.Output(t.Context(), &got, name+"-sum", 0, "all"))
		if want := fmt.Sprintf("%[1]s 0\n%[2]s%[1]s 1\n%[2]s%[1]s 2\n%[2]s", name, c.input); got.String() != want {
			t.Errorf("the output of %s is %.100q", name, &got)
		}
	}
	starts, counts := map[string]int{}, map[string]int{}
	for line := range strings.Lines(string(must(os.ReadFile(filepath.Clean(c.ledger)))(t))) {
		if starts[line]++; starts[line] == 2 {
			t.Errorf("this started twice: %s", line)
		}
		counts[line[:4]]++
	}
	if counts["work"] < 4*len(c.accepted) || counts["firi"] < *rounds || counts["inst"] != 2 || c.answered.Load() == 0 {
		t.Errorf("the ledger has %v for %d accepted files, and the gateways answered %d times", counts, len(c.accepted), c.answered.Load())
	}
	if frameworks := c.cluster.Summary().Frameworks; len(frameworks) != 1 {
		t.Errorf("the master has the frameworks %+v", frameworks)
	}
	t.Logf("%d accepted files, %d tasks, %d firings, %d requests to gateways", len(c.accepted), counts["work"], counts["firi"], c.answered.Load())
}
