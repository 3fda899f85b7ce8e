//go:build !linux

package peertest

import (
	"os/exec"
	"testing"
)

func runInOwnNetwork() (status int, ran bool) { return 0, false }

func newNetwork(t *testing.T, _ int) *network {
	t.Log("skipping the cuts: network namespaces need Linux")
	return nil
}

func endWithTest(*exec.Cmd) {}
