package main

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"
	"github.com/rogpeppe/go-internal/testscript"

	"example.com/mesos-scheduler/internal/cli"
	"example.com/mesos-scheduler/internal/localcluster"
	"example.com/mesos-scheduler/internal/testcluster"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"scheduler": main})
}

// TestScripts runs testdata/script. With SCHEDULER_TEST_MASTER set, the commands
// in a script use that master, and [outside] is true.
func TestScripts(t *testing.T) { runScripts(t, testscript.Params{Dir: "testdata/script"}, "auto") }

// TestScriptsInWorkers runs the scripts about how tasks behave again, with every task in a worker.
func TestScriptsInWorkers(t *testing.T) {
	var params testscript.Params
	for _, name := range []string{"run_cache", "run_crash", "run_crash_embedded", "run_ending", "run_failures", "run_files", "run_handover",
		"run_interrupt", "run_items", "run_keep_failed", "run_max_mem", "run_outputs", "serve_failures", "serve_follow", "serve_full_disk"} {
		params.Files = append(params.Files, "testdata/script/"+name+".txtar")
	}
	runScripts(t, params, "always")
}

func runScripts(t *testing.T, params testscript.Params, workers string) {
	examples, err := filepath.Abs("../../examples")
	if err != nil {
		t.Fatal(err)
	}
	closed := closedAddress(t)
	empty := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(empty.Close)
	testscript.Run(t, testscript.Params{
		Dir: params.Dir, Files: params.Files,
		Setup: func(env *testscript.Env) error {
			env.Setenv("XDG_STATE_HOME", filepath.Join(env.WorkDir, ".state"))
			env.Setenv("XDG_CACHE_HOME", filepath.Join(env.WorkDir, ".cache"))
			env.Setenv("EXAMPLES", examples)
			env.Setenv("EMPTY_SERVER", empty.URL)
			env.Setenv("CLOSED_ADDRESS", closed)
			env.Setenv("SCHEDULER_RETRY_DELAY", "20ms")
			env.Setenv("SCHEDULER_WORKERS", workers)
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			if master := testcluster.Outside(); master != "" {
				env.Setenv("SCHEDULER_MASTER", master)
			}
			return nil
		},
		Condition: func(name string) (bool, error) {
			switch name {
			case "outside":
				return testcluster.Outside() != "", nil
			case "workers":
				return workers == "always", nil
			case "mount":
				return exec.Command("unshare", "-rm", "mount", "-t", "tmpfs", "tmpfs", os.TempDir()).Run() == nil, nil
			}
			return false, fmt.Errorf("unknown condition %q", name)
		},
		Cmds: scriptCommands,
	})
}

type scriptCommand = func(ts *testscript.TestScript, negated bool, args []string)

var scriptCommands = map[string]scriptCommand{
	// exits N ARG... runs a program, which must end with that status.
	"exits": func(ts *testscript.TestScript, _ bool, args []string) {
		got := "exit status 0"
		if err := ts.Exec(args[1], args[2:]...); err != nil {
			got = err.Error()
		}
		if got != "exit status "+args[0] {
			ts.Fatalf("got %s, want exit status %s", got, args[0])
		}
	},
	// master points SCHEDULER_MASTER at a master that outlives the script's commands.
	"master": func(ts *testscript.TestScript, _ bool, _ []string) {
		if testcluster.Outside() == "" {
			startCluster(ts, testcluster.Plain())
		}
	},
	// cluster FLAG... is master for a script that needs faults or certain agents. It takes the flags of `scheduler cluster`.
	"cluster": func(ts *testscript.TestScript, _ bool, args []string) {
		var flags cli.ClusterCmd
		_, err := kong.Must(&flags).Parse(append([]string{"--listen=127.0.0.1:0", "--allocation-interval=100ms"}, args...))
		ts.Check(err)
		if flags.SecretFile != "" {
			flags.SecretFile = ts.MkAbs(flags.SecretFile)
		}
		config, err := flags.Config()
		ts.Check(err)
		config.Logger = nil
		startCluster(ts, config)
	},
	// proxy TOKEN puts the master behind a path prefix, a token and TLS.
	"proxy": startProxy,
	// fault JSON injects a fault into the cluster.
	"fault": func(ts *testscript.TestScript, _ bool, args []string) {
		response, err := http.Post("http://"+ts.Getenv("SCHEDULER_MASTER")+"/faults", "application/json", strings.NewReader(args[0]))
		ts.Check(err)
		defer response.Body.Close()
		if body, _ := io.ReadAll(response.Body); response.StatusCode >= 300 {
			ts.Fatalf("%s: %s", response.Status, body)
		}
	},
	// await FILE REGEXP [VARIABLE] waits until the file matches, and sets the variable to the first group.
	"await": func(ts *testscript.TestScript, _ bool, args []string) {
		pattern := regexp.MustCompile("(?m)" + args[1])
		var content []byte
		for deadline := time.Now().Add(90 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
			content, _ = os.ReadFile(ts.MkAbs(args[0]))
			if match := pattern.FindSubmatch(content); match != nil {
				if len(args) > 2 {
					ts.Setenv(args[2], string(match[1]))
				}
				return
			}
		}
		ts.Fatalf("gave up waiting for %q in %s, which has:\n%s", args[1], args[0], content)
	},
	// get URL copies the body of a 200 answer to stdout.
	"get": func(ts *testscript.TestScript, negated bool, args []string) {
		response, err := http.Get(args[0])
		ts.Check(err)
		defer response.Body.Close()
		var body bytes.Buffer
		_, err = io.Copy(io.MultiWriter(&body, ts.Stdout()), response.Body)
		ts.Check(err)
		if (response.StatusCode == http.StatusOK) == negated {
			ts.Fatalf("%s: %s", response.Status, &body)
		}
	},
}

func startCluster(ts *testscript.TestScript, config localcluster.Config) {
	cluster, err := localcluster.Start(config)
	ts.Check(err)
	ts.Defer(func() { ts.Check(cluster.Close()) })
	ts.Setenv("SCHEDULER_MASTER", cluster.Addr())
	ts.Setenv("STANDBYS", strings.Join(cluster.Addrs()[1:], ","))
}

// closedAddress returns an address of ours that hangs up on everyone.
func closedAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			connection.Close()
		}
	}()
	return listener.Addr().String()
}
