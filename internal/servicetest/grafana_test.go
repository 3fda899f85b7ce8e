package servicetest

import (
	"encoding/json"
	"fmt"
	"math"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/common/model"

	"example.com/mesos-scheduler/internal/testcluster"
	"example.com/mesos-scheduler/internal/testenv"
	"example.com/mesos-scheduler/metrics"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

type grafanaDashboard struct {
	Panels []struct {
		Targets []struct{ Expr string }
	}
	Templating struct {
		List []struct{ Name, Type, Query string }
	}
}

// Besides the scheduler's address, the intervals of deploy/prometheus.yml are 1 s here instead of 10 s, since a rate needs two scrapes.
func TestEveryGrafanaQueryReturnsData(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "prometheus")
	var dashboard grafanaDashboard
	if err := json.Unmarshal(must(os.ReadFile("../../deploy/grafana/dashboards/mesos-scheduler.json"))(t), &dashboard); err != nil {
		t.Fatal(err)
	}
	s := serve(t, testcluster.Start(t))
	prometheus := s.startPrometheus("interval: 10s", "interval: 1s")

	s.submit("model: chat\ntargets: {llama: 1}")
	for _, model := range []string{"chat", "alpaca"} { // one has no instance yet, and the other does not exist
		if _, err := s.client().Chat.Completions.New(t.Context(), chat(model, "hello")); err == nil {
			t.Fatalf("%s answers", model)
		}
	}
	s.submit(echo{name: "llama", keys: "autoscale: {min: 0, max: 1}"}.String())
	metrics.RegisterPeers(s.registry, func() *status.Peer { return &status.Peer{Leading: true, Members: make([]status.Member, 1)} })
	testenv.Eventually(t, "the first scrape", func() bool { return len(prometheus.query("mesos_scheduler_connected == 1")) == 1 })
	// A percentile of a rate is NaN unless something happens after that scrape.
	s.startLoad("chat")
	s.submit("name: batch\ncommand: 'true'\ncount: 2\nmax_running: 1\nresources: {cpus: 0.1, mem: 32}")
	s.wait("batch")
	s.submit("name: yearly\ncommand: 'true'\nschedule: '@yearly'\nresources: {cpus: 0.1, mem: 32}")
	must(s.Schedules().Trigger(t.Context(), "yearly"))(t)
	must(s.Users().Add(t.Context(), "ann", scheduler.UserSettings{Quota: status.Quota{CPUs: new(1.0)}}))(t)

	variables := strings.NewReplacer("$instance", s.listen, "$model", "chat", "$__rate_interval", "2m")
	var missing []string
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			missing = append(missing, variables.Replace(target.Expr))
		}
	}
	if len(missing) == 0 {
		t.Fatal("the dashboard has no queries")
	}
	t.Cleanup(func() {
		for _, expr := range missing {
			t.Log("no data:", expr)
		}
	})
	testenv.Eventually(t, "data from every query", func() bool {
		missing = slices.DeleteFunc(missing, func(expr string) bool {
			return slices.ContainsFunc(prometheus.query(expr), func(sample *model.Sample) bool { return !math.IsNaN(float64(sample.Value)) })
		})
		return len(missing) == 0
	})

	for _, variable := range dashboard.Templating.List {
		if variable.Type != "query" {
			continue
		}
		call := regexp.MustCompile(`^label_values\((.+), (\w+)\)$`).FindStringSubmatch(variables.Replace(variable.Query))
		choices := ask[[]string](prometheus, fmt.Sprintf("label/%s/values?match[]=%s", call[2], url.QueryEscape(call[1])))
		if want := variables.Replace("$" + variable.Name); !slices.Equal(choices, []string{want}) {
			t.Errorf("the variable %s offers %q, want %q", variable.Name, choices, want)
		}
	}
	for _, group := range ask[struct{ Groups []ruleGroup }](prometheus, "rules").Groups {
		for _, rule := range group.Rules {
			if rule.Health != "ok" {
				t.Errorf("the alert %s cannot be evaluated: %s", rule.Name, rule.LastError)
			}
		}
	}
}

type ruleGroup struct {
	Rules []struct{ Name, Health, LastError string }
}
