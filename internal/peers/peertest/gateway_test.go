package peertest

import (
	"fmt"
	"os"
	"testing"

	"example.com/mesos-scheduler/internal/testcluster"
	"example.com/mesos-scheduler/internal/testenv"
)

const sleeper = `
name: model
command: exec %s ` + modelCommand + `
resources: {cpus: 0.1, mem: 64MiB}
ports: [http]
secrets: {MODEL_KEY: key}
service:
  instances: 0
  health: {path: /, interval: 200ms, timeout: 30s}
  models: {names: [chat], key_secret: key}
  autoscale: {min: 0, max: 2}
`

func TestAStandbysGatewayWakesAModelAndKnowsItsKey(t *testing.T) {
	t.Parallel()
	g := newGroup(t, 3, nil, testcluster.Plain())
	standby := g.others(g.start())[0]
	check(t, g.client().SetSecret(t.Context(), "key", "hunter2"))
	g.submit(fmt.Sprintf(sleeper, must(os.Executable())(t)))
	testenv.Eventually(t, "the standby to know the model", func() bool {
		_, models := get("http://" + standby.gateway + "/v1/models")
		return models != `{"object":"list","data":[]}`+"\n"
	})
	check(t, infer(standby))
	g.tearDown()
}
