package web_test

import (
	"github.com/chromedp/chromedp"

	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

func workInATeam(b *tab) {
	defer b.signIn()
	b.submit(`{name: theirs, command: sleep 600, env: {SIMULATED_TASK_TIME: 1h}, resources: {cpus: 1}}`)
	b.open("/jobs/theirs")
	b.expect("#sign-out, #owner, nav a[href='/users']", "^$")

	users := b.server.Scheduler.Users()
	annsToken, err := users.Add(b.Context(), "ann", scheduler.UserSettings{Quota: status.Quota{CPUs: new(4.0)}})
	check(b, err)
	b.open("/users?token=" + annsToken)
	b.expect("#sign-out", "^ann Sign out$")
	b.expect("#user-ann", `^ann you 0 unfinished jobs 0% 0 of 4 `)
	b.comeToExpect("#user-admin td[data-label=CPUs]", `^[1-9]`)
	b.do(chromedp.EmulateViewport(360, 700))
	if evaluate[bool](b, "document.documentElement.scrollWidth > innerWidth") {
		b.Error("the page of users is wider than a phone")
	}
	b.open("/jobs/admin%2Ftheirs")
	b.expect("#owner, #cancel, pre.command", "^admin$")
	b.open("/jobs/admin%2Ftheirs/tasks/0")
	b.expect("#redacted, #logs", "^This belongs to admin[^|]*$")
	b.expectQuietConsole()

	b.press("#sign-out button")
	b.awaitTrue(`document.querySelector("#sign-in") != null`)
	b.open("/users?token=" + annsToken)
	check(b, users.Remove(b.Context(), "ann"))
	b.open("/users")
	b.expect("h1", "^Sign in")
}
