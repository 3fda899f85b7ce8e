package master

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"example.com/mesos-scheduler/internal/testenv"
)

// startZooKeeper runs Debian's ZooKeeper on loopback, and returns its address
// and a session.
func startZooKeeper(t *testing.T) (string, *zk.Conn) {
	testenv.Program(t, "/usr/share/zookeeper/bin/zkServer.sh")
	java := testenv.Program(t, "java")
	free := listen(t)
	server := free.Addr().String()
	free.Close()
	_, port, _ := net.SplitHostPort(server)
	dir := t.TempDir()
	config := filepath.Join(dir, "zoo.cfg")
	settings := fmt.Sprintf("dataDir=%s\nclientPortAddress=127.0.0.1\nclientPort=%s\nadmin.enableServer=false\nforceSync=no\n", dir, port)
	if err := os.WriteFile(config, []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	// The script would also open a management port on every interface.
	process := exec.CommandContext(t.Context(), java, "-Xmx64m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData",
		"-cp", "/usr/share/java/zookeeper.jar", "org.apache.zookeeper.server.ZooKeeperServerMain", config)
	process.Stderr = t.Output()
	if err := process.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = process.Wait() }) // the test's context has killed it

	// A server that is still starting takes connections and may never answer them.
	probe := newClient(t, Config{Address: "zk://" + server})
	testenv.Eventually(t, "ZooKeeper to start", func() bool {
		_, err := probe.askZooKeeper(t.Context())
		return errors.Is(err, ErrUnavailable)
	})
	session, _, err := zk.Connect([]string{server}, 30*time.Second, zk.WithLogger(slog.NewLogLogger(slog.DiscardHandler, slog.LevelDebug)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(session.Close)
	return server, session
}

func masterNode(m *mock) string {
	_, port, _ := net.SplitHostPort(m.host())
	return fmt.Sprintf(`{"address":{"hostname":"master.test","ip":"127.0.0.1","port":%s},"capabilities":[{"type":"QUOTA_V2"}],"ip":16777343,"port":%[1]s}`, port)
}

func TestZooKeeper(t *testing.T) {
	server, session := startZooKeeper(t)
	everyone := zk.WorldACL(zk.PermAll)
	create := func(t *testing.T, path, data string, flags int32, acl []zk.ACL) string {
		t.Helper()
		node, err := session.Create(path, []byte(data), flags, acl)
		if err != nil {
			t.Fatal(err)
		}
		return node
	}
	const candidate = zk.FlagEphemeral | zk.FlagSequence

	t.Run("leader change", func(t *testing.T) {
		first, second := startMock(t, leadForAlice), startMock(t, leadForAlice)
		create(t, "/mesos", "", 0, everyone)
		create(t, "/mesos/log_replicas", "", 0, everyone)
		create(t, "/mesos/info_", "not JSON", candidate, everyone)
		firstNode := create(t, "/mesos/json.info_", masterNode(first), candidate, everyone)
		create(t, "/mesos/json.info_", masterNode(second), candidate, everyone)

		client := newClient(t, Config{Address: "zk://" + deadHost(t) + "," + server + "/mesos", Principal: "alice", Secret: "hunter2"})
		ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
		defer cancel()
		var leaders []string
		err := client.Run(ctx, &recorder{onSubscribed: func(stream *Stream) {
			if leaders = append(leaders, stream.Leader); len(leaders) > 1 {
				cancel()
				return
			}
			if err := session.Delete(firstNode, -1); err != nil {
				t.Error(err)
			}
			// A master that has lost the lead exits.
			first.Listener.Close()
			first.CloseClientConnections()
		}})
		if !slices.Equal(leaders, []string{first.host(), second.host()}) {
			t.Errorf("got %v after subscribing at %v", err, leaders)
		}
	})

	t.Run("a frozen leader is left once its successor is elected", func(t *testing.T) {
		frozen, successor := startMock(t, func(x *exchange) { x.send(subscribed()); x.hold() }), startMock(t, leadForAlice)
		create(t, "/frozen", "", 0, everyone)
		frozenNode := create(t, "/frozen/json.info_", masterNode(frozen), candidate, everyone)
		client := newClient(t, Config{Address: "zk://" + server + "/frozen", Principal: "alice", Secret: "hunter2"})
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var streams []*Stream
		_ = client.Run(ctx, &recorder{onSubscribed: func(stream *Stream) {
			if streams = append(streams, stream); len(streams) > 1 {
				cancel()
				return
			}
			create(t, "/frozen/json.info_", masterNode(successor), candidate, everyone)
			if err := session.Delete(frozenNode, -1); err != nil {
				t.Error(err)
			}
		}})
		wantError(t, streams[0].reason(), "ZooKeeper names "+successor.host())
		if streams[1].Leader != successor.host() || frozen.subscribes.Load() != 1 {
			t.Errorf("subscribed at %s, and %d times at the frozen master", streams[1].Leader, frozen.subscribes.Load())
		}
	})

	t.Run("credentials", func(t *testing.T) {
		create(t, "/private", "", 0, everyone)
		create(t, "/private/json.info_", masterNode(startMock(t, lead)), candidate, zk.DigestACL(zk.PermAll, "me", "hunter2"))
		mustSubscribe(t, newClient(t, Config{Address: "zk://me:hunter2@" + server + "/private"}))

		var log strings.Builder
		logger := slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
		_, err := newClient(t, Config{Address: "zk://me:hunter3@" + server + "/private", Logger: logger}).Subscribe(t.Context(), framework())
		wantError(t, err, server, "credentials")
		if shown := fmt.Sprint(err, &log); strings.Contains(shown, "hunter3") {
			t.Errorf("the password shows: %s", shown)
		}
	})

	t.Run("no leader", func(t *testing.T) {
		create(t, "/empty", "", 0, everyone)
		create(t, "/other", "", 0, everyone)
		create(t, "/other/json.info_", "[]", candidate, everyone)
		for path, words := range map[string]string{"/empty": "no master is listed", "/typo": "--zk flag", "/other": "not describe a Mesos master"} {
			_, err := newClient(t, Config{Address: "zk://" + server + path}).Subscribe(t.Context(), framework())
			wantError(t, err, server, words)
			if errors.Is(err, ErrUnavailable) != (path == "/empty") {
				t.Errorf("%s gives %v", path, err)
			}
		}
	})
}

func TestSilentZooKeeperEndsWithTheContext(t *testing.T) {
	listener := listen(t)
	defer listener.Close()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		if conn, err := listener.Accept(); err == nil {
			cancel()
			<-t.Context().Done()
			conn.Close()
		}
	}()
	_, err := newClient(t, Config{Address: "zk://" + listener.Addr().String() + "/mesos"}).Subscribe(ctx, framework())
	wantError(t, err, listener.Addr().String(), "cancel")
}

func TestLeaderIsNamedForItsCertificateUnderTLS(t *testing.T) {
	node := []byte(`{"address":{"hostname":"M1.test","ip":"10.0.0.1","port":5050}}`)
	for scheme, want := range map[string]string{"http": "10.0.0.1:5050", "https": "m1.test:5050"} {
		if got, err := leaderAddress(node, scheme); got != want {
			t.Errorf("%s: got %q, %v; want %q", scheme, got, err, want)
		}
	}
}
