package results

// This file is --flat: the outputs of all tasks share the job's folder.

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"example.com/mesos-scheduler/internal/record"
)

// Layout says where in a job's folder the outputs of a task go.
type Layout int

const (
	// ByTask puts them in <index>/.
	ByTask Layout = iota
	// Flat puts them in the job's folder itself. A task with a path that another has taken gets <index>/ after all.
	Flat
)

// clashName is a file among a run's records, which describes the first two outputs of one path.
const clashName = "clash"

// flatPaths knows which task has taken each path in a job's folder.
type flatPaths struct {
	mu     sync.Mutex
	owners map[string]owner
}

type owner struct {
	task   int
	folder bool
}

// noTask owns the paths that are ours.
const noTask = -1

func (f *Folder) readFlatPaths() error {
	f.flat = &flatPaths{owners: map[string]owner{TableName: {task: noTask}, recordsFolder: {task: noTask}, asideFolder: {task: noTask}}}
	ledger, err := f.root.Open(path.Join(f.records, ledgerName))
	if err != nil {
		return err
	}
	defer ledger.Close()
	return readLedger(ledger, func(line ledgerLine) error {
		f.flat.take(line.path, owner{line.task, line.sha == folderMark})
		return nil
	})
}

// take also takes the folders above a path.
func (p *flatPaths) take(name string, by owner) {
	for ; name != "."; name, by.folder = path.Dir(name), true {
		if _, taken := p.owners[name]; !taken {
			p.owners[name] = by
		}
	}
}

// rival returns the path and the other task that stand in an output's way. Tasks may share folders.
func (p *flatPaths) rival(name string, of owner) (_ string, task int, found bool) {
	for ; filepath.IsLocal(name) && name != "."; name, of.folder = path.Dir(name), true {
		if other, taken := p.owners[name]; taken && other.task != of.task && (!other.folder || !of.folder) {
			return name, other.task, true
		}
	}
	return "", 0, false
}

// chooseFolder returns the folder for a manifest's outputs, inside that of the job.
func (f *Folder) chooseFolder(manifest *record.Manifest) (string, error) {
	index := manifest.Attempt.Index
	own := strconv.Itoa(index)
	if f.flat == nil || manifest.Failed {
		return own, nil
	}
	f.flat.mu.Lock()
	defer f.flat.mu.Unlock()
	for _, output := range manifest.Outputs {
		if name, other, found := f.flat.rival(output.Path, owner{index, output.Folder}); found && output.LeftBecause == "" {
			return own, f.noteClash(name, other, index)
		}
	}
	for _, output := range manifest.Outputs {
		if output.LeftBecause == "" && filepath.IsLocal(output.Path) {
			f.flat.take(output.Path, owner{index, output.Folder})
		}
	}
	return ".", nil
}

func (f *Folder) noteClash(name string, first, second int) error {
	if _, err := f.root.Lstat(path.Join(f.records, clashName)); err == nil {
		return nil
	}
	text := fmt.Sprintf("task %d and task %d both have the output %q", min(first, second), max(first, second), name)
	if first == noTask {
		text = fmt.Sprintf("task %d has the output %q, and the scheduler needs that name", second, name)
	}
	text += fmt.Sprintf("; such tasks keep a folder of their own, as in %s", f.shown(path.Join(f.job, strconv.Itoa(second))))
	return f.root.WriteFile(path.Join(f.records, clashName), []byte(text), 0o666)
}

// CheckFlat returns an error if some outputs of a job could not be laid out flat.
func CheckFlat(dir, jobName string, submitted time.Time) error {
	root, _ := layOut(dir, jobName)
	text, err := os.ReadFile(filepath.Join(root, recordsFolder, jobName, runName(submitted, Flat), clashName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return fmt.Errorf("--flat: in job %s, %s", jobName, text)
}
