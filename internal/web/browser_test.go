package web_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"example.com/mesos-scheduler/internal/localcluster"
	"example.com/mesos-scheduler/internal/testenv"
	"example.com/mesos-scheduler/status"
)

const (
	secret = "hunter2-in-env"
	// hostile is as YAML has it, and hostileShown as a page must.
	hostile      = `"<script>console.error('ran')</script>\e[31mred"`
	hostileShown = `<script>console.error('ran')</script>␛[31mred`
)

func TestInChromium(t *testing.T) {
	t.Parallel()
	chromium := testenv.Program(t, "chromium")
	s := newSite(t, localcluster.Config{CPUs: 8, MemMiB: 8 << 10})
	s.submit(fmt.Sprintf(`
name: mixed
each: [%s, fails]
command: |
  echo '<script>console.error(1)</script>' > 'page #1?.html'; exit $TASK_INDEX
outputs: ["*.html"]
env: {PASSWORD: %[2]s}
---
name: sleeper
command: sleep 600
env: {PASSWORD: %[2]s}
---`, hostile, secret) + strings.Replace(inferenceStack, "SIMULATED_TASK_TIME: 1h", "PASSWORD: "+secret, 1))
	s.await("mixed", settled)
	s.await("llama", settled)
	b := s.openTab(chromium)

	b.run(t, s, walkEveryPage, followALog, downloadAnOutput, keepTyping, cancelAJob, pauseWhileHidden, loseTheServer,
		seeAnOldFailureAsPast, seeAServiceFlap, seeAStoppedRollout, restartAndRollBack, findWhyInstancesAreDown, findAServiceThatGaveUp,
		seeHowLongAJobTook, seeTheNewRunsLog, seeALogComeBack, openAFailedTaskOnItsError, seeWhatWasLeftBehind, seeAPipeline, seeCachedTasks,
		tendASchedule, readEvents, signInFromASharedLink, findTheGatewayOff, openOddAddresses)
	b.run(t, smallCluster(t), seeAHalfEmptyClusterAfterARestart, tellNeverFromNotNow, findAnAgent, seeADrainedAgent, seeDeadAgentsAfterAClusterRestart)
	b.run(t, simulated(t), seeAStoppedJobAsNotDone, tellLongItemsApart, retryOnlyWhatCanRun, seeWhatACancelTakesAlong, searchJobs, pageBack)
	b.run(t, simulated(t), seeALongPipeline, workInATeam)
	b.run(t, withGateway(t), seeAnswersByClass, seeRefusedRequestsInTheRate, findTheGatewaysAddress, keepTheNameClearOnAPhone)
}

func walkEveryPage(b *tab) {
	b.do(chromedp.EmulateViewport(360, 700))
	for path, text := range map[string]string{
		"/":                    "Tasks by state",
		"/jobs":                "sleeper",
		"/jobs/mixed":          hostileShown,
		"/jobs/mixed/tasks/0":  hostileShown,
		"/jobs/mixed/tasks/1":  "failed",
		"/jobs/llama":          "2 of 2 healthy",
		"/jobs/llama/tasks/0":  "instance 0",
		"/events":              "submitted",
		"/services":            "Routes",
		"/models":              "meta/llama",
		"/models/meta%2Fllama": "Time to first byte",
		"/agents":              "sleeper",
		"/agents/127.0.0.1":    "Latest offers",
	} {
		b.open(path)
		b.awaitText("main", text)
		if strings.Contains(evaluate[string](b, "document.documentElement.outerHTML"), secret) {
			b.Errorf("%s shows a value of env", path)
		}
		if n := evaluate[int](b, "document.scripts.length"); n != 1 {
			b.Errorf("%s has %d scripts, want only live.js", path, n)
		}
		if evaluate[bool](b, "document.documentElement.scrollWidth > innerWidth") {
			b.Errorf("%s is wider than a phone", path)
		}
	}
	b.expectQuietConsole()
}

