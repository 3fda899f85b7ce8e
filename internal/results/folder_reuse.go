package results

// This file makes repeating a run cheap. A task's folder that is as it was
// written moves aside in one piece, and comes back if the task's outputs are the same.

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"example.com/mesos-scheduler/internal/record"
)

// moveWhole reports whether it has moved aside the folder of the task that the lines are of.
func (f *Folder) moveWhole(lines []ledgerLine) bool {
	task := strconv.Itoa(lines[0].task)
	listed := map[string]ledgerLine{}
	for _, line := range lines {
		inside, found := strings.CutPrefix(line.path, task+"/")
		if !found {
			return false
		}
		listed[inside] = line
	}
	dir := path.Join(f.job, task)
	untouched := holdsOnly(f, dir, listed, func(name string, info fs.FileInfo, line ledgerLine) bool {
		return (line.sha == folderMark && info.IsDir()) || f.isAsWritten(path.Join(dir, name), info, line)
	})
	return untouched && f.move(dir, path.Join(f.aside, task)) == nil
}

// reuse stages a task's earlier folder if that has the very outputs of a manifest, and returns their lines. Otherwise it returns nil.
func (f *Folder) reuse(manifest *record.Manifest) []ledgerLine {
	if !f.hasEarlier || f.flat != nil || manifest.Failed {
		return nil
	}
	wanted := map[string]record.Output{}
	for _, output := range manifest.Outputs {
		if output.LeftBecause == "" {
			wanted[output.Path] = output
		}
	}
	dir, lines := path.Join(f.aside, strconv.Itoa(manifest.Attempt.Index)), map[string]ledgerLine{}
	same := holdsOnly(f, dir, wanted, func(name string, info fs.FileInfo, output record.Output) bool {
		if output.Folder {
			lines[name] = ledgerLine{path: name, sha: folderMark}
			return info.IsDir()
		}
		lines[name] = ledgerLine{path: name, size: info.Size(), modified: info.ModTime().UnixNano(), sha: output.SHA256}
		sameMode := (info.Mode()&0o100 != 0) == output.Executable && (info.Mode()&0o077 == 0) == output.Private
		if !sameMode || !info.Mode().IsRegular() || info.Size() != output.Size {
			return false
		}
		sha, err := f.hash(path.Join(dir, name))
		return err == nil && sha == output.SHA256
	})
	if !same || f.root.Rename(dir, path.Join(f.records, stagingName, stagedName(manifest.Attempt))) != nil {
		return nil
	}
	return slices.SortedFunc(maps.Values(lines), func(a, b ledgerLine) int { return strings.Compare(a.path, b.path) })
}

// holdsOnly reports whether a folder has all the listed paths, each of which matches, and nothing else but the folders above them.
func holdsOnly[Listed any](f *Folder, dir string, listed map[string]Listed, matches func(name string, info fs.FileInfo, _ Listed) bool) bool {
	found := 0
	var visit func(name string) bool
	visit = func(name string) bool {
		info, err := f.root.Lstat(path.Join(dir, name))
		if err != nil {
			return false
		}
		want, isListed := listed[name]
		if isListed {
			if found++; !matches(name, info, want) {
				return false
			}
		}
		if !info.IsDir() {
			return isListed
		}
		entries, err := f.readDir(path.Join(dir, name))
		return err == nil && (isListed || len(entries) > 0) &&
			!slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return !visit(path.Join(name, entry.Name())) })
	}
	return visit(".") && found == len(listed)
}
