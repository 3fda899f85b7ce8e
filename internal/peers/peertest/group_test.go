package peertest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/internal/localcluster"
	"example.com/mesos-scheduler/internal/testcluster"
	"example.com/mesos-scheduler/internal/testenv"
	"example.com/mesos-scheduler/status"
)

const (
	token  = "the-first-admins-token"
	secret = "the-masters-secret"
)

// group is peers, their master, and a folder for all their files.
type group struct {
	t     testing.TB
	dir   string
	peers []*peer
	// cluster is nil if the master is another than the local one.
	cluster *localcluster.Cluster
	// env is that of every command.
	env []string
}

// peer is a place for a process, which may be started many times.
type peer struct {
	group                          *group
	address, site, agents, gateway string
	state                          string
	enter                          []string

	process *exec.Cmd
	exited  chan struct{}
	// turns is odd while its gateway must answer.
	turns atomic.Int64
}

// newGroup starts no peer. n may be nil.
func newGroup(t testing.TB, size int, n *network, config localcluster.Config) *group {
	g := &group{t: t, dir: t.TempDir()}
	g.env = append(os.Environ(), "XDG_STATE_HOME="+g.dir, "XDG_CACHE_HOME="+g.dir, "SCHEDULER_TOKEN="+token, "SCHEDULER_RETRY_DELAY=100ms",
		"GORACE=atexit_sleep_ms=0", "SCHEDULER_BLOBS="+filepath.Join(g.dir, "blobs"))
	master := testcluster.Outside()
	if master == "" {
		if config.Principal, config.Secret = "test", secret; n != nil {
			config.Listen = hubIP + ":0"
		}
		g.cluster = testcluster.Local(t, config)
		master = g.cluster.Addr()
		g.env = append(g.env, "SCHEDULER_PRINCIPAL=test", "SCHEDULER_SECRET_FILE="+g.write("secret", secret),
			"SCHEDULER_AGENT_PRINCIPAL=test", "SCHEDULER_AGENT_SECRET_FILE="+g.write("secret", secret))
	}
	g.env = append(g.env, "SCHEDULER_MASTER="+master)
	g.write("key", "\ufeffa-key-that-all-peers-share\r\n")
	for i := range size {
		if p := g.addPeer(); n != nil {
			host := hostIP(i)
			p.address, p.site, p.agents, p.gateway, p.enter = host+":7000", host+":7001", host+":7002", host+":7003", n.enter[i]
		}
	}
	return g
}

func (g *group) addPeer() *peer {
	p := &peer{group: g, address: freeAddress(g.t), site: freeAddress(g.t), agents: freeAddress(g.t), gateway: freeAddress(g.t)}
	p.state = filepath.Join(g.dir, "state-"+strings.ReplaceAll(p.address, ":", "-"))
	g.peers = append(g.peers, p)
	g.t.Cleanup(func() {
		p.kill()
		log := p.log()
		if strings.Contains(log, "DATA RACE") || strings.Contains(log, "internal fault") || strings.Contains(log, "panic") {
			g.t.Errorf("the log of %s shows a fault", p.address)
		}
		if g.t.Failed() {
			lines := slices.DeleteFunc(strings.Split(log, "\n"), func(line string) bool { return strings.Contains(line, "msg=event") })
			g.t.Logf("the log of %s:\n%s", p.address, strings.Join(lines, "\n"))
		}
	})
	return p
}

// lastPort stays below those that the system hands out, so that no connection takes the port of a peer that is down.
var lastPort atomic.Int32

func freeAddress(t testing.TB) string {
	for port := 5100 + lastPort.Add(1); port < 12000; port = 5100 + lastPort.Add(1) {
		if listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port)); err == nil {
			defer listener.Close()
			return listener.Addr().String()
		}
	}
	t.Fatal("no port is free")
	return ""
}

