// Package testcluster gives end-to-end tests a master: the one named by
// SCHEDULER_TEST_MASTER, or else a local cluster.
package testcluster

import (
	"os"
	"testing"
	"time"

	"example.com/mesos-scheduler/internal/localcluster"
)

// Outside returns the host:port of the master to test against, or "" for the local cluster.
func Outside() string { return os.Getenv("SCHEDULER_TEST_MASTER") }

// Plain is the local cluster that stands in for any master.
func Plain() localcluster.Config {
	return localcluster.Config{Agents: 2, CPUs: 4, MemMiB: 4096, DiskMiB: 4096, AllocationInterval: 100 * time.Millisecond}
}

// Start returns the address of a master, for a test that works on any. The test must tear its framework down.
func Start(t testing.TB) string {
	t.Helper()
	if address := Outside(); address != "" {
		return address
	}
	return Local(t, Plain()).Addr()
}

// Local starts a local cluster, for a test that needs faults or agents of a
// certain shape. It skips the test when another master is to be tested.
func Local(t testing.TB, config localcluster.Config) *localcluster.Cluster {
	t.Helper()
	if Outside() != "" {
		t.Skip("needs the local cluster, for its faults or the shape of its agents")
	}
	cluster, err := localcluster.Start(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := cluster.Close(); err != nil {
			t.Error(err)
		}
	})
	return cluster
}
