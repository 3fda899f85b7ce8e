package disk

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func syncFileSystem(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(os.NewSyscallError("syncfs", unix.Syncfs(int(file.Fd()))), file.Close())
}

// SyncAll makes all that was written to the file system of a path durable.
func SyncAll(path string) error { return syncFileSystem(path) }
