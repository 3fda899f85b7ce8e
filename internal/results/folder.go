package results

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"
	"time"

	"github.com/dustin/go-humanize/english"
	"golang.org/x/sys/unix"

	"example.com/mesos-scheduler/internal/blobs"
	"example.com/mesos-scheduler/internal/disk"
)

// The hidden folders beside the folders of jobs. No job's name starts with a dot.
const (
	// recordsFolder has <job>/<run>/, with the names below.
	recordsFolder = ".scheduler"
	// asideFolder has <job>/<run>/, with what that run moved out of the job's folder.
	asideFolder = ".earlier"

	// ledgerName lists what a run has written. The run locks it while it writes.
	ledgerName = "written"
	// stagingName has a folder <index>.<attempt> for each task that is on its way.
	stagingName = "arriving"

	runLayout = "20060102-150405.000000"
)

// Folder is DIR/<job>, into which one run of a job writes its outputs. A task's
// files are first staged out of sight, and then placed by renaming.
//
// A ledger says which files a run wrote. That is how a later run tells them from
// the user's own. A Folder is safe for concurrent use.
type Folder struct {
	// root confines every write, whatever paths an agent or a server names. The other paths are inside it.
	root                *os.Root
	job, records, aside string
	ledger              *os.File
	// arriving is the folder stagingName, opened because a root pays for each step of a path.
	arriving *os.Root
	// edited counts the files of earlier runs that stayed because they had been changed.
	edited int
	// hasEarlier is set if an earlier run has been moved aside.
	hasEarlier bool
	// flat is nil unless the layout is Flat.
	flat *flatPaths
}

// layOut returns the root of a Folder, and the job's folder in it. Files are
// moved by renaming, so a job's folder that is a link or a mount is its own root.
func layOut(dir, jobName string) (root, job string) {
	jobDir := filepath.Join(dir, jobName)
	if info, err := os.Lstat(jobDir); err == nil && (info.Mode()&fs.ModeSymlink != 0 || !disk.Same(dir, jobDir) || unix.Access(dir, unix.W_OK) != nil) {
		return jobDir, "."
	}
	return dir, jobName
}

// runName tells the runs of a job apart by when each was submitted. A run in another layout is another run.
func runName(submitted time.Time, layout Layout) string {
	if layout == Flat {
		return submitted.UTC().Format(runLayout) + "-flat"
	}
	return submitted.UTC().Format(runLayout)
}

// WasWritten reports whether any run has written outputs of a job of that name into dir.
func WasWritten(dir, jobName string) bool {
	root, _ := layOut(dir, jobName)
	_, err := os.Stat(filepath.Join(root, recordsFolder, jobName))
	return err == nil
}

// OpenFolder opens dir/jobName for the job that was submitted at that time, and
// moves aside what other runs have written there. The caller must close it.
func OpenFolder(dir, jobName string, submitted time.Time, layout Layout) (*Folder, error) {
	if !filepath.IsLocal(jobName) || filepath.Base(jobName) != jobName {
		return nil, fmt.Errorf("%q is not the name of a job", jobName)
	}
	rootDir, job := layOut(dir, jobName)
	if err := os.MkdirAll(rootDir, 0o777); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(rootDir)
	if err != nil {
		return nil, err
	}
	run := runName(submitted, layout)
	f := &Folder{root: root, job: job, records: path.Join(recordsFolder, jobName, run), aside: path.Join(asideFolder, jobName, run)}
	if err = root.MkdirAll(path.Join(f.records, stagingName), 0o777); err == nil {
		f.ledger, err = f.lockLedger(f.records, os.O_WRONLY|os.O_APPEND|os.O_CREATE)
	}
	if err != nil {
		return nil, errors.Join(f.describe(err), root.Close())
	}
	if err = f.moveEarlierRunsAside(); err == nil && layout == Flat {
		err = f.readFlatPaths()
	}
	if err == nil {
		f.arriving, err = root.OpenRoot(path.Join(f.records, stagingName))
	}
	if err != nil {
		return nil, errors.Join(f.describe(err), f.ledger.Close(), root.Close())
	}
	return f, nil
}

var errBeingWritten = errors.New("another command is writing the same outputs there")

func (f *Folder) lockLedger(records string, flags int) (*os.File, error) {
	ledger, err := f.root.OpenFile(path.Join(records, ledgerName), flags, 0o666)
	if err != nil {
		return nil, err
	}
	if errors.Is(syscall.Flock(int(ledger.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		return nil, errors.Join(errBeingWritten, ledger.Close())
	}
	return ledger, nil
}

// Close returns what the user should know of files that were there before.
func (f *Folder) Close() (notes []string, err error) {
	moved, err := f.tidyAside(f.aside, f.job)
	if moved > 0 {
		notes = append(notes, fmt.Sprintf("moved %s that this run did not make from %s to %s", english.Plural(moved, "file", ""), f.shown(f.job), f.shown(f.aside)))
	}
	if f.edited > 0 {
		notes = append(notes, fmt.Sprintf("%s of an earlier run had been edited, and stayed in %s unless in the way", english.Plural(f.edited, "file", ""), f.shown(f.job)))
	}
	if syncErr := f.syncFolder(f.job); !errors.Is(syncErr, fs.ErrNotExist) {
		err = errors.Join(err, syncErr)
	}
	if info, statErr := f.ledger.Stat(); statErr == nil && info.Size() == 0 {
		err = errors.Join(err, f.root.RemoveAll(f.records)) // this run has written nothing
	}
	for _, made := range []string{f.aside, f.records} {
		for above := path.Dir(made); above != "."; above = path.Dir(above) {
			_ = f.root.Remove(above) // only if it is empty
		}
	}
	// Closing alone would leave the lock with any child process that is just being started.
	_ = syscall.Flock(int(f.ledger.Fd()), syscall.LOCK_UN)
	return notes, f.describe(errors.Join(err, f.ledger.Sync(), f.ledger.Close(), f.arriving.Close(), f.root.Close()))
}

// shown returns a path as the user would type it.
func (f *Folder) shown(name string) string {
	name = filepath.Join(f.root.Name(), name)
	if here, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(here, name); err == nil && filepath.IsLocal(relative) {
			return relative
		}
	}
	return name
}

func (f *Folder) describe(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("saving into %s: %w", f.shown(f.job), err)
}

// readDir is not that of package fs, which refuses paths that are not UTF-8.
func (f *Folder) readDir(name string) ([]fs.DirEntry, error) {
	folder, err := f.root.Open(name)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.ReadDir(-1)
}

func (f *Folder) syncFolder(name string) error {
	folder, err := f.root.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

func (f *Folder) hash(name string) (string, error) {
	file, err := f.root.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return blobs.Hash(io.Discard, func(w io.Writer) error {
		_, err := io.Copy(w, file)
		return err
	})
}
