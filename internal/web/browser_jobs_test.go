package web_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/chromedp"

	"example.com/mesos-scheduler/internal/localcluster"
	"example.com/mesos-scheduler/internal/web/chart"
	"example.com/mesos-scheduler/status"
)

func (b *tab) duration(text string) time.Duration {
	b.Helper()
	d, err := time.ParseDuration(strings.NewReplacer("min", "m", " ", "").Replace(text))
	check(b, err)
	return d
}

func seeHowLongAJobTook(b *tab) {
	b.submit(fmt.Sprintf(`{name: twice, count: 3, command: '! mkdir "$ONCE"', env: {ONCE: %q}, resources: {cpus: 0.1}}`, filepath.Join(b.TempDir(), "once")))
	b.await("twice", settled)
	first, err := b.scheduler.Job(b.Context(), "twice")
	check(b, err)
	b.open("/jobs/twice")
	b.press("#retry")
	idle := time.Since(first.Ended)
	b.press("#confirm-retry .primary")
	b.await("twice", func(j status.Job) bool { return j.State == status.Succeeded })
	second, err := b.scheduler.Job(b.Context(), "twice")
	check(b, err)

	b.open("/jobs/twice")
	took, _, _ := strings.Cut(b.textsOf("#took")[0], " not counting")
	if most := chart.Seconds.Format((second.Ended.Sub(second.Started) - idle).Seconds()); b.duration(took) > b.duration(most) {
		b.Errorf("it took %s, which is more than the %s that it was not idle", took, most)
	}
	var rows, figures []time.Duration
	for _, text := range b.textsOf("#tasks tbody td:last-child") {
		rows = append(rows, b.duration(text))
	}
	for _, text := range b.textsOf("#run-time .pair") {
		figures = append(figures, b.duration(text[len("p50"):]))
	}
	if slices.Min(figures) < slices.Min(rows) || slices.Max(figures) < slices.Max(rows) { // the maximum also covers the attempt that failed
		b.Errorf("the percentiles and the maximum are %v, of tasks that ran for %v", figures, rows)
	}
}

func seeAStoppedJobAsNotDone(b *tab) {
	b.submit("{name: stopped, command: x, count: 5000, max_running: 1, max_failures: 3, timeout: 1ms, env: {SIMULATED_TASK_TIME: 1h}}")
	b.await("stopped", settled)
	b.open("/jobs/stopped")
	b.expect("#summary h2", "^3 of 5,000 tasks done, 4,997 cancelled")
	b.open("/jobs?search=stopped")
	b.expect("tbody tr", " 3 / 5,000 ")
}

func seeTheNewRunsLog(b *tab) {
	b.submit("{name: again, command: echo the first run}")
	b.open("/jobs/again/tasks/0")
	b.comeToExpect(".log", "the first run End of the log")
	b.await("again", settled)
	b.submit("{name: again, command: echo the second run}")
	b.await("again", settled)
	b.comeToExpect(".log pre", "^the second run$")
}

func seeALogComeBack(b *tab) {
	gate := filepath.Join(b.TempDir(), "gate")
	b.submit(fmt.Sprintf(`{name: cut-off, command: 'until [ -e "$GATE" ]; do sleep 0.05; done; echo still here; sleep 600', env: {GATE: %q}}`, gate))
	defer b.cancel("cut-off")
	b.open("/jobs/cut-off/tasks/0")
	b.comeToExpect("#attempts", "running")
	b.inject(localcluster.AgentUnreachable, "0")
	b.comeToExpect("#attempts", "unreachable")
	b.open("/jobs/cut-off")
	b.follow("#waiting a")
	b.expect("#agent-state", "^lost$")
	b.open("/jobs/cut-off/tasks/0")
	b.awaitText(".log", "No log: agent")
	check(b, os.WriteFile(gate, nil, 0o600))
	b.inject(localcluster.RestoreAgent, "0")
	b.comeToExpect(".log pre", "still here")
}

func openAFailedTaskOnItsError(b *tab) {
	b.submit(`{name: noisy, each: ["echo fine; echo disk full >&2", "echo disk full >&2", "echo no such key"], command: 'eval "$TASK_ITEM"; exit 1'}`)
	b.await("noisy", settled)
	b.open("/jobs/noisy")
	b.comeToExpect("#failures tbody tr", `^2 exit status 1 disk full task [01] task [01] \| 1 exit status 1 no such key task 2$`)
	for task, log := range []string{"stderr .*disk full", "stderr .*disk full", "stdout .*no such key"} {
		b.open(fmt.Sprint("/jobs/noisy/tasks/", task))
		b.comeToExpect("#logs [aria-current], .log pre", "^"+log)
	}
}

