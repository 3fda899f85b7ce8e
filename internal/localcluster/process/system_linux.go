package process

import (
	"bytes"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// tagOf returns 0 for a process that is gone, or is another user's.
func tagOf(pid int) tag {
	var limit unix.Rlimit
	if unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) != nil || limit.Cur == unix.RLIM_INFINITY {
		return 0
	}
	return tag(limit.Cur)
}

// tagged returns the ids of all processes that have a tag.
func tagged() (map[tag][]int, error) {
	proc, err := os.Open("/proc")
	if err != nil {
		return nil, err
	}
	defer proc.Close()
	names, err := proc.Readdirnames(0)
	processes := map[tag][]int{}
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			if t := tagOf(pid); t != 0 {
				processes[t] = append(processes[t], pid)
			}
		}
	}
	return processes, err
}

// isLive is false for a process that has ended and has not been waited for.
func isLive(pid int) bool { return !bytes.Contains(readProc(pid, "status"), []byte("\nState:\tZ")) }

// readProc returns nothing for a process that is gone.
func readProc(pid int, name string) []byte {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return text
}

// OverMemory returns the resident bytes of those groups that use more than their limit.
func OverMemory(limits map[*Group]int64) (map[*Group]int64, error) {
	processes, err := tagged()
	over := map[*Group]int64{}
	for g, limit := range limits {
		// The second figure counts a page that processes share only once, but is slow to get.
		if sumKiB(processes[g.tag], "status", "\nVmRSS:")<<10 > limit {
			if used := sumKiB(processes[g.tag], "smaps_rollup", "\nPss:") << 10; used > limit {
				over[g] = used
			}
		}
	}
	return over, err
}

func sumKiB(pids []int, file, field string) (sum int64) {
	for _, pid := range pids {
		_, rest, _ := bytes.Cut(readProc(pid, file), []byte(field))
		var size int64
		_, _ = fmt.Sscan(string(rest), &size) // A process that has ended has no such field.
		sum += size
	}
	return sum
}
