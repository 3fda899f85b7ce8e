package web_test

import (
	"fmt"
	"path/filepath"

	"github.com/chromedp/chromedp"

	"example.com/mesos-scheduler/status"
)

func seeAPipeline(b *tab) {
	jobs := fmt.Sprintf(`
{name: report, command: "true", after: [fetch, clean]}
---
{name: fetch, count: 2, command: 'echo why > log; test $TASK_INDEX = 0 || ! mkdir "$ONCE"', env: {ONCE: %q}, keep_failed: [log]}
---
{name: clean, each_task: fetch, command: "true"}
---
{name: siren, command: "true", after: [{job: report, when: failed}]}`, filepath.Join(b.TempDir(), "once"))
	b.submit(jobs)
	b.await("siren", settled)
	b.open("/jobs/clean")
	b.expect(".rightward .node", `^fetch failed 2/2 1 failed \| clean cancelled 1/2 \| report cancelled 0/1 \| siren succeeded 1/1$`)
	b.expect(".rightward [aria-current] b", "^clean$")
	b.expect("#task-1", "task 1 of fetch did not succeed")
	if edges := evaluate[string](b, `[...document.querySelectorAll(".rightward .edge")].map(e => e.textContent.trim()).join()`); edges !=
		"clean runs after fetch,report runs after fetch,report runs after clean,siren runs after report has failed" {
		b.Errorf("the edges are %s", edges)
	}

	b.do(chromedp.EmulateViewport(360, 700))
	if evaluate[bool](b, `document.querySelector(".downward").getBoundingClientRect().right > innerWidth || document.querySelector(".rightward").checkVisibility()`) {
		b.Error("the graph does not suit a phone")
	}

	b.open("/jobs/fetch/tasks/1")
	b.expect("#outputs tbody", "^failed/log 4 B$")
	b.press("#retry")
	b.press("#confirm-retry .primary")
	b.await("report", func(j status.Job) bool { return j.State == status.Succeeded })
	b.comeToExpect("#task-state", "^succeeded$")

	// A second run of the same jobs is another pipeline.
	b.submit(jobs)
	b.await("siren", settled)
	b.open("/jobs/siren")
	b.expect(".downward .node", `^fetch succeeded 2/2 \| clean succeeded 2/2 \| report succeeded 1/1 \| siren skipped$`)
	b.expectQuietConsole()
}

func seeCachedTasks(b *tab) {
	for _, items := range []string{"a", "a, b"} {
		b.submit("{name: sums, each: [" + items + "], command: 'echo $TASK_ITEM', cache: true}")
		b.await("sums", settled)
	}
	b.open("/jobs/sums")
	b.expect("#tasks .state", `^cached \| succeeded$`)
	b.expect("#summary .legend", "succeeded 2 of those, cached 1")
	b.expect("#not-cached tbody", "^1 new task 1$")
	b.expect("#run-time", "of the 1 task that ran and succeeded$")
	b.expect("#pipeline", "^$")
	b.follow("#task-0 a")
	b.expect("#cached", "^from the cache$")
}

func seeALongPipeline(b *tab) {
	jobs := `{name: step0, each: [], command: "true"}`
	for i := 1; i < 70; i++ {
		jobs += fmt.Sprintf("\n---\n{name: step%d, each_task: step%d, command: x}", i, i-1)
	}
	b.submit(jobs)
	b.await("step69", settled)
	b.open("/jobs/step0")
	if nodes := evaluate[int](b, `document.querySelectorAll(".rightward .node").length`); nodes != 70 {
		b.Errorf("the graph has %d jobs, not 70", nodes)
	}
}
