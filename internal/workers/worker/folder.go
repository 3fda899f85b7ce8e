package worker

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"example.com/mesos-scheduler/internal/workers/channel"
)

// taskFolder is where a task runs, with its logs open.
//
// Making and removing a folder and two files can cost as much as a short task.
// So one that its task has left as it found it is emptied, and renamed for the next.
type taskFolder struct {
	dir            string
	stdout, stderr *os.File
	// made is what the folder and the logs looked like when they were new.
	made [3]identity
}

// identity is what a task could change of a file, besides its content.
type identity struct {
	inode, links uint64
	mode         uint32
	user, group  uint32
}

func (s *sandboxRunner) takeFolder(id channel.TaskID) (*taskFolder, error) {
	dir, spare := s.folderOf(id), s.spare
	if s.spare = nil; spare != nil {
		if syscall.Rename(spare.dir, dir) == nil {
			spare.dir = dir
			return spare, nil
		}
		spare.remove()
	}
	return makeFolder(dir)
}

func makeFolder(dir string) (f *taskFolder, err error) {
	if err := os.Mkdir(dir, 0o750); err != nil {
		return nil, err
	}
	const flags = os.O_WRONLY | os.O_CREATE | os.O_APPEND
	f = &taskFolder{dir: dir}
	if f.stdout, err = os.OpenFile(filepath.Join(dir, channel.Stdout), flags, 0o644); err == nil {
		f.stderr, err = os.OpenFile(filepath.Join(dir, channel.Stderr), flags, 0o644)
	}
	if err == nil {
		f.made, _, err = f.look()
	}
	if err != nil {
		f.remove()
		return nil, err
	}
	return f, nil
}

// look also reports whether the logs have any content.
func (f *taskFolder) look() (found [3]identity, logged bool, err error) {
	for i, name := range []string{".", channel.Stdout, channel.Stderr} {
		var stat syscall.Stat_t
		if err := syscall.Lstat(filepath.Join(f.dir, name), &stat); err != nil {
			return found, false, err
		}
		found[i] = identity{uint64(stat.Ino), uint64(stat.Nlink), uint32(stat.Mode), stat.Uid, stat.Gid} //nolint:unconvert // The types differ between systems.
		logged = logged || (i > 0 && stat.Size > 0)
	}
	found[0].links = 0 // those of a folder count what is in it
	return found, logged, nil
}

func (s *sandboxRunner) giveUpFolder(f *taskFolder) {
	s.renewing.Lock()
	defer s.renewing.Unlock()
	if f.renew(filepath.Join(s.dir, "spare")) != nil {
		f.remove()
		return
	}
	s.spare = f
}

// renew moves the folder to dir, and empties it.
func (f *taskFolder) renew(dir string) error {
	found, logged, err := f.look()
	if err != nil || found != f.made {
		return errors.New("the task has changed its folder or its logs")
	}
	if err := syscall.Rename(f.dir, dir); err != nil {
		return err
	}
	f.dir = dir
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if name := entry.Name(); name != channel.Stdout && name != channel.Stderr {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, name)))
		}
	}
	if logged {
		err = errors.Join(err, f.stdout.Truncate(0), f.stderr.Truncate(0))
	}
	return err
}

func (f *taskFolder) close() { _, _ = f.stdout.Close(), f.stderr.Close() }

func (f *taskFolder) remove() {
	f.close()
	removeAll(f.dir)
}

// removeAll also removes folders that a task has made read-only. What stays goes with the sandbox.
func removeAll(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}
