package job

import (
	"strings"
	"testing"
)

const parentJob = "---\nname: p\ncommand: x\noutputs: o\n"

func TestPipelineKeys(t *testing.T) {
	sha := strings.Repeat("ab", 32)
	d := mustLoad(t, `command: x
each_file: {job: p, match: ./part-*}
files: [{job: p}, {path: "https://example.com/m", sha256: "sha256:`+strings.ToUpper(sha)+`"}, {job: q, match: "*.txt", as: in/}]
outputs: [log, {path: ./total, required: yes}]
after: [{job: a, when: Failed}, b, {job: c, when: succeeded}]
resources: {mem: 1GiB, max_mem: 16GiB}
retries: 1
retry_on: [Timeout, 075, 75]
keep_failed: "*.log"
cache: true
`+parentJob)
	equal(t, d.Jobs[0], Spec{
		Name: "work", Command: Command{Shell: "x"}, OnLost: OnLostRetry, Cache: true,
		EachOutput: &OutputsOf{Job: "p", Match: "part-*"},
		Files:      []File{{URL: "https://example.com/m", Path: "m", SHA256: sha}},
		JobFiles:   []OutputsOf{{Job: "p", As: "p"}, {Job: "q", Match: "*.txt", As: "in"}},
		Outputs:    []string{"log", "total"}, RequiredOutputs: []string{"total"}, KeepFailed: []string{"*.log"},
		After: []string{"a", "b", "c"}, When: map[string]When{"a": WhenFailed},
		Resources: Resources{CPUs: 1, MemMiB: 1024, MaxMemMiB: 16384},
		Retries:   1, RetryOn: []string{"75", "timeout"},
	})
	equal(t, d.Jobs[0].Parents(), []string{"a", "b", "c", "p", "q"})
	equal(t, d.Warnings, nil)
	back := roundTrip(t, d.Set)
	equal(t, back.Normalize(), nil)
	equal(t, back, d.Set)
}

func TestAnImpliedParentMustBeInTheFile(t *testing.T) {
	err := mustLoad(t, "command: x\nfiles:\n- a.txt\n- {job: other}").SelfContained()
	equal(t, err.Error(), `work.yaml:4: files names "other", which is not a job in this file`)
}

func TestBadPipelines(t *testing.T) {
	const service = "---\nname: s\ncommand: x\nservice: {}"
	for text, want := range map[string]string{
		"each_task: p\ncount: 2": "3: count cannot go with each_task",
		"each_task: work":        "2: each_task makes a cycle",
		"each_task: p\n" + parentJob + "files: {job: work}\n": `7: files names job "work", which has no outputs`,
		"each_task: s\n" + service:                            `2: each_task names the service "s"`,
		"after: {job: s, when: ended}\n" + service:            "2: when cannot go with the service",
		"each_task: p\nafter: {job: p, when: ended}":          "3: when cannot go with each_task",
		"after:\n- a\n- {job: b, when: faild}":                `4: when must be succeeded, failed or ended, not "faild"`,
		"after: {when: failed}":                               "2: after takes names of jobs",
		"when: failed":                                        "2: unknown key \"when\"; it belongs under after",
		"each_file: {job: p, match: '['}":                     `2: match "[" is not a valid pattern`,
		"files:\n- {job: p}\n- {job: q, as: p}":               `4: two inputs land on "p"`,
		"files:\n- {job: p, as: a.txt/x}\n- http://h/a.txt":   `3: the outputs of job "p" need the folder "a.txt"`,
		"files:\n- {job: p}\n- stdout":                        "4: input \"stdout\" would land on stdout",
		"files: {job: p, as: ../x}":                           "2: the path \"../x\" must stay inside",
		"files: {path: a.txt, sha256: ab}":                    "2: sha256 goes only with a URL",
		"files: {path: 'http://h/a', sha256: ab}":             "2: the sha256 of input \"a\" must be 64",
		"outputs: {required: true}":                           `2: output "" is empty`,
		"keep_failed: /x":                                     `2: keep_failed "/x" must stay inside`,
		"retry_on: [0]":                                       "2: retry_on takes exit statuses from 1 to 255",
		"resources: {mem: 2G, max_mem: 1G}":                   "2: resources.max_mem must be from resources.mem",
		"service: {}\ncache: true":                            "3: a service cannot have cache",
		"service: {}\neach_task: p":                           "3: a service cannot have each_task",
		"executor: a.txt\nfiles: {job: p}":                    "3: the outputs of another job cannot go with executor",
	} {
		if _, err := loadText(t, "command: x\n"+text); err == nil || !strings.HasPrefix(err.Error(), "work.yaml:"+want) {
			t.Errorf("%q gave %v, want %s", text, err, want)
		}
	}
}
