package worker

import (
	"syscall"

	"golang.org/x/sys/unix"
)

const maxrssUnit = 1 << 10

// adoptOrphans makes every process of a task our child once its parent has ended.
// One system call then tells whether a task has left anything running.
func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// ownGroup also kills a command whose worker dies before the guard has heard of it.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
