package job

import (
	"encoding/json"
	"testing"
)

func TestAContainerIsReadAndComesBackFromJSON(t *testing.T) {
	got := mustLoad(t, `
image: nginx:1.27
args: [-g, "daemon off;", ""]
network: Bridge
pull: ALWAYS
user: www-data
docker: {parameters: [--shm-size=1g], privileged: yes}
ports: [admin, {name: http, container: 80, protocol: TCP}, {name: dns, host: 31053, container: 53, protocol: "udp, tcp"}]
env_alias: {PORT0: PORT_HTTP, HOST: TASK_HOST}
`).Jobs[0]
	equal(t, got, Spec{
		Name: "work", Resources: Resources{CPUs: 1, MemMiB: 128}, OnLost: OnLostRetry,
		Image: "nginx:1.27", Args: []string{"-g", "daemon off;", ""}, Network: NetworkBridge, Pull: PullAlways, User: "www-data",
		Containerizer: ContainerizerDocker, Docker: &Docker{Parameters: []string{"shm-size=1g"}, Privileged: true},
		Ports:        []string{"admin", "http", "dns"},
		PortSettings: map[string]Port{"http": {Container: 80}, "dns": {Host: 31053, Container: 53, Protocol: ProtocolBoth}},
		EnvAlias:     map[string]string{"PORT0": "PORT_HTTP", "HOST": "TASK_HOST"},
	})
	text, _ := json.Marshal(got)
	var back Spec
	equal(t, json.Unmarshal(text, &back), nil)
	equal(t, back, got)
}

func TestAContainersDefaultsWrittenOutAreTheSameJob(t *testing.T) {
	plain := mustLoad(t, "image: x\nports: [http]").Jobs[0]
	full := mustLoad(t, "image: x\nports: [{name: http, host: 0, protocol: tcp}]\nnetwork: host\npull: missing\nargs: []\ndocker: {privileged: false}\nenv_alias: {}").Jobs[0]
	equal(t, full, plain)
}

func TestContainerMistakesAreNamed(t *testing.T) {
	for content, want := range map[string]string{
		"command: x\nnetwork: bridge":                                      ":2: network needs an image",
		"command: x\nargs: [a]":                                            ":2: args are for the entry point",
		"command: x\nimage: y\nargs: [a]":                                  ":3: args go to the image's entry point",
		"image: y\nnetwork: overlay":                                       `:2: network must be host or bridge, not "overlay"`,
		"image: y\nuser: 1000":                                             ":2: user must be the name",
		"image: y\nprivileged: true":                                       "it belongs under docker",
		"image: y\ncontainerizer: mesos\ndocker: {privileged: true}":       ":3: docker cannot go with containerizer: mesos",
		"image: y\ndocker: {parameters: [init]}":                           "such as shm-size=1g",
		"image: y\ndocker: {parameters: [name=x]}":                         "the Docker parameter name cannot be set",
		"image: y\nports: [{container: 80}]":                               ":2: a port needs a name",
		"image: y\nports:\n- a\n- {name: b, container: 80}":                ":4: port b has a container port",
		"image: y\nports: [{name: a, host: 70000}]":                        "from 1 to 65535",
		"image: y\nports: [{name: a, protocol: sctp}]":                     "must be tcp, udp or",
		"image: y\nports: [{name: a, host: 9}, {name: b, host: 9}]":        "both have host port 9",
		"image: y\nports: [{name: a, protocol: udp}]\nservice: {health: }": "has protocol udp",
		"image: y\nports: [http]\nenv_alias: {PORT: PORT_HTPP}":            `:3: env_alias.PORT is "PORT_HTPP"`,
		"image: y\nenv_alias: {TASK_MEM: TASK_CPUS}":                       "env_alias cannot set TASK_MEM",
	} {
		_, err := loadText(t, content)
		wantError(t, err, want)
	}
}
