package web_test

import (
	"fmt"

	"example.com/mesos-scheduler/status"
)

func restartAndRollBack(b *tab) {
	const service = `{name: versioned, command: sleep %d, labels: {team: search & find}, env: {PASSWORD: %s}, resources: {cpus: 0.1},
  service: {drain: 0, health: {command: "true", interval: 50ms}}}`
	onlyInstance := func(index, version int) func(status.Job) bool {
		return func(j status.Job) bool {
			instances := j.Service.Instances
			return j.Settled() && len(instances) == 1 && instances[0].Index == index && instances[0].Version == version
		}
	}
	defer b.cancel("versioned")
	for version := 1; version <= 2; version++ {
		b.submit(fmt.Sprintf(service, 600+version, fmt.Sprint(secret, version)))
		b.await("versioned", onlyInstance(version-1, version))
	}
	b.open("/jobs/versioned")
	b.expect("#version-2 .text", "^command: sleep 601 -> sleep 602 env.PASSWORD: changed$")
	b.press("#rollback")
	b.press("#confirm-rollback-1 .primary")
	b.await("versioned", onlyInstance(2, 1))
	b.comeToExpect("#history .state", `^rolled-back \| good$`)
	b.expect("#rollback", "^$")

	b.press("#restart")
	b.press("#confirm-restart .primary")
	b.await("versioned", onlyInstance(3, 1))
	b.awaitText("#version-1", "Restarted")

	b.follow("#labels a")
	b.expect("tbody th a", "^versioned$")
	b.open("/services?search=find")
	b.expect("main section[id^=service-] h2", "^versioned$")
	b.expectQuietConsole()
}
