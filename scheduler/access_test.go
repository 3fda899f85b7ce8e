package scheduler_test

import (
	"crypto/tls"
	"os"
	"path/filepath"
	"testing"

	"example.com/mesos-scheduler/internal/testcluster"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
)

func TestOutputsComeHomeThroughAProxy(t *testing.T) {
	token := func() string { return "sesame" }
	proxy := testcluster.StartProxy(testcluster.Start(t), token)
	t.Cleanup(proxy.Close)
	r := open(t, scheduler.Config{
		ResultsDir: t.TempDir(), Master: proxy.MasterURL(), MasterToken: token, AgentURL: proxy.AgentURL(),
		MasterAccess: scheduler.Access{TLS: &tls.Config{
			RootCAs: proxy.Own.Authority, Certificates: []tls.Certificate{proxy.Client.Certificate}, CipherSuites: scheduler.LegacyCipherSuites(),
		}},
	})
	spec := shellJob("far", 1, "echo home > out")
	spec.Outputs = []string{"out"}
	_, err := r.Submit(r.ctx, job.Set{Jobs: []job.Spec{spec}})
	r.check(err)
	_, err = r.Wait(r.ctx, "far")
	r.check(err)
	if got, err := os.ReadFile(filepath.Join(r.config.ResultsDir, "far", "0", "out")); string(got) != "home\n" {
		t.Errorf("got %q, %v", got, err)
	}
}
