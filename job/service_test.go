package job

import (
	"strings"
	"testing"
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
