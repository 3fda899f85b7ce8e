package servicetest

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"
	"time"

	"example.com/mesos-scheduler/internal/testcluster"
	"example.com/mesos-scheduler/internal/testenv"
	"example.com/mesos-scheduler/status"
)

// etcdService kills its etcd when the key kill-this-etcd is stored. That works on any
// agent, and the next etcd starts without the key, in a new sandbox.
const etcdService = `
name: etcd-server
command: |
  etcd --data-dir data --listen-client-urls "http://0.0.0.0:$PORT_HTTP" --advertise-client-urls "http://127.0.0.1:$PORT_HTTP" \
    --listen-peer-urls "http://127.0.0.1:$PORT_PEER" &
  etcd=$!
  until grep -qs kill-this-etcd data/member/snap/db; do sleep 0.2; done
  kill -KILL $etcd
  wait $etcd
resources: {cpus: 0.5, mem: 512}
ports: [http, peer]
service:
  health: {port: http, path: /health, interval: 200ms, failures: 25}
  metrics: {port: http, interval: 2s}`

// Only the scheduler's address differs from deploy/prometheus.yml, whose own interval and timeout are 10 s.
func TestPrometheusFollowsEtcd(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "prometheus")
	if testcluster.Outside() == "" {
		testenv.Program(t, "etcd")
	}
	s := serve(t, testcluster.Start(t))
	s.submit(etcdService)
	prometheus := s.startPrometheus()
	scraped := func(instance status.Instance) {
		t.Helper()
		url := "http://" + instance.Addresses["http"] + "/metrics"
		var targets []scrapeTarget
		testenv.Eventually(t, "Prometheus to scrape "+url, func() bool {
			targets = prometheus.targets("etcd-server")
			return len(targets) == 1 && targets[0].ScrapeURL == url && targets[0].Health == "up"
		})
		if got := targets[0]; got.ScrapeInterval != "2s" || got.Labels["agent"] != instance.Hostname || got.Labels["instance"] != "etcd-server/0" {
			t.Errorf("the target: %+v", got)
		}
	}

	first := s.settled("etcd-server", 1, 1).Instances[0]
	scraped(first)
	testenv.Eventually(t, "two samples of etcd's own metric, 2 s apart", func() bool {
		for _, series := range prometheus.history(`etcd_server_has_leader{job="etcd-server"}`) {
			if n := len(series.Values); n >= 2 && series.Values[n-1].Timestamp.Sub(series.Values[n-2].Timestamp).Round(time.Second) == 2*time.Second {
				return true
			}
		}
		return false
	})

	second := first
	for second.Addresses["http"] == first.Addresses["http"] { // it may be given the same port by chance
		if killEtcd(t, second.Addresses["http"]); second.Restarts == 3 {
			t.Fatalf("etcd keeps coming back at %s, so there is nothing to follow", first.Addresses["http"])
		}
		second = s.until("etcd-server", "etcd to be back", func(service status.Service) bool {
			return service.Healthy == 1 && service.Instances[0].Restarts > second.Restarts
		}).Instances[0]
	}
	scraped(second)
}

func killEtcd(t *testing.T, address string) {
	t.Helper()
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	put := `{"key": "` + base64.StdEncoding.EncodeToString([]byte("kill-this-etcd")) + `"}`
	// It may die before it answers.
	if response, err := client.Post("http://"+address+"/v3/kv/put", "application/json", strings.NewReader(put)); err == nil {
		if response.Body.Close(); response.StatusCode != http.StatusOK {
			t.Fatalf("etcd answers %s", response.Status)
		}
	}
}
