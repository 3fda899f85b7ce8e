package peertest

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/internal/master"
	"example.com/mesos-scheduler/internal/testcluster"
	"example.com/mesos-scheduler/internal/testenv"
	"example.com/mesos-scheduler/status"
)

const (
	keeper = "{name: keeper, command: sleep 600, resources: {cpus: 0.1, mem: 32MiB}, service: {instances: 1}}"
	teller = `{name: teller, command: 'echo "$WORD" | cat - input > out', files: [input], secrets: [WORD], outputs: [out], resources: {cpus: 0.1, mem: 32MiB}}`
)

func (g *group) submit(jobFile string) { g.run("submit", "--wait", g.write("job.yaml", jobFile)) }

func (g *group) wantKeeperUndisturbed() {
	g.t.Helper()
	if task := must(g.client().Task(g.t.Context(), "keeper", 0))(g.t); len(task.Attempts) != 1 || task.State != status.Running {
		g.t.Errorf("the keeper has not simply run on: %+v", task)
	}
}

func (p *peer) awaitAnswer(path string, wantCode int, words string) {
	p.group.t.Helper()
	testenv.Eventually(p.group.t, path+" to say: "+words, func() bool {
		code, body := get(p.url() + path)
		return code == wantCode && strings.Contains(body, words)
	})
}

func (p *peer) stop() {
	p.signal(syscall.SIGTERM)
	p.awaitExit(0)
}

func TestAGroupFormsFromASingleServerAndOutlivesIt(t *testing.T) {
	t.Parallel()
	g := newGroup(t, 3, nil, testcluster.Plain())
	single := g.peers[2] // the last by address, which would not found a group of empty states
	single.startAlone()
	single.awaitAnswer("/readyz", http.StatusOK, "")
	g.write("input", "from a file\n")
	check(t, g.client().SetSecret(t.Context(), "WORD", "hunter2"))
	g.submit(teller)
	g.submit(keeper)
	single.stop()

	single.start()
	g.peers[0].start()
	single.awaitAnswer("/readyz", http.StatusServiceUnavailable, "waiting for all peers to answer")
	g.peers[1].start()
	first := g.awaitWhole()
	for _, p := range g.peers {
		if peer := p.overview().Peer; peer.Leading != (p == first) || peer.Address != p.address {
			t.Errorf("%s says of itself: %+v", p.address, peer)
		}
	}

	first.kill()
	g.awaitLeader(first)
	g.submit(strings.Replace(teller, "teller", "later", 1))
	for _, name := range []string{"teller", "later"} {
		var out strings.Builder
		if err := g.client().Output(t.Context(), &out, name, 0, "out"); out.String() != "hunter2\nfrom a file\n" {
			t.Errorf("the output of %s is %q, %v", name, &out, err)
		}
	}
	g.wantKeeperUndisturbed()
	testenv.Eventually(t, "status to show the silent peer", func() bool { return strings.Contains(g.run("status"), first.address+"  silent") })
	first.start()
	g.awaitWhole()
	g.tearDown()
}

func TestAReplacementHasANewIDAndTheWholeState(t *testing.T) {
	t.Parallel()
	g := newGroup(t, 3, nil, testcluster.Plain())
	leader := g.start()
	g.submit(keeper)
	before, lost := leader.overview().Peer.Members, g.others(leader)[0]
	lost.kill()
	check(t, os.RemoveAll(lost.state))
	lost.start()
	testenv.Eventually(t, "a member with a new id", func() bool {
		return slices.ContainsFunc(leader.overview().Peer.Members, func(m status.Member) bool {
			return !slices.ContainsFunc(before, func(old status.Member) bool { return old.ID == m.ID })
		})
	})
	g.awaitWhole()
	// As in an upgrade, each of the others stops in turn, which only a voting replacement lets the group outlive.
	for _, p := range g.others(lost) {
		p.stop()
		g.awaitLeader(p)
		g.wantKeeperUndisturbed()
		p.start()
		g.awaitWhole()
	}
	g.tearDown()
}

