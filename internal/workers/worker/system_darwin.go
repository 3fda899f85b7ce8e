package worker

import "syscall"

const maxrssUnit = 1

// adoptOrphans cannot be done on macOS, so a process that leaves its task's group goes unnoticed.
func adoptOrphans() error { return nil }

func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
