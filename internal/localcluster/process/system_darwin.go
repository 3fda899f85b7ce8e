package process

import (
	"fmt"
	"os/exec"
	"strings"
)

// macOS has no limit on file locks, so a process that leaves its group is out of reach.

func tagOf(int) tag                  { return 0 }
func tagged() (map[tag][]int, error) { return map[tag][]int{}, nil }
func isLive(int) bool                { return false }

// OverMemory returns the resident bytes of those groups that use more than their limit.
func OverMemory(limits map[*Group]int64) (map[*Group]int64, error) {
	table, err := exec.Command("/bin/ps", "-A", "-o", "pgid=,rss=").Output()
	used := map[int]int64{}
	for line := range strings.Lines(string(table)) {
		var group int
		var kiB int64
		if _, err := fmt.Sscan(line, &group, &kiB); err == nil {
			used[group] += kiB << 10
		}
	}
	over := map[*Group]int64{}
	for g, limit := range limits {
		if used[g.id] > limit {
			over[g] = used[g.id]
		}
	}
	return over, err
}
