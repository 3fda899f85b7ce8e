package results

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sync/errgroup"

	"example.com/mesos-scheduler/internal/blobs"
	"example.com/mesos-scheduler/internal/record"
)

// Source writes the bytes of an output to w.
type Source func(ctx context.Context, w io.Writer, output record.Output) error

// Write is Stage and then Place.
func (f *Folder) Write(ctx context.Context, manifest *record.Manifest, source Source) (refused []record.Output, err error) {
	if refused, err = f.Stage(ctx, manifest, source); err != nil {
		return nil, err
	}
	return refused, f.Place(manifest.Attempt)
}

func stagedName(attempt record.AttemptID) string {
	return fmt.Sprintf("%d.%d", attempt.Index, attempt.Number)
}

func parseStagedName(name string) (attempt record.AttemptID, valid bool) {
	_, err := fmt.Sscanf(name, "%d.%d", &attempt.Index, &attempt.Number)
	return attempt, err == nil
}

func (f *Folder) makeStagingFolder(dir string) error {
	err := f.arriving.Mkdir(dir, 0o777)
	if errors.Is(err, fs.ErrExist) { // from before a crash
		err = errors.Join(f.arriving.RemoveAll(dir), f.arriving.Mkdir(dir, 0o777))
	}
	return err
}

// Stage writes an attempt's outputs to disk, where the user does not see them yet.
// It returns those whose names this file system refuses, each with the reason.
func (f *Folder) Stage(ctx context.Context, manifest *record.Manifest, source Source) (refused []record.Output, err error) {
	if !slices.ContainsFunc(manifest.Outputs, func(o record.Output) bool { return o.LeftBecause == "" }) {
		return nil, nil
	}
	dir := stagedName(manifest.Attempt)
	destination, err := f.chooseFolder(manifest)
	if err == nil {
		if lines := f.reuse(manifest); lines != nil {
			return nil, f.describe(f.addToLedger(manifest, destination, lines))
		}
		err = f.makeStagingFolder(dir)
	}
	if err == nil && f.flat != nil { // what is staged is merged with the job's folder
		dir = path.Join(dir, destination)
		err = f.arriving.MkdirAll(dir, 0o777)
	}
	if err != nil {
		return nil, f.describe(err)
	}
	lines, failures := make([]ledgerLine, len(manifest.Outputs)), make([]error, len(manifest.Outputs))
	files, ctx := errgroup.WithContext(ctx)
	files.SetLimit(filesAtOnce)
	for i, output := range manifest.Outputs {
		if output.LeftBecause != "" {
			continue
		}
		files.Go(func() (err error) {
			err = waitOutShortage(ctx, func() (err error) {
				lines[i], err = f.stageOne(ctx, dir, output, source)
				return err
			})
			if isRefusedName(err) {
				lines[i], failures[i], err = ledgerLine{}, err, nil
			}
			return err
		})
	}
	if err = files.Wait(); err == nil {
		err = f.addToLedger(manifest, destination, lines)
	}
	if err != nil {
		f.Discard(manifest.Attempt)
		return nil, f.describe(err)
	}
	for i, failure := range failures {
		if errno, ok := errors.AsType[syscall.Errno](failure); ok {
			refused = append(refused, record.Output{Path: manifest.Outputs[i].Path, LeftBecause: "this file system refuses its name: " + errno.Error()})
		}
	}
	return refused, nil
}

// addToLedger comes before the files appear, so that a crash leaves none that is not listed.
func (f *Folder) addToLedger(manifest *record.Manifest, destination string, lines []ledgerLine) error {
	text := ledgerText(manifest.Attempt.Index, destination, lines)
	_, err := f.ledger.Write(text)
	if err == nil && manifest.Failed {
		err = f.writeFailedLedger(manifest.Attempt, text)
	}
	return err
}

// isRefusedName covers names that are too long or not UTF-8, and two that differ only in letter case.
func isRefusedName(err error) bool {
	return slices.ContainsFunc([]error{syscall.ENAMETOOLONG, syscall.EILSEQ, syscall.EINVAL, syscall.EEXIST, syscall.ENOTDIR},
		func(errno error) bool { return errors.Is(err, errno) })
}

