package localcluster

import (
	"fmt"
	"net"
	"os"
	"runtime"
	"strconv"
	"syscall"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/internal/localcluster/resource"
)

// Machine returns what an agent has by default: this machine's CPUs and memory,
// and the free space of its temporary folder.
func Machine() (cpus, memMiB, diskMiB float64, err error) {
	memory, err := totalMemory()
	if err != nil {
		return 0, 0, 0, fmt.Errorf("measuring this machine's memory: %w", err)
	}
	var disk syscall.Statfs_t
	if err := syscall.Statfs(os.TempDir(), &disk); err != nil {
		return 0, 0, 0, fmt.Errorf("measuring the free space of %s (TMPDIR names another folder): %w", os.TempDir(), err)
	}
	return float64(runtime.NumCPU()), float64(memory >> 20), float64(disk.Bavail * uint64(disk.Bsize) >> 20), nil
}

// Agents get their ports in blocks, from below the kernel's ephemeral range.
const (
	portsPerBlock = 200
	highestBlock  = 31800
	lowestBlock   = 12000
)

// mesosPorts is what an agent has when it claims no block.
func mesosPorts() resource.Item { return resource.Ports(mesos.Value_Range{Begin: 31000, End: 32000}) }

// claimPorts returns the free ports of a block that no other agent on this
// machine has. The claim is a listener on the block's first port, so it ends
// with the process.
func (c *Cluster) claimPorts() resource.Item {
	listen := func(port uint64) (net.Listener, error) {
		return net.Listen("tcp", "127.0.0.1:"+strconv.FormatUint(port, 10))
	}
	for block := uint64(highestBlock); block >= lowestBlock; block -= portsPerBlock {
		claim, err := listen(block)
		if err != nil {
			continue
		}
		c.cleanups = append(c.cleanups, claim.Close)
		var free []mesos.Value_Range
		for port := block + 1; port < block+portsPerBlock; port++ {
			if probe, err := listen(port); err == nil && probe.Close() == nil {
				free = append(free, mesos.Value_Range{Begin: port, End: port})
			}
		}
		return resource.Ports(free...)
	}
	c.log.Warn("no block of ports is free, so this agent's ports may be another's too", "ports", "31000-32000")
	return mesosPorts()
}
