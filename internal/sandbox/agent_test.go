package sandbox

import (
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"example.com/mesos-scheduler/internal/testenv"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// The executor's id needs escaping in a query.
const (
	executorID = "job+1 a&b;c%41"
	remoteRoot = "/frameworks/fw/executors/" + executorID + "/runs/latest"
)

// agent serves a real folder as a Mesos agent serves a sandbox.
type agent struct {
	t      testing.TB
	dir    string
	server *httptest.Server
	// intercept may answer a request itself, and says whether it did.
	intercept func(w http.ResponseWriter, r *http.Request, endpoint, name string) bool

	mu      sync.Mutex
	browsed []string
}

func newAgent(t testing.TB, listener net.Listener, files map[string]string) *agent {
	parent, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	a := &agent{t: t, dir: filepath.Join(parent, "sandbox")}
	a.server = &httptest.Server{Listener: listener, Config: &http.Server{Handler: a, ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)}}
	t.Cleanup(a.server.Close)
	writeFiles(t, a.dir, files)
	return a
}

func listen(t testing.TB) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	return listener
}

func newClient(t testing.TB, config Config) *Client {
	client := New(config)
	t.Cleanup(client.Close)
	return client
}

// startAgent starts an agent whose sandbox has these files, or is not made yet.
func startAgent(t testing.TB, files map[string]string) (*Client, *agent) {
	a := newAgent(t, listen(t), files)
	a.server.Start()
	return newClient(t, Config{}), a
}

// inMemory is startAgent without sockets, for tests in virtual time.
func inMemory(t *testing.T, files map[string]string) (*Client, *agent) {
	pipes := testenv.NewPipeListener("agent.test:5051")
	a := newAgent(t, pipes, files)
	a.server.Start()
	client := newClient(t, Config{})
	client.transport.DialContext = pipes.Dial
	return client, a
}

func (a *agent) at() Location {
	return Location{Agent: a.server.Listener.Addr().String(), Framework: "fw", Executor: executorID}
}

func (a *agent) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	endpoint, remote := strings.TrimPrefix(r.URL.Path, "/files/"), r.FormValue("path")
	name, ok := strings.CutPrefix(remote, remoteRoot)
	if !ok {
		a.t.Errorf("the agent was asked for %q", remote)
	}
	if a.intercept != nil && a.intercept(w, r, endpoint, strings.TrimPrefix(name, "/")) {
		return
	}
	local, err := filepath.EvalSymlinks(a.dir + name)
	if err != nil && strings.Contains(err.Error(), "too many links") {
		http.Error(w, "Failed to determine canonical path of '"+name+"': Too many levels of symbolic links.", http.StatusBadRequest)
		return
	} else if err != nil {
		w.WriteHeader(http.StatusNotFound)
		return
	}
	if !strings.HasPrefix(local, a.dir) {
		http.Error(w, "'"+name+"' is inaccessible.", http.StatusBadRequest)
		return
	}
	if endpoint == "browse" {
		a.browse(w, remote, local)
		return
	}
	if info, _ := os.Stat(local); !info.Mode().IsRegular() {
		if !info.IsDir() {
			a.t.Errorf("opening %s would have hung the agent", name)
		}
		http.Error(w, "Cannot read a directory.", http.StatusBadRequest)
		return
	}
	data, _ := os.ReadFile(local)
	offset, _ := strconv.Atoi(r.FormValue("offset"))
	switch {
	case endpoint == "download":
		w.Header().Set("Content-Length", strconv.Itoa(len(data)))
		_, _ = w.Write(data)
	case offset == -1:
		fmt.Fprintf(w, `{"data":"","offset":%d}`, len(data))
	default:
		fmt.Fprintf(w, `{"data":%s,"offset":%d}`, quote(string(data[min(offset, len(data)):min(offset+64<<10, len(data))])), offset)
	}
}

func (a *agent) browse(w http.ResponseWriter, remote, local string) {
	a.mu.Lock()
	a.browsed = append(a.browsed, "."+strings.TrimPrefix(remote, remoteRoot))
	a.mu.Unlock()
	entries, _ := os.ReadDir(local)
	var lines []string
	for _, e := range entries {
		if info, err := os.Stat(filepath.Join(local, e.Name())); err == nil {
			mode := info.Mode() & (fs.ModePerm | fs.ModeType)
			lines = append(lines, fmt.Sprintf(`{"mode":"%s","mtime":1.0,"path":%s,"size":%d}`, mode, quote(remote+"/"+e.Name()), info.Size()))
		}
	}
	fmt.Fprintf(w, "[%s]", strings.Join(lines, ","))
}

// quote writes a JSON string as Mesos does, with no regard to UTF-8.
func quote(text string) string {
	quoted := []byte{'"'}
	for _, b := range []byte(text) {
		switch {
		case b == '"' || b == '\\' || b == '/':
			quoted = append(quoted, '\\', b)
		case b < ' ' || b == 0x7f:
			quoted = fmt.Appendf(quoted, `\u%04X`, b)
		default:
			quoted = append(quoted, b)
		}
	}
	return string(append(quoted, '"'))
}

// writeFiles makes files, and a folder for each name that ends in a slash.
func writeFiles(t testing.TB, dir string, files map[string]string) {
	for name, data := range files {
		folder, file := filepath.Split(dir + "/" + name)
		must(t, os.MkdirAll(folder, 0o755))
		if file != "" {
			must(t, os.WriteFile(folder+file, []byte(data), 0o644))
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}
