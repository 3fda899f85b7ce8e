package peertest

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"testing"

	"example.com/mesos-scheduler/internal/testcluster"
	"example.com/mesos-scheduler/internal/testenv"
)

// outerVariable has the network namespace that the tests were started in.
const outerVariable = "PEERTEST_OUTER_NETWORK"

func currentNetwork() string {
	name, _ := os.Readlink("/proc/self/ns/net")
	return name
}

// hasOwnNetwork guards every change to a network.
func hasOwnNetwork() bool {
	outer := os.Getenv(outerVariable)
	return outer != "" && outer != currentNetwork()
}

// runInOwnNetwork starts the tests again in new namespaces, where they may change the network and need no privilege.
func runInOwnNetwork() (status int, ran bool) {
	if hasOwnNetwork() {
		if output, err := exec.Command("ip", "link", "set", "lo", "up").CombinedOutput(); err != nil {
			log.Fatalf("%v: %s", err, output)
		}
		return 0, false
	}
	inside := func(program string, args ...string) *exec.Cmd {
		cmd := exec.Command(program, args...)
		cmd.Env = append(os.Environ(), outerVariable+"="+currentNetwork())
		cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}}
		return cmd
	}
	trial := "nsenter --version && ip link add name near type veth peer name far && ip rule add iif near blackhole && echo 1 > /proc/sys/net/ipv4/ip_forward"
	if testcluster.Outside() != "" || currentNetwork() == "" || inside("sh", "-c", trial).Run() != nil {
		return 0, false
	}
	tests := inside(os.Args[0], os.Args[1:]...)
	tests.Stdout, tests.Stderr = os.Stdout, os.Stderr
	if err := tests.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		log.Fatal(err)
	}
	return tests.ProcessState.ExitCode(), true
}

// endWithTest leaves no process behind if the tests are killed.
func endWithTest(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }

// newNetwork is nil where namespaces cannot be had. Only one test may have it.
func newNetwork(t *testing.T, hosts int) *network {
	if !hasOwnNetwork() {
		if os.Getenv("CI") == "true" {
			testenv.Program(t, "ip")
			testenv.Program(t, "nsenter")
		}
		t.Log("skipping the cuts: they need a local cluster, ip, nsenter, and leave to make user and network namespaces")
		return nil
	}
	n := &network{t: t}
	check(t, os.WriteFile("/proc/sys/net/ipv4/ip_forward", []byte("1"), 0))
	n.ip(nil, "address replace %s/32 dev lo", hubIP)
	for i := range hosts {
		holder := exec.Command("sleep", "infinity")
		endWithTest(holder)
		holder.SysProcAttr.Cloneflags = syscall.CLONE_NEWNET
		check(t, holder.Start())
		t.Cleanup(func() {
			n.ip(nil, "link delete host%d", i)
			_ = holder.Process.Kill()
			_ = holder.Wait()
		})
		enter := []string{"nsenter", "--target", strconv.Itoa(holder.Process.Pid), "--net"}
		n.enter = append(n.enter, enter)
		router := fmt.Sprintf("10.77.%d.1", i+1)
		n.ip(nil, "link add name host%d type veth peer name eth0 netns %d", i, holder.Process.Pid)
		n.ip(nil, "address add %s/24 dev host%d", router, i)
		n.ip(nil, "link set host%d up", i)
		n.ip(enter, "address add %s/24 dev eth0", hostIP(i))
		n.ip(enter, "link set lo up")
		n.ip(enter, "link set eth0 up")
		n.ip(enter, "route add default via %s", router)
	}
	return n
}
