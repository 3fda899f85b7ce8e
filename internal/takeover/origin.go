package takeover

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// originFile is empty. What counts is what the file system says of it.
const originFile = "origin"

// Origin returns a text that a state directory keeps through restarts, and that no copy of it has.
// No program can give a file the inode and the time of change of another. A snapshot
// of a whole file system does, but has another path or is on another machine.
func Origin(stateDir string) (string, error) {
	dir, err := filepath.Abs(stateDir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return "", err
	}
	file, err := os.OpenFile(filepath.Join(dir, originFile), os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var stat unix.Stat_t
	if err := unix.Fstat(int(file.Fd()), &stat); err != nil {
		return "", err
	}
	machine, _ := os.ReadFile("/etc/machine-id") // not every system has one
	sum := sha256.Sum256(fmt.Appendf(machine, "%s %d %d", dir, stat.Ino, stat.Ctim.Nano()))
	return fmt.Sprintf("%x", sum[:12]), nil
}