func seeWhatWasLeftBehind(b *tab) {
	b.submit(`{name: piped, command: "mkdir out; mkfifo out/pipe; touch out/file", outputs: [out]}`)
	b.await("piped", settled)
	b.open("/jobs/piped")
	b.expect(".left-behind", "^1 output left behind: .* out/pipe of task 0")
	b.follow(".left-behind a")
	b.expect("#outputs tbody tr", `^out/pipe Left behind: .* \| out/file 0 B$`)
}

func tellLongItemsApart(b *tab) {
	folder := "s3://bucket/" + strings.Repeat("a-folder-with-a-long-name/", 12)
	b.submit(fmt.Sprintf("{name: long, command: x, each: [%[1]s17.png, %[1]s18.png, %[1]s19/%[1]s, %[1]s20/%[1]s]}", folder))
	b.await("long", settled)
	b.do(chromedp.EmulateViewport(360, 700))
	b.open("/jobs/long")
	b.expect("td.item", `^s3://.*/17.png \| .*/18.png \| .*/19/.* \| .*/20/`)
	if evaluate[bool](b, `[...document.querySelectorAll(".item")].some(e => e.scrollWidth > e.clientWidth || e.getBoundingClientRect().right > innerWidth)`) {
		b.Error("a phone does not show all that is left of the items")
	}
}

func retryOnlyWhatCanRun(b *tab) {
	const failing = "{name: parent, command: x, timeout: 1ms, env: {SIMULATED_TASK_TIME: 1h}}"
	b.submit(failing + "\n---\n{name: child, command: x, after: [parent]}")
	b.await("child", settled)
	b.open("/jobs/child")
	b.expect("#retry, #no-retry", "^No retry: .*parent, which failed; retry that first$")
	b.open("/jobs/parent")
	b.expect("#retry, #no-retry", "^Retry…$")

	old, err := b.scheduler.Job(b.Context(), "parent")
	check(b, err)
	b.submit(failing)
	b.open(fmt.Sprint("/jobs/", old.ID))
	b.expect("#retry, #no-retry", "^No retry: .*newer job named parent; retry that one$")
}

func seeWhatACancelTakesAlong(b *tab) {
	b.submit(`
{name: extract, command: x, env: {SIMULATED_TASK_TIME: 1h}}
---
{name: transform, command: x, after: [extract]}
---
{name: load, command: x, after: [transform]}`)
	b.open("/jobs/extract")
	b.press("#cancel")
	b.awaitText("#cancels-too", "transform, load")
	b.press("#confirm-cancel .danger")
	b.await("load", func(j status.Job) bool { return j.State == status.Cancelled })
}

func searchJobs(b *tab) {
	b.submit("{name: needle-1, command: x}\n---\n{name: needle-2, command: x, resources: {cpus: 999}}\n---\n{name: hay, command: x}")
	b.await("needle-1", settled)
	b.open("/jobs")
	b.do(chromedp.Focus("#search"), chromedp.KeyEvent("needle\r"))
	b.awaitTrue(`location.search == "?search=needle" && document.readyState == "complete"`)
	b.expect(".tabs a", `^all 2 \| pending 1 \| running 0 \| succeeded 1 \| failed 0 \| cancelled 0$`)
	b.do(chromedp.Evaluate[chromedp.Void]("history.back()"))
	b.awaitTrue(`location.search == "" && document.readyState == "complete"`)
	if text := evaluate[string](b, `document.getElementById("search").value`); text != "" {
		b.Errorf("after Back, the box above all jobs holds %q", text)
	}
}

func pageBack(b *tab) {
	var jobs []string
	for i := range 51 {
		jobs = append(jobs, fmt.Sprintf("{name: paged-%02d, command: x, service: {instances: 0}}", i))
	}
	b.submit(strings.Join(append(jobs, "{name: many, command: x, count: 51, resources: {cpus: 999}}"), "\n---\n"))
	for path, rows := range map[string]string{"/jobs?search=paged": "tbody th", "/services": "h2",
		"/jobs/many": "#tasks tbody th", "/jobs/many?state=pending": "#tasks tbody th"} {
		b.open(path)
		var pages [][]string
		for range 2 {
			pages = append(pages, b.textsOf(rows))
			b.follow("#next-page")
		}
		for i, want := range slices.Backward(pages) {
			if b.follow("#previous-page"); !slices.Equal(b.textsOf(rows), want) {
				b.Errorf("page %d of %s was %v, and on the way back is %v", i, path, want, b.textsOf(rows))
			}
		}
		b.expect("#previous-page", "^$")
	}
}
