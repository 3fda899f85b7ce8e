package sandbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync"
)

// staging is the folder, inside the destination, of files that are still
// arriving. Its fixed name lets the next Collect clear up after a crash without
// guessing which files are ours.
const staging = ".mesos-scheduler-partial"

// destination is the folder that one Collect fills. It is made on first use,
// and every write goes through an os.Root.
type destination struct {
	dir string

	mu      sync.Mutex
	root    *os.Root
	folders map[string]bool // inside dir, with new entries to sync
	parents []string        // above dir, likewise
}

func newDestination(dir string) (*destination, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	d := &destination{dir: dir, folders: map[string]bool{".": true}}
	return d, os.RemoveAll(filepath.Join(dir, staging))
}

func (d *destination) open() error {
	if d.root != nil {
		return nil
	}
	for parent := filepath.Dir(d.dir); ; parent = filepath.Dir(parent) {
		d.parents = append(d.parents, parent)
		if _, err := os.Stat(parent); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	err := os.MkdirAll(d.dir, 0o777)
	if err != nil {
		return err
	}
	if d.root, err = os.OpenRoot(d.dir); err != nil {
		return err
	}
	return d.root.MkdirAll(staging, 0o700)
}

func (d *destination) makeFolder(name string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.open(); err != nil || d.folders[name] {
		return d.describe(err)
	}
	if err := d.root.MkdirAll(name, 0o777); err != nil {
		return d.describe(err)
	}
	for ; !d.folders[name]; name = path.Dir(name) {
		d.folders[name] = true
	}
	return nil
}

// write saves one file and returns its length. That may be more than was
// listed, since Mesos adds to stderr after a task's end, but never less.
func (d *destination) write(name string, listed fs.FileInfo, body io.Reader) (int64, error) {
	if err := d.makeFolder(path.Dir(name)); err != nil {
		return 0, err
	}
	partial := path.Join(staging, rand.Text())
	file, err := d.root.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, listed.Mode().Perm()|0o600)
	if err != nil {
		return 0, d.describe(err)
	}
	length, err := io.Copy(file, body)
	if err == nil && length < listed.Size() {
		err = fmt.Errorf("only %d of its %d bytes came", length, listed.Size())
	}
	if err != nil {
		file.Close()
		return 0, err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return 0, d.describe(err)
	}
	return length, d.describe(d.root.Rename(partial, name))
}

// close removes what is unfinished, and makes the new names durable.
func (d *destination) close() error {
	if d.root == nil {
		return nil
	}
	defer d.root.Close()
	err := d.root.RemoveAll(staging)
	for folder := range d.folders {
		err = errors.Join(err, syncFolder(d.root.Open(folder)))
	}
	for _, parent := range d.parents {
		err = errors.Join(err, syncFolder(os.Open(parent)))
	}
	return d.describe(err)
}

func syncFolder(folder *os.File, err error) error {
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

func (d *destination) describe(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("saving into %s: %w", d.dir, err)
}
