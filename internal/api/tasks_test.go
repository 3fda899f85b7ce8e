package api_test

import (
	"bufio"
	"io"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/scheduler"
)

func TestLogsComeByteForByte(t *testing.T) {
	r := newRig(t)
	spec := shell("a", `printf '<script>\033[2J\377\000%s' "$TASK_ATTEMPT"; printf oops >&2; test "$TASK_ATTEMPT" = 2`)
	spec.Retries = 1
	r.submit(spec)
	r.settle("a")
	for query, want := range map[string]string{
		"":                  "<script>\x1b[2J\xff\x002",
		"?attempt=1":        "<script>\x1b[2J\xff\x001",
		"?tail=2":           "\x002",
		"?from=12":          "\xff\x002",
		"?from=15":          "",
		"?follow=true":      "<script>\x1b[2J\xff\x002",
		"?stream=stderr":    "oops",
		"?tail=9&attempt=1": "t>\x1b[2J\xff\x001",
	} {
		got := r.call(http.MethodGet, "/jobs/a/tasks/0/logs"+query, "")
		if got.body != want || got.header.Get("Content-Type") != api.PlainText || got.header.Get("X-Content-Type-Options") != "nosniff" {
			t.Errorf("%s: got %q with %v, want %q", query, got.body, got.header, want)
		}
	}
}

func TestAFollowedLogArrivesAsItIsWritten(t *testing.T) {
	r := newRig(t)
	gate := filepath.Join(t.TempDir(), "gate")
	spec := shell("a", `echo first; until test -e "$GATE"; do sleep 0.02; done; echo last`)
	spec.Env = map[string]string{"GATE": gate}
	r.submit(spec)
	log, pipe := io.Pipe()
	go func() { pipe.CloseWithError(r.client.Logs(r.ctx, pipe, "a", 0, scheduler.LogOptions{Follow: true})) }()
	lines := bufio.NewReader(log)
	first := must(lines.ReadString('\n'))(t)
	check(t, os.WriteFile(gate, nil, 0o600))
	if got := first + string(must(io.ReadAll(lines))(t)); got != "first\nlast\n" {
		t.Errorf("got %q", got)
	}
}

func TestOutputsAreAttachments(t *testing.T) {
	r := newRig(t)
	const name, content = `é "a" %41#?.html`, "<script>alert(1)</script>"
	spec := shell("a", `mkdir out; printf %s "$CONTENT" > "out/$NAME"; echo no > unlisted`)
	spec.Env, spec.Outputs = map[string]string{"NAME": name, "CONTENT": content}, []string{"out/*"}
	r.submit(spec)
	r.settle("a")
	outputs := must(r.client.Manifest(r.ctx, "a", 0))(t).Outputs
	var saved strings.Builder
	check(t, r.client.Output(r.ctx, &saved, "a", 0, outputs[0].Path))
	if len(outputs) != 1 || saved.String() != content {
		t.Errorf("got %v with %q", outputs, &saved)
	}

	got := r.call(http.MethodGet, "/jobs/a/tasks/0/outputs"+api.Segment("out/"+name), "", "Range: bytes=0-7")
	kind, parameters, err := mime.ParseMediaType(got.header.Get("Content-Disposition"))
	if err != nil || kind != "attachment" || parameters["filename"] != name || got.header.Get("Content-Type") != "application/octet-stream" || got.body != "<script>" {
		t.Errorf("got %q with %v", got.body, got.header)
	}
	for _, path := range []string{"out", "unlisted", "../0/out/" + name, "/out/" + name} {
		if got := r.call(http.MethodGet, "/jobs/a/tasks/0/outputs"+api.Segment(path), ""); got.status != http.StatusNotFound {
			t.Errorf("%s: %d", path, got.status)
		}
	}
}
