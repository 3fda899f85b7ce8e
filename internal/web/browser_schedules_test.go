package web_test

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/chromedp/chromedp"
)

func tendASchedule(b *tab) {
	b.open("/schedules")
	b.expect("#no-schedules h3", "No schedules")
	release := filepath.Join(b.TempDir(), "release")
	b.submit(fmt.Sprintf(`
{name: yearly, schedule: {cron: "@yearly", zone: Asia/Tokyo}, command: 'until [ -e "$GO" ]; do sleep 0.05; done', env: {GO: %q}, resources: {cpus: 0.1}}
---
{name: yearly-report, after: yearly, command: exit 4, resources: {cpus: 0.1}}`, release))
	b.open("/schedules")
	b.expect("#schedule-yearly", `2 jobs @yearly Asia/Tokyo in .*-01-01 00:00:00 \+09:00 none yet`)
	b.follow("#schedule-yearly a")

	b.press("#pause button")
	b.awaitText("#paused", "paused")
	b.expect("#paused, #next", `^paused \| not until it is resumed$`)
	b.press("#trigger")
	b.press("#confirm-trigger .primary")
	b.awaitText("#firings tbody tr", "running")
	b.press("#trigger")
	b.press("#confirm-trigger .primary")
	b.awaitText("main", "has not ended, and overlap is skip")
	b.readConsole() // it has the 409

	check(b, os.WriteFile(release, nil, 0o600))
	b.open("/schedules/yearly")
	b.comeToExpect("#firings tbody tr", `triggered failed .*yearly-report \(job \d+\) failed$`)
	b.follow("#firings tbody a")
	b.expect("#heading h1", "yearly-report")
	b.follow("#fired-by a")
	b.press("#resume button")
	b.awaitText("#next", "-01-01 00:00:00")

	b.do(chromedp.EmulateViewport(360, 700))
	for _, path := range []string{"/schedules/yearly", "/schedules?last=failed&search=report"} {
		b.open(path)
		b.expect("tbody .state", "^failed$")
		if evaluate[bool](b, "document.documentElement.scrollWidth > innerWidth") {
			b.Errorf("%s is wider than a phone", path)
		}
	}
	b.expectQuietConsole()
}