func TestWithNoMajorityWorkRunsOnAndOnePeerCanGoOnAlone(t *testing.T) {
	t.Parallel()
	g := newGroup(t, 3, nil, testcluster.Plain())
	last := g.start()
	g.submit(keeper)
	for _, p := range g.others(last) {
		p.kill()
	}
	for _, path := range []string{"/readyz", "/api/v1/jobs", "/"} {
		last.awaitAnswer(path, http.StatusServiceUnavailable, "reaches only 1 of the 3 peers")
	}
	last.stop()
	last.startAlone()
	last.awaitExit(2)
	g.run("peers", "leave", "--state", last.state)
	last.startAlone()
	last.awaitAnswer("/readyz", http.StatusOK, "")
	g.wantKeeperUndisturbed()
	g.run("teardown")
	last.awaitExit(0)
}

func TestAnEvictedLeaderSubscribesAgain(t *testing.T) {
	t.Parallel()
	if testcluster.Outside() != "" {
		t.Skip("it needs the local cluster's credentials")
	}
	g := newGroup(t, 3, nil, testcluster.Plain())
	leader := g.start()
	g.submit(keeper)
	overview := leader.overview()
	intruder := must(master.New(master.Config{Address: g.cluster.Addr(), Principal: "test", Secret: secret}))(t)
	defer intruder.Close()
	stream := must(intruder.Subscribe(t.Context(), &mesos.FrameworkInfo{ID: &mesos.FrameworkID{Value: overview.FrameworkID}, Name: overview.Framework,
		User: "root", Principal: new("test"), Checkpoint: new(true), FailoverTimeout: new(3600.0), Roles: []string{"*"},
		Capabilities: []mesos.FrameworkInfo_Capability{{Type: mesos.FrameworkInfo_Capability_MULTI_ROLE}}}))(t)
	for err := error(nil); err == nil; { // until it is evicted in turn
		_, err = stream.Next()
	}
	g.awaitWhole()
	g.wantKeeperUndisturbed()
	g.tearDown()
}

func TestAPeerWithAnotherKeyIsNotLetIn(t *testing.T) {
	t.Parallel()
	g := newGroup(t, 3, nil, testcluster.Plain())
	g.peers[0].start()
	g.peers[1].start()
	g.peers[2].start("--peer-key-file", g.write("other", "a-key-that-no-other-peer-has"))
	g.peers[0].awaitAnswer("/readyz", http.StatusServiceUnavailable, "--peer-key-file")
}

func TestABackupOfAGroupIsASingleServersState(t *testing.T) {
	t.Parallel()
	g := newGroup(t, 3, nil, testcluster.Plain())
	leader := g.start()
	g.submit(keeper)
	g.run("backup", "--server", g.others(leader)[0].url(), "backup.tar")
	peers, drill := slices.Clone(g.peers), g.addPeer()
	g.peers = peers
	g.run("restore", "backup.tar", "--state", drill.state)
	drill.startAlone("--blobs", drill.state)
	drill.awaitAnswer("/api/v1/takeover", http.StatusOK, `"kill":0,"adopt":1`)
	if since := leader.overview().Connection; !since.Connected {
		t.Errorf("the drill has disturbed the group: %+v", since)
	}
	g.tearDown()
}

func TestAGroupThatFormsFromACopyIsHeld(t *testing.T) {
	t.Parallel()
	g := newGroup(t, 4, nil, testcluster.Plain())
	live := g.peers[3]
	live.startAlone()
	live.awaitAnswer("/readyz", http.StatusOK, "")
	g.submit(keeper)
	live.stop()
	check(t, os.CopyFS(g.peers[1].state, os.DirFS(live.state)))
	live.startAlone()
	live.awaitAnswer("/readyz", http.StatusOK, "")
	g.peers = g.peers[:3]
	for _, p := range g.peers {
		p.start()
	}
	g.peers[0].awaitAnswer("/api/v1/takeover", http.StatusOK, `"connected":true`)
	g.run("teardown", "--server", live.url())
}
