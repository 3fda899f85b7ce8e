package web_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"example.com/mesos-scheduler/internal/localcluster"
)

func smallCluster(t *testing.T) *site {
	return newSite(t, localcluster.Config{Simulate: true, Agents: 12, CPUs: 2, MemMiB: 4 << 10, Attributes: []string{"rack:a", "rack:b"}})
}

const endless = "command: x, env: {SIMULATED_TASK_TIME: 1h}"

func seeAHalfEmptyClusterAfterARestart(b *tab) {
	b.submit("{name: half, count: 12, constraints: [unique hostname], " + endless + "}")
	defer b.cancel("half")
	b.await("half", running(12))
	b.open("/jobs/half")
	b.comeToExpect("#tasks tbody .note", `^( \| ){11}$`) // none is staging
	check(b, b.server.Close())
	b.startServer()
	b.open("/?token=" + token)
	b.comeToExpect("#agent-count, #cpus", `^Agents 12 24 CPU · 48 GiB \| CPUs in use 12$`)
	if width := evaluate[string](b, `document.querySelector("#cpus .used").getAttribute("width")`); width != "50.00%" {
		b.Errorf("the meter is at %s", width)
	}
}

func tellNeverFromNotNow(b *tab) {
	b.submit("{name: busy, count: 12, resources: {cpus: 1.9, mem: 4000}, " + endless + "}")
	b.await("busy", running(12))
	b.submit(`
{name: giant, command: x, resources: {cpus: 4, mem: 1GiB}}
---
{name: modest, command: x}
---
{name: picky, command: x, constraints: [rack == z]}`)
	defer b.cancel("busy", "giant", "modest", "picky")
	for name, reason := range map[string]string{
		"giant":  "can never fit.*: needs 4 CPUs; the largest agent has 2 CPUs ·",
		"modest": "waiting for running tasks to end: needs 1 CPU",
		"picky":  `can never fit.*"rack == z" rules out 12 agents, with rack a or b`,
	} {
		b.open("/jobs/" + name)
		b.comeToExpect("#waiting", "^Why tasks wait: "+reason)
	}
}

func findAnAgent(b *tab) {
	const there = "resources: {cpus: 0.1}, constraints: [hostname == agent10.localhost], " + endless
	names, jobs := []string{"web"}, []string{"{name: web, service: {instances: 1}, " + there + "}"}
	for i := range 6 {
		names, jobs = append(names, fmt.Sprint("guest-", i)), append(jobs, fmt.Sprintf("{name: guest-%d, %s}", i, there))
	}
	b.submit(strings.Join(jobs, "\n---\n"))
	defer b.cancel(names...)
	for _, name := range names {
		b.await(name, running(1))
	}

	b.open("/agents")
	b.expect("tbody th a", `agent9.localhost \| agent10.localhost \| agent11.localhost$`)
	b.follow(`#orders a[href*="tasks"]`)
	b.expect("tbody th a", `^agent10.localhost \| agent0`)
	b.do(chromedp.Focus("#search"), chromedp.KeyEvent("RACK=b\r"))
	b.awaitText(".tabs", "all 6")
	b.open("/agents?search=guest-3")
	b.expect("tbody th a", "^agent10.localhost$")

	for path, links := range map[string][]string{"/agents?order=tasks": {"tbody"}, "/services": {"#service-web"},
		"/jobs/guest-0": {"#tasks", "#timeline"}, "/jobs/guest-0/tasks/0": {"#attempts"}} {
		for _, within := range links {
			b.open(path)
			b.follow(within + ` a[href^="/agents/"]`)
			b.expect("h1, #agent-state", `agent10.localhost \| active$`)
		}
	}
	b.expect("#tasks tbody th", "^"+strings.Join(names, ` \| `)+"$")
	b.expect("#offers", "2 CPU · 4 GiB memory.* launched 7 tasks")
}

func seeADrainedAgent(b *tab) {
	b.submit("{name: tenant, constraints: [hostname == agent3.localhost], " + endless + "}")
	defer b.cancel("tenant")
	b.open("/agents/agent3.localhost")
	b.comeToExpect("#tasks", "tenant 0 running")
	b.inject(localcluster.DrainAgent, "3")
	b.comeToExpect("#agent-state", "^drained$")
	b.inject(localcluster.RestoreAgent, "3")
	b.comeToExpect("#agent-state", "^active$")
}

func seeDeadAgentsAfterAClusterRestart(b *tab) {
	b.submit("{name: earlier, constraints: [hostname == agent0.localhost], " + endless + "}\n---\n{name: asking, command: x, resources: {cpus: 999}}")
	b.open("/jobs/earlier/tasks/0")
	b.comeToExpect("#attempts", "running")
	check(b, b.cluster.Close())
	b.clusterConfig.Agents--
	b.startCluster()
	b.open("/")
	b.comeToExpect("#agent-count", "^Agents 11 \\+12 away 22 CPU")
	b.expect("#cpus", `^CPUs in use 0 \+1 away$`)
	b.open("/agents")
	b.expect("[aria-label='Filter by state'] a", `^all 23 \| active 11 \| drained 0 \| silent 1 \| lost 11$`)
	b.expect("tbody tr:nth-child(n+12) th .state", `^(lost \| ){11}silent$`)
	b.open("/jobs/earlier/tasks/0")
	b.follow(`#attempts a[href^="/agents/"]`)
	b.expect("#agent-state", "^lost$")
	b.open("/agents/agent0.localhost")
	b.expect("#agent-state, #namesakes .state", `^active \| lost$`)
}