func (g *group) write(name, content string) (path string) {
	path = filepath.Join(g.dir, name)
	check(g.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (g *group) list(of func(*peer) string) string {
	var all []string
	for _, p := range g.peers {
		all = append(all, of(p))
	}
	return strings.Join(all, ",")
}

func (p *peer) url() string { return "http://" + p.site }

func (g *group) command(enter []string, args ...string) *exec.Cmd {
	argv := slices.Concat(enter, []string{must(os.Executable())(g.t)}, args)
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env, cmd.Dir = append(slices.Clip(g.env), "SCHEDULER_SERVER="+g.list((*peer).url)), g.dir
	endWithTest(cmd)
	return cmd
}

// try runs a command that is given all peers as its server.
func (g *group) try(args ...string) (string, error) {
	output, err := g.command(nil, args...).CombinedOutput()
	return string(output), err
}

func (g *group) run(args ...string) string {
	g.t.Helper()
	output, err := g.try(args...)
	if err != nil {
		g.t.Fatalf("%s: %v\n%s", args, err, output)
	}
	return output
}

func (g *group) client() *api.Client {
	client := api.NewClient(g.list((*peer).url), func() (string, error) { return token, nil }, nil)
	g.t.Cleanup(client.Close)
	return client
}

func (p *peer) start(flags ...string) {
	g := p.group
	p.startAlone(append([]string{"--peers", g.list(func(p *peer) string { return p.address }), "--peer-listen", p.address, "--peer-key-file", "key"}, flags...)...)
}

func (p *peer) startAlone(flags ...string) {
	t := p.group.t
	args := []string{"serve", "--state", p.state, "--listen", p.site, "--gateway", p.gateway}
	if testcluster.Outside() == "" {
		args = append(args, "--artifact-listen", p.agents)
	}
	log := must(os.OpenFile(p.state+".log", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600))(t)
	defer log.Close()
	process, exited := p.group.command(p.enter, append(args, flags...)...), make(chan struct{})
	process.Stderr = log
	check(t, process.Start())
	p.process, p.exited = process, exited
	go func() {
		_ = process.Wait() // tests read its ProcessState
		close(exited)
	}()
}

func (g *group) start() (leader *peer) {
	for _, p := range g.peers {
		p.start()
	}
	return g.awaitWhole()
}

func (p *peer) log() string {
	content, _ := os.ReadFile(p.state + ".log")
	return string(content)
}

func (p *peer) signal(signal syscall.Signal) { check(p.group.t, p.process.Process.Signal(signal)) }

func (p *peer) kill() {
	if p.process != nil {
		_ = p.process.Process.Kill() // it may have exited
		<-p.exited
	}
}

func (p *peer) awaitExit(want int) {
	t := p.group.t
	t.Helper()
	testenv.Eventually(t, p.address+" to exit", func() bool {
		select {
		case <-p.exited:
			return true
		default:
			return false
		}
	})
	if got := p.process.ProcessState.ExitCode(); got != want {
		t.Fatalf("%s exited with %d, not %d", p.address, got, want)
	}
}

// get returns status 0 if there is no answer within a second.
func get(url string) (code int, body string) {
	request, _ := http.NewRequest(http.MethodGet, url, nil)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := (&http.Client{Timeout: time.Second}).Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	content, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(content)
}

// overview has an empty Peer if there is no answer.
func (p *peer) overview() (overview status.Overview) {
	if code, body := get(p.url() + "/api/v1/overview"); code == http.StatusOK {
		check(p.group.t, json.Unmarshal([]byte(body), &overview))
	}
	overview.Peer = cmp.Or(overview.Peer, &status.Peer{})
	return overview
}

// awaitLeader returns once a peer leads and is ready. It asks all but those that are away.
func (g *group) awaitLeader(away ...*peer) (leader *peer) {
	g.t.Helper()
	testenv.Eventually(g.t, "a ready leader", func() bool {
		for _, leader = range g.peers {
			if slices.Contains(away, leader) {
				continue
			}
			if code, _ := get(leader.url() + "/readyz"); code == http.StatusOK && leader.overview().Peer.Leading {
				return true
			}
		}
		return false
	})
	return leader
}

// awaitWhole returns the leader, once the members are just the group's peers, and all of them vote, follow it and are ready.
func (g *group) awaitWhole() (leader *peer) {
	g.t.Helper()
	testenv.Eventually(g.t, "all peers to be members", func() bool {
		leader = g.awaitLeader()
		members := leader.overview().Peer.Members
		return len(members) == len(g.peers) && !slices.ContainsFunc(members, func(m status.Member) bool { return !m.Votes || m.State == status.MemberSilent }) &&
			!slices.ContainsFunc(g.peers, func(p *peer) bool { return p.overview().Peer.Leader != leader.address })
	})
	return leader
}

func (g *group) others(but *peer) []*peer {
	return slices.DeleteFunc(slices.Clone(g.peers), func(p *peer) bool { return p == but })
}

func (g *group) tearDown() {
	g.t.Helper()
	g.run("teardown")
	for _, p := range g.peers {
		p.awaitExit(0)
	}
}
