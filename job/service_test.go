package job

import (
	"strings"
	"testing"
	"time"
)

func TestLabelsPaceAndHTTPS(t *testing.T) {
	spec := mustLoad(t, `
command: x
labels: {team: search, tier: 01, bare: }
ports: [https]
service: {max_extra: 0, max_down: 2, health: {https: Yes}}
`).Jobs[0]
	equal(t, spec.Labels, map[string]string{"team": "search", "tier": "01", "bare": ""})
	equal(t, []*int{spec.Service.MaxExtra, spec.Service.MaxDown}, []*int{new(0), new(2)})
	equal(t, []any{spec.Service.Health.HTTPS, spec.Service.Health.Path}, []any{true, "/"})
}

func TestBadLabelsPaceAndHTTPS(t *testing.T) {
	for line, want := range map[string]string{
		"labels: [team=search]":                            "work.yaml:2: labels must be a mapping",
		"labels: {team=search}":                            `work.yaml:2: the name of the label "team=search" cannot hold =`,
		"labels: {a: [b]}":                                 "labels.a needs plain text",
		"labels: {a: " + strings.Repeat("x", 64<<10) + "}": "over the limit of 64 KiB",
		"max_down: 1":                                      "it belongs under service",
		"service: {max_extra: 0, max_down: 0}":             "cannot both be 0",
		"service: {max_extra: -1}":                         "service.max_extra must be from 0 to 1000",
		"service: {max_down: 25%}":                         `service.max_down: "25%" is not a whole number`,
		"service: {health: {command: x, https: true}}":     "not with a command",
	} {
		_, err := loadText(t, "command: x\n"+line)
		wantError(t, err, want)
	}
}

func TestAutoscale(t *testing.T) {
	const start = "command: x\nports: [http]\nservice:\n  models: {names: [m]}\n  "
	for keys, want := range map[string]struct {
		instances int
		autoscale Autoscale
	}{
		"autoscale: {max: 8}":                                {1, Autoscale{1, 8, 16, Duration(5 * time.Minute)}},
		"autoscale: {min: 0, max: 8, requests: 2, idle: 1h}": {1, Autoscale{0, 8, 2, Duration(time.Hour)}},
		"autoscale: {min: 3, max: 3}":                        {3, Autoscale{3, 3, 16, Duration(5 * time.Minute)}},
		"instances: 0\n  autoscale: {min: 0, max: 1}":        {0, Autoscale{0, 1, 16, Duration(5 * time.Minute)}},
	} {
		service := mustLoad(t, start+keys).Jobs[0].Service
		equal(t, service.Instances, want.instances)
		equal(t, *service.Autoscale, want.autoscale)
	}
	for keys, want := range map[string]string{
		"autoscale: {min: 1}":                  "work.yaml:5: service.autoscale needs max",
		"autoscale: {min: 3, max: 2}":          "service.autoscale.min must be from 0 to 2",
		"autoscale: {max: 1001}":               "service.autoscale.max must be from 1 to 1000",
		"autoscale: {max: 2, requests: 0}":     "service.autoscale.requests",
		"autoscale: {max: 2, idle: 10ms}":      "service.autoscale.idle must be from 1s",
		"instances: 3\n  autoscale: {max: 2}":  "is above the max of service.autoscale",
		"instances: -1\n  autoscale: {max: 2}": "service.instances must be from 0",
	} {
		_, err := loadText(t, start+keys)
		wantError(t, err, want)
	}
	_, err := loadText(t, "command: x\nservice: {autoscale: {max: 2}}")
	wantError(t, err, "service.autoscale needs service.models")
}

func TestKeySecretIsOneOfTheJobs(t *testing.T) {
	const start = "command: x\nports: [http]\nsecrets: {API_KEY: llama-key}\nservice: {models: {names: [m], key_secret: "
	equal(t, mustLoad(t, start+"llama-key}}").Jobs[0].Service.Models.KeySecret, "llama-key")
	_, err := loadText(t, start+"sk-hunter2}}")
	if wantError(t, err, "must name one of the job's secrets"); strings.Contains(err.Error(), "hunter2") {
		t.Errorf("what may be a key is shown: %v", err)
	}
}
