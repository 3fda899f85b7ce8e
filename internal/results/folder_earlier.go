package results

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// ledgerLine is a file or folder as a run wrote it.
type ledgerLine struct {
	path string
	size int64
	// modified is in nanoseconds.
	modified int64
	// sha is folderMark for a folder.
	sha  string
	task int
}

const (
	ledgerFormat = "%q %d %d %s %d\n"
	folderMark   = "folder"
)

// ledgerText lists what a task has in a folder inside the job's.
func ledgerText(task int, folder string, lines []ledgerLine) []byte {
	text := []byte("\n") // a crash may have cut the line before
	for _, line := range lines {
		if line.path != "" {
			text = fmt.Appendf(text, ledgerFormat, path.Join(folder, line.path), line.size, line.modified, line.sha, task)
		}
	}
	return text
}

func readLedger(ledger io.Reader, do func(ledgerLine) error) error {
	lines := bufio.NewScanner(ledger)
	for lines.Scan() {
		var line ledgerLine
		if _, err := fmt.Sscanf(lines.Text(), ledgerFormat, &line.path, &line.size, &line.modified, &line.sha, &line.task); err != nil || !filepath.IsLocal(line.path) {
			continue
		}
		if err := do(line); err != nil {
			return err
		}
	}
	return lines.Err()
}

// moveEarlierRunsAside leaves alone a run that is still writing.
func (f *Folder) moveEarlierRunsAside() error {
	runs, err := f.readDir(path.Dir(f.records))
	for i := 0; i < len(runs) && err == nil; i++ {
		if records := path.Join(path.Dir(f.records), runs[i].Name()); records != f.records && runs[i].IsDir() {
			err = f.moveRunAside(records)
		}
	}
	return err
}

func (f *Folder) moveRunAside(records string) error {
	ledger, err := f.lockLedger(records, os.O_RDWR)
	if errors.Is(err, errBeingWritten) || errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer ledger.Close()
	// From here on that run's results are not whole, even if a crash comes next.
	if err := f.root.RemoveAll(path.Join(records, wholeName)); err != nil {
		return err
	}
	edited := map[string]bool{}
	var ofOneTask []ledgerLine
	err = readLedger(ledger, func(line ledgerLine) (err error) {
		if len(ofOneTask) > 0 && line.task != ofOneTask[0].task {
			err, ofOneTask = f.moveTaskAside(ofOneTask, edited), ofOneTask[:0]
		}
		ofOneTask = append(ofOneTask, line)
		return err
	})
	if err == nil && len(ofOneTask) > 0 {
		err = f.moveTaskAside(ofOneTask, edited)
	}
	f.hasEarlier = true
	if f.edited += len(edited); err != nil {
		return err
	}
	return f.root.RemoveAll(records)
}

// moveTaskAside notes in edited the files that stay.
func (f *Folder) moveTaskAside(lines []ledgerLine, edited map[string]bool) error {
	whole := f.moveWhole(lines)
	for _, line := range lines {
		if delete(edited, line.path); whole { // a path may be listed again, with other bytes
			continue
		}
		stays, err := f.clearAway(line, func(name string) error {
			if line.task == noTask {
				return f.root.Remove(name) // the table of tasks, which is no output
			}
			return f.move(name, path.Join(f.aside, line.path))
		})
		if err != nil {
			return err
		}
		if stays {
			edited[line.path] = true
		}
	}
	return nil
}

// clearAway disposes of a file that is as a run wrote it, and removes the
// folders that this leaves empty. It reports whether the file stays because it was edited.
func (f *Folder) clearAway(line ledgerLine, dispose func(name string) error) (edited bool, err error) {
	name := path.Join(f.job, line.path)
	switch info, _ := f.root.Lstat(name); {
	case info == nil: // it is gone
	case line.sha == folderMark:
		if info.IsDir() {
			_ = f.root.Remove(name) // only if it is empty
		}
	case !f.isAsWritten(name, info, line):
		return true, nil
	default:
		if err := dispose(name); err != nil {
			return false, err
		}
	}
	f.removeEmptyFoldersAbove(line.path)
	return false, nil
}

func (f *Folder) removeEmptyFoldersAbove(name string) {
	for above := path.Dir(name); above != "."; above = path.Dir(above) {
		if info, err := f.root.Lstat(path.Join(f.job, above)); err == nil && (!info.IsDir() || f.root.Remove(path.Join(f.job, above)) != nil) {
			return
		}
	}
}

// isAsWritten reads the file only if its time has changed, as copying a folder does.
func (f *Folder) isAsWritten(name string, info fs.FileInfo, line ledgerLine) bool {
	if !info.Mode().IsRegular() || info.Size() != line.size {
		return false
	}
	if info.ModTime().UnixNano() == line.modified {
		return true
	}
	sha, err := f.hash(name)
	return err == nil && sha == line.sha
}

// moveOutOfTheWay keeps what has the name of a new output, under a name that nothing else has.
func (f *Folder) moveOutOfTheWay(name string) error {
	for copies := 1; ; copies++ {
		kept := path.Join(f.aside, inTheWayPrefix+strconv.Itoa(copies), name)
		if _, err := f.root.Lstat(kept); errors.Is(err, fs.ErrNotExist) {
			return f.move(path.Join(f.job, name), kept)
		} else if err != nil && !errors.Is(err, syscall.ENOTDIR) {
			return err
		}
	}
}

const inTheWayPrefix = "in-the-way-"

func (f *Folder) move(from, to string) error {
	if err := f.root.MkdirAll(path.Dir(to), 0o777); err != nil {
		return err
	}
	return f.root.Rename(from, to)
}

// tidyAside deletes the outputs of earlier runs that this run has replaced, so
// that repeating a run does not fill the disk. It returns how many files remain.
func (f *Folder) tidyAside(aside, job string) (remaining int, err error) {
	entries, err := f.readDir(aside)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	for i := 0; i < len(entries) && err == nil; i++ {
		name, successor := path.Join(aside, entries[i].Name()), path.Join(job, entries[i].Name())
		if entries[i].IsDir() {
			var files int
			files, err = f.tidyAside(name, successor)
			remaining += files
		} else if info, missing := f.root.Lstat(successor); missing == nil && info.Mode().IsRegular() && !strings.HasPrefix(name, path.Join(f.aside, inTheWayPrefix)) {
			err = f.root.Remove(name)
		} else {
			remaining++
		}
	}
	_ = f.root.Remove(aside) // only if it is empty
	return remaining, err
}
