//go:build !linux

package disk

import (
	"errors"
	"syscall"
)

func syncFileSystem(string) error { return errors.ErrUnsupported }

// SyncAll makes all that was written to any file system durable.
func SyncAll(string) error { return syscall.Sync() }
