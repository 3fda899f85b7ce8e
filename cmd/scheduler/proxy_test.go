package main

import (
	"os"

	"github.com/rogpeppe/go-internal/testscript"

	"example.com/mesos-scheduler/internal/testcluster"
)

// startProxy puts a testcluster.Proxy that takes the token args[0] in front of
// SCHEDULER_MASTER. It sets AGENT_URL, and writes ca.pem, client.pem and client.key.
func startProxy(ts *testscript.TestScript, _ bool, args []string) {
	proxy := testcluster.StartProxy(ts.Getenv("SCHEDULER_MASTER"), func() string { return args[0] })
	ts.Defer(func() {
		proxy.CloseClientConnections()
		proxy.Close()
	})
	ts.Setenv("SCHEDULER_MASTER", proxy.MasterURL())
	ts.Setenv("AGENT_URL", proxy.AgentURL())
	for name, content := range map[string][]byte{"ca.pem": proxy.Own.PEM, "client.pem": proxy.Client.PEM, "client.key": proxy.Client.KeyPEM} {
		ts.Check(os.WriteFile(ts.MkAbs(name), content, 0o600))
	}
}
