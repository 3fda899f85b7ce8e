package peertest

import (
	"flag"
	"fmt"
	"log"
	"net/http"
	"os"
	"strings"
	"testing"

	"example.com/mesos-scheduler/internal/cli"
)

// modelCommand makes the test binary a model server. With any other command it is `scheduler`.
const modelCommand = "answer-every-request"

func TestMain(m *testing.M) {
	switch {
	case len(os.Args) > 1 && os.Args[1] == modelCommand:
		log.Fatal(http.ListenAndServe(":"+os.Getenv("PORT_HTTP"), http.HandlerFunc(answer)))
	case len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-"):
		os.Exit(cli.Main(os.Args[1:]))
	}
	if status, ran := runInOwnNetwork(); ran {
		os.Exit(status)
	}
	// These tests mostly wait, so more may run at once than there are CPUs. The command line overrides this.
	if err := flag.Set("test.parallel", "8"); err != nil {
		log.Fatal(err)
	}
	os.Exit(m.Run())
}

func answer(w http.ResponseWriter, r *http.Request) {
	if key := os.Getenv("MODEL_KEY"); key != "" && r.Method == http.MethodPost && r.Header.Get("Authorization") != "Bearer "+key {
		w.WriteHeader(http.StatusUnauthorized)
	}
	fmt.Fprintln(w, "{}")
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