func followALog(b *tab) {
	gate := filepath.Join(b.TempDir(), "gate")
	b.submit(fmt.Sprintf(`
name: talker
each: [%s]
command: printf '%%s\n' "$TASK_ITEM"; until [ -e "$GATE" ]; do sleep 0.05; done; echo the last line
env: {GATE: %q}`, hostile, gate))
	b.open("/jobs/talker/tasks/0")
	b.awaitText(".log pre", hostileShown)
	check(b, os.WriteFile(gate, nil, 0o600))
	b.awaitText("#task-state", "succeeded")
	b.awaitText(".log", "End of the log.")
	if log := evaluate[string](b, `document.querySelector(".log pre").innerText`); !strings.Contains(log, hostileShown+"\nthe last line\n") {
		b.Errorf("the log is %q", log)
	}
	b.expectQuietConsole()
}

func downloadAnOutput(b *tab) {
	dir := b.TempDir()
	_, err := chromedp.Call(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: dir})
	check(b, err)
	b.open("/jobs/mixed/tasks/0")
	b.press("#outputs a")
	testenv.Eventually(b, "the download", func() bool {
		content, _ := os.ReadFile(filepath.Join(dir, "page #1_.html")) // Chromium replaces the question mark
		return string(content) == "<script>console.error(1)</script>\n"
	})
	b.expectQuietConsole()
}

func keepTyping(b *tab) {
	b.do(chromedp.EmulateViewport(1280, 250))
	b.open("/jobs")
	// KeyEvent would type the slash even though the page has taken it as a shortcut.
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown, Key: "/", Text: "/"})
	check(b, err)
	b.do(chromedp.KeyEvent("sle"), chromedp.Evaluate[chromedp.Void]("scrollTo(0, 20)"))
	b.submit("{name: newcomer, command: 'true'}")
	b.hurry()
	b.awaitText("tbody tr", "newcomer")
	if got := evaluate[string](b, "[document.activeElement.value, scrollY].join()"); got != "sle,20" {
		b.Fatalf("after a refresh, the typed text and the scroll are %s", got)
	}
	b.do(chromedp.KeyEvent("ep\r"))
	b.awaitTrue(`[...document.querySelectorAll("tbody a")].map(a => a.text).join() == "sleeper"`)
	b.expectQuietConsole()
}

func cancelAJob(b *tab) {
	b.open("/jobs/sleeper")
	b.press("#cancel")
	b.do(chromedp.Evaluate[chromedp.Void](`document.querySelector(":popover-open h2").textContent = "out of date"`))
	b.hurry()
	b.awaitText("#confirm-cancel h2", "Cancel sleeper?")
	if got := evaluate[string](b, `document.querySelector(":popover-open :focus")?.textContent ?? ""`); got != "Keep it" {
		b.Fatalf("after a refresh, the focus in the confirmation is on %q", got)
	}
	b.do(chromedp.KeyEvent("\t\r"))
	b.await("sleeper", func(j status.Job) bool { return j.State == status.Cancelled })
	b.awaitText("#stopped", "Stopped early")
	b.hurry()
	b.awaitText("#job-state", "cancelled")
	b.expectQuietConsole()
}

// pauseWhileHidden counts timers and requests, since waiting cannot show that nothing happens.
func pauseWhileHidden(b *tab) {
	b.open("/agents")
	const setHidden = `Object.defineProperty(document, "hidden", {value: %t, configurable: true}); document.dispatchEvent(new Event("visibilitychange")); `
	b.do(chromedp.Evaluate[chromedp.Void](`window.calls = []; for (const name of ["fetch", "setTimeout"]) {
		const real = window[name]; window[name] = (...args) => { calls.push(name); return real(...args) } } ` + fmt.Sprintf(setHidden, true)))
	if calls := evaluate[[]string](b, "calls"); len(calls) > 0 {
		b.Errorf("a hidden tab called %v", calls)
	}
	b.do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf(setHidden, false)))
	b.awaitTrue(`calls.includes("fetch")`)
}

func loseTheServer(b *tab) {
	b.open("/jobs/llama")
	b.press("#cancel")
	b.awaitTrue(`document.querySelector(":popover-open") != null`)
	b.away.Store(true)
	b.hurry()
	b.awaitText("#stale:not([hidden])", "The server does not answer.")
	b.awaitText("main", "llama")
	b.expect("#actions button:enabled, :popover-open", "^$")
	b.away.Store(false)
	b.hurry()
	b.awaitTrue(`document.getElementById("stale").hidden`)
	b.expect("#cancel:enabled", "Cancel")
}
