package localcluster_test

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/mesos-scheduler/internal/localcluster"
	"example.com/mesos-scheduler/internal/testenv"
)

type faults = []localcluster.Fault

// setting is what a transcript needs beyond its calls.
type setting struct {
	config localcluster.Config
	before map[int]faults // by the time of the first line that they precede
	skip   map[int]string // calls that cannot be made here, by their time, and why
}

func settings() map[string]setting {
	noAgent := []string{"cpus:0;mem:0"}
	return map[string]setting{
		"http-errors":      {config: localcluster.Config{Resources: noAgent}},
		"failover-timeout": {config: localcluster.Config{Resources: noAgent}},
		"basic-auth": {
			config: localcluster.Config{Resources: noAgent, Principal: "alice", Secret: "right"},
			skip:   map[int]string{3: "the cluster has one user, and no bob", 116: "the same"},
		},
		"offer-timing":        {config: localcluster.Config{Resources: []string{"cpus:4;mem:1024;disk:0;ports:[]"}, AllocationInterval: 100 * time.Millisecond}},
		"offer-timeout":       {config: localcluster.Config{OfferTimeout: 2 * time.Second}},
		"resubscribe-unacked": {config: localcluster.Config{UpdateRetryInterval: time.Second}},
		"reserved-ports": {config: localcluster.Config{
			Resources:  []string{"ports:[31000-31009];cpus(batch):2;mem(batch):512;ports(batch):[32000-32001];cpus:2;mem:512;disk:1024;gpus:1;cpus(other):1"},
			Attributes: []string{"rack:a;level:2;slots:[1-4]"},
		}},
		"agent-unreachable": {before: map[int]faults{978: {{Type: localcluster.AgentUnreachable}}, 5201: {{Type: localcluster.RestoreAgent}}}},
		"agent-restart": {before: map[int]faults{
			375: {{Type: localcluster.AgentDisconnected}}, 4596: {{Type: localcluster.RestoreAgent}}, 5898: {{Type: localcluster.RemoveAgent}},
		}},
		"master-restart": {
			before: map[int]faults{
				408:   {{Type: localcluster.RestartMaster, Duration: time.Hour}},
				3246:  {{Type: localcluster.RestartMaster, After: time.Hour}},
				10779: {{Type: localcluster.DuplicateUpdates}, {Type: localcluster.RestoreAgent}},
			},
			skip: map[int]string{411: "a restarting master keeps its socket open"},
		},
	}
}

func TestAnswersAreThoseOfMesos(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the transcripts' commands use GNU tools")
	}
	t.Parallel()
	files := httptest.NewServer(http.HandlerFunc(serveTranscriptFiles))
	defer files.Close()
	paths := must(filepath.Glob("testdata/*.jsonl"))
	equal(t, "transcripts", len(paths), 28)
	var replays sync.WaitGroup // They mostly wait, so all run at once however few CPUs there are.
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".jsonl")
		text := strings.ReplaceAll(string(must(os.ReadFile(path))), "http://127.0.0.1:15080", files.URL)
		replays.Go(func() { t.Run(name, func(t *testing.T) { replayTranscript(t, text, settings()[name]) }) })
	}
	replays.Wait()
}

func replayTranscript(t *testing.T, text string, s setting) {
	port := 31000
	if strings.Contains(text, "python3") {
		testenv.Program(t, "/usr/bin/python3")
		free := must(net.Listen("tcp", "127.0.0.1:0"))
		port = free.Addr().(*net.TCPAddr).Port
		free.Close()
		text = strings.NewReplacer(":31000", ":"+strconv.Itoa(port), " 31000", " "+strconv.Itoa(port), ":31009", ":"+strconv.Itoa(port+9)).Replace(text)
	}
	if s.config.Resources == nil {
		s.config.Resources = []string{fmt.Sprintf("ports:[%d-%d];cpus:4;mem:1024;disk:1024", port, port+9)}
	}
	s.config.UpdateRetryInterval = cmp.Or(s.config.UpdateRetryInterval, time.Hour)
	r := &replay{T: t, cluster: start(t, s.config), http: newHTTPClient(t), subscribers: map[int]*subscriber{}, ours: map[string]string{}}
	previous := 0
	for raw := range strings.Lines(text) {
		var l line
		if err := json.Unmarshal([]byte(raw), &l); err != nil {
			t.Fatal(err)
		}
		for _, fault := range s.before[l.MS] {
			inject(t, r.cluster, fault)
		}
		delete(s.before, l.MS)
		switch {
		case l.Event != nil:
			r.expect(l)
		case l.EOF != "":
			r.expectEnd(l)
		case l.Get != "":
			r.get(l)
		case l.Note != "":
			r.act(l)
		case s.skip[l.MS] == "":
			// A pause is part of the recording: Mesos sent nothing during it.
			time.Sleep(min(time.Duration(l.MS-previous)*time.Millisecond, 500*time.Millisecond))
			r.call(l)
		}
		previous = l.MS
	}
	r.expectNoMore()
}

// act does what a note says that the framework did.
func (r *replay) act(l line) {
	switch {
	case l.Note == "the framework closes its stream":
		r.subscribers[l.Conn].body.Close()
		testenv.Eventually(r, "the master to notice", func() bool {
			frameworks := r.cluster.Summary().Frameworks
			return len(frameworks) == 0 || !frameworks[0].Connected && !strings.Contains(r.Name(), "failover-timeout")
		})
	case l.Note == "no Authorization header":
		r.password = ""
	case l.Note == "wrong password":
		r.password = "wrong"
	case strings.HasPrefix(l.Note, "alice's credentials"):
		r.password = "right"
	}
}

func serveTranscriptFiles(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/missing.tar.gz":
		http.NotFound(w, r)
	case "/pkg.tar.gz":
		compressed := gzip.NewWriter(w)
		defer compressed.Close()
		archive := tar.NewWriter(compressed)
		defer archive.Close()
		_ = archive.WriteHeader(&tar.Header{Name: "pkg/data.txt", Mode: 0o644})
		_ = archive.WriteHeader(&tar.Header{Name: "pkg/run.sh", Mode: 0o755})
	default:
		fmt.Fprintln(w, "blob")
	}
}
