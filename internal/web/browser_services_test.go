package web_test

import (
	"fmt"
	"os"
	"path/filepath"

	"example.com/mesos-scheduler/status"
)

func restarted(times int) func(status.Job) bool {
	return func(j status.Job) bool {
		return j.Service.Healthy == 1 && j.Service.Instances[0].Restarts == times
	}
}

func seeAnOldFailureAsPast(b *tab) {
	b.submit(fmt.Sprintf(`{name: mended, command: 'mkdir "$ONCE" && exit 7; sleep 600', env: {ONCE: %q}, resources: {cpus: 0.1}, service: {instances: 1}}`,
		filepath.Join(b.TempDir(), "once")))
	defer b.cancel("mended")
	b.await("mended", restarted(1))
	b.open("/jobs?search=mended")
	b.expect("tbody .note, tbody .bad, tbody .troubled", "^$")
	b.open("/jobs/mended")
	b.expect("#failures", "^Earlier failures.* exit status 7")
	b.expect("main .bad, main .notice", "^$")
}

func seeAServiceFlap(b *tab) {
	// Each attempt is healthy until the test ends it.
	crash := filepath.Join(b.TempDir(), "crash")
	b.submit(fmt.Sprintf(`{name: flappy, command: 'until rm "$CRASH" 2>/dev/null; do sleep 0.05; done; exit 9', env: {CRASH: %q},
  resources: {cpus: 0.1}, service: {instances: 1}}`, crash))
	defer b.cancel("flappy")
	for times := range 2 {
		b.await("flappy", restarted(times))
		check(b, os.WriteFile(crash, nil, 0o600))
	}
	b.await("flappy", restarted(2))
	b.open("/services")
	b.expect("#service-flappy .succeeded", "^$")
	b.expect("#service-flappy .troubled", `1 of 1 healthy \| Not steady: instance 0 keeps ending, 2 times .*exit status 9 \| flapping`)
	b.open("/")
	b.expect("#healthy", "1 service in trouble")
	b.open("/jobs?search=flappy")
	b.expect("tbody .bad", "exit status 9")
}

func seeAStoppedRollout(b *tab) {
	const service = `{name: rolled, command: '%s', resources: {cpus: 0.1}, service: {instances: 1}}`
	b.submit(fmt.Sprintf(service, "sleep 600"))
	defer b.cancel("rolled")
	b.await("rolled", settled)
	b.submit(fmt.Sprintf(service, "echo no such flag >&2; exit 2"))
	b.await("rolled", settled)
	for path, card := range map[string]string{"/jobs/rolled": "main", "/services": "#service-rolled"} {
		b.open(path)
		b.expect(card+" .versions", "^Runs version 1$")
		b.expect(card+" .rollout", "version 2 has stopped: .*exit status 2")
		b.follow(card + " .rollout a")
		b.awaitText(".log pre", "no such flag")
	}
}

func findWhyInstancesAreDown(b *tab) {
	// The fourth attempt never passes its check, so the page holds still.
	b.submit(fmt.Sprintf(`
name: looping
command: 'for n in 1 2 3; do mkdir "$DIR/$n" 2>/dev/null && { echo port taken >&2; exit 3; }; done; sleep 600'
env: {DIR: %q}
resources: {cpus: 0.1}
service: {instances: 1, health: {command: "false"}}
---
{name: unplaced, command: x, resources: {cpus: 64}, service: {instances: 1}}`, b.TempDir()))
	defer b.cancel("looping", "unplaced")
	b.await("looping", func(j status.Job) bool { return j.Service.Instances[0].Restarts == 3 })
	b.open("/services")
	b.comeToExpect("#service-unplaced .why", "Waits: .*needs 64 CPUs")
	b.expect("#service-looping .why", "Last ended .*: exit status 3")
	b.follow("#service-looping .why a")
	b.awaitText(".log pre", "port taken")
}

func findAServiceThatGaveUp(b *tab) {
	b.submit(fmt.Sprintf(`{name: hopeless, command: x, files: ["%s/discovery/services/none"], resources: {cpus: 0.1}, service: {instances: 1}}`, b.server.URL()))
	b.await("hopeless", settled)
	b.open("/services")
	b.expect("#service-hopeless", "^hopeless gave up Stopped .*cannot be launched")
	b.follow("#service-hopeless .notice a")
	b.awaitText(".log pre", "/discovery/services/none")
}