func (f *Folder) stageOne(ctx context.Context, dir string, output record.Output, source Source) (ledgerLine, error) {
	if err := context.Cause(ctx); err != nil {
		return ledgerLine{}, err
	}
	if !filepath.IsLocal(output.Path) {
		return ledgerLine{}, fmt.Errorf("the path %q leaves the task's folder", output.Path)
	}
	name := path.Join(dir, output.Path)
	if output.Folder {
		return ledgerLine{path: output.Path, sha: folderMark}, f.arriving.MkdirAll(name, 0o777)
	}
	if above := path.Dir(name); above != dir {
		if err := f.arriving.MkdirAll(above, 0o777); err != nil {
			return ledgerLine{}, err
		}
	}
	file, err := f.arriving.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, ModeOf(output))
	if err != nil {
		return ledgerLine{}, err
	}
	defer file.Close()
	if output.SHA256 != "" {
		err = source(ctx, file, output) // from file to file, the system may share the blocks until one is changed
	} else {
		output.SHA256, err = blobs.Hash(file, func(w io.Writer) error { return source(ctx, w, output) })
	}
	if err != nil {
		// The next try must find no such file. By its whole path, removing it takes no descriptor.
		if removeErr := os.Remove(filepath.Join(f.root.Name(), f.records, stagingName, name)); removeErr != nil {
			return ledgerLine{}, fmt.Errorf("output %q: %s", output.Path, err.Error()) // as text, so that nobody tries again
		}
		return ledgerLine{}, fmt.Errorf("output %q: %w", output.Path, err)
	}
	info, err := file.Stat()
	if err != nil {
		return ledgerLine{}, err
	}
	return ledgerLine{path: output.Path, size: info.Size(), modified: info.ModTime().UnixNano(), sha: output.SHA256}, file.Sync()
}

// ModeOf returns the permissions that an output gets, before the umask.
func ModeOf(output record.Output) fs.FileMode {
	mode := fs.FileMode(0o666)
	if output.Executable {
		mode = 0o777
	}
	if output.Private {
		mode &= 0o700
	}
	return mode
}

// Discard drops what was staged for an attempt. What it cannot remove stays out of sight.
func (f *Folder) Discard(attempt record.AttemptID) { _ = f.arriving.RemoveAll(stagedName(attempt)) }

// Place moves what was staged for an attempt into its task's folder. If there is
// no such folder yet, all files appear at once. It may be repeated after a crash.
func (f *Folder) Place(attempt record.AttemptID) error {
	staged, task := path.Join(f.records, stagingName, stagedName(attempt)), strconv.Itoa(attempt.Index)
	if f.flat != nil {
		f.flat.mu.Lock() // tasks share folders
		defer f.flat.mu.Unlock()
		task = "."
	}
	// The usual case. These paths have no name that a task chose, and a rename replaces no file or link with a folder.
	if os.Rename(filepath.Join(f.root.Name(), staged), filepath.Join(f.root.Name(), f.job, task)) == nil {
		return nil
	}
	_, err := f.root.Lstat(staged)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // nothing could be copied
	}
	if err == nil {
		err = f.root.MkdirAll(f.job, 0o777)
	}
	if err == nil {
		err = f.merge(staged, true, task)
	}
	return f.describe(err)
}

// merge moves a staged file or folder to a name in the job's folder. Whatever
// else has that name, such as a result that the user has edited, is moved aside.
func (f *Folder) merge(staged string, isFolder bool, name string) error {
	target := path.Join(f.job, name)
	existing, err := f.root.Lstat(target)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case isFolder && existing.IsDir():
		entries, err := f.readDir(staged)
		for i := 0; i < len(entries) && err == nil; i++ {
			err = f.merge(path.Join(staged, entries[i].Name()), entries[i].IsDir(), path.Join(name, entries[i].Name()))
		}
		if err != nil {
			return err
		}
		return f.root.Remove(staged)
	case isFolder || !existing.Mode().IsRegular() || !f.sameContent(staged, target):
		if err := f.moveOutOfTheWay(name); err != nil {
			return err
		}
	}
	return f.root.Rename(staged, target)
}

func (f *Folder) sameContent(a, b string) bool {
	hashA, errA := f.hash(a)
	hashB, errB := f.hash(b)
	return errA == nil && errB == nil && hashA == hashB
}
