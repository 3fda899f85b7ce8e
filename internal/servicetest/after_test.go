package servicetest

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"example.com/mesos-scheduler/internal/testcluster"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

func get(url string) (code int, body []byte, err error) {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: patience}
	response, err := client.Get(url)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	return response.StatusCode, body, err
}

func statusOf(t *testing.T, url string) int {
	t.Helper()
	code, _, err := get(url)
	return must(code, err)(t)
}

func TestJobAfterAService(t *testing.T) {
	t.Parallel()
	s := serve(t, testcluster.Start(t))
	s.submit(echo{name: "llama", instances: 2, flags: "-load 1s"}.String(), `
name: client
after: [llama]
resources: {cpus: 0.1, mem: 64}
command: echo "found $SERVICE_LLAMA_HTTP $SCHEDULER_DISCOVERY_URL end"`)
	if client := s.wait("client"); client.State != status.Succeeded {
		t.Fatalf("the client: %+v", client)
	}
	var log strings.Builder
	if err := s.Logs(t.Context(), &log, "client", 0, scheduler.LogOptions{}); err != nil {
		t.Fatal(err)
	}
	_, line, _ := strings.Cut(log.String(), "found ")
	found := strings.Fields(line)
	want := slices.Sorted(slices.Values(healthy(s.settled("llama", 1, 2), 1)))
	if len(found) < 3 || !slices.Equal(slices.Sorted(strings.SplitSeq(found[0], ",")), want) {
		t.Fatalf("the client printed %q, want the addresses %v", log.String(), want)
	}

	_, body, err := get(found[1] + "/discovery/services/llama")
	var discovered struct{ Addresses map[string][]string }
	if err := json.Unmarshal(must(body, err)(t), &discovered); err != nil || !slices.Equal(slices.Sorted(slices.Values(discovered.Addresses["http"])), want) {
		t.Errorf("discovery gives %s, want %v", body, want)
	}
}
