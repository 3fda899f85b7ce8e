package results

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/mesos-scheduler/internal/record"
)

func day(n int) time.Time { return time.Date(2026, time.March, n, 0, 0, 0, 0, time.UTC) }

// writeRun writes the outputs of a job's tasks, and returns the notes for the user.
func writeRun(t *testing.T, dir, job string, submitted time.Time, tasks ...tree) string {
	t.Helper()
	folder, err := OpenFolder(dir, job, submitted, ByTask)
	check(t, err)
	for index, files := range tasks {
		manifest := files.manifest(index)
		for i, output := range manifest.Outputs {
			manifest.Outputs[i].Size, manifest.Outputs[i].SHA256 = int64(len(files[output.Path])), fmt.Sprintf("%x", sha256.Sum256([]byte(files[output.Path])))
		}
		_, err := folder.Write(t.Context(), manifest, files.source)
		check(t, err)
	}
	notes, err := folder.Close()
	check(t, err)
	return strings.Join(notes, "\n")
}

func TestAnEarlierRunIsMovedAsideAndTheUsersFilesStay(t *testing.T) {
	dir := t.TempDir()
	job, aside := filepath.Join(dir, "job"), filepath.Join(dir, asideFolder, "job", runName(day(2), ByTask))
	writeRun(t, dir, "job", day(1), tree{"same": "1", "stale \"\n": "1", "touched": "1", "edited": "1", "was file": "1", "empty/": ""}, tree{"deep/er": "1"})
	tree{"0/edited": "2", "0/mine": "mine", "0/clash": "mine", "notes": "mine", "9/": ""}.write(t, job)
	check(t, os.Chtimes(filepath.Join(job, "0/touched"), day(1), day(1)))

	notes := writeRun(t, dir, "job", day(2), tree{"same": "new", "clash": "new", "was file/a": "new"})
	wantTree(t, job, tree{"0/same": "new", "0/clash": "new", "0/was file/a": "new", "0/edited": "2", "0/mine": "mine", "notes": "mine", "9/": ""})
	wantTree(t, aside, tree{"0/stale \"\n": "1", "0/touched": "1", "0/was file": "1", "1/deep/er": "1", "in-the-way-1/0/clash": "mine"})
	if !strings.Contains(notes, "moved 5 files") || !strings.Contains(notes, aside) || !strings.Contains(notes, "1 file of an earlier run had been edited") {
		t.Errorf("the notes are %q", notes)
	}
}

func TestRepeatingARunOrADownloadLeavesNothingAside(t *testing.T) {
	dir, files := t.TempDir(), tree{"a/b": "1", "empty/": ""}
	if runtime.GOOS == "linux" {
		files["caf\xe9/\xff"] = "not UTF-8"
	}
	for _, submitted := range []time.Time{day(1), day(1), day(2)} {
		notes := writeRun(t, dir, "job", submitted, files)
		wantTree(t, filepath.Join(dir, "job/0"), files)
		if _, err := os.Stat(filepath.Join(dir, asideFolder)); err == nil || notes != "" {
			t.Errorf("something was moved aside: %q", notes)
		}
	}
}

func TestOnlyATasksVerySameOutputsKeepTheirFiles(t *testing.T) {
	dir, before := t.TempDir(), tree{"a/b": "1", "c": "2", "empty/": ""}
	after := []tree{before, {"a/b": "1", "c": "3", "empty/": ""}, {"a/b": "1", "c": "2"}, {"a/b": "1", "c": "2", "empty/": "", "d": ""}, {"a/b": "1", "c": "2", "empty": ""}}
	writeRun(t, dir, "job", day(1), before, before, before, before, before)
	for index := range after {
		check(t, os.Chtimes(filepath.Join(dir, "job", strconv.Itoa(index), "c"), day(1), day(1)))
	}
	for _, submitted := range []time.Time{day(2), day(3)} { // what has been kept is known as the run's own
		writeRun(t, dir, "job", submitted, after...)
		for index, files := range after {
			task := filepath.Join(dir, "job", strconv.Itoa(index))
			wantTree(t, task, files)
			if info, _ := os.Stat(filepath.Join(task, "c")); info.ModTime().Equal(day(1)) != (index == 0) {
				t.Errorf("the file of task %d is of %v", index, info.ModTime())
			}
		}
	}
	writeRun(t, dir, "job", day(4))
	wantTree(t, filepath.Join(dir, "job"), tree{})
}

func TestARunThatIsStillWritingIsLeftAlone(t *testing.T) {
	dir, files := t.TempDir(), tree{"first": ""}
	folder, err := OpenFolder(dir, "job", day(1), ByTask)
	check(t, err)
	_, err = folder.Write(t.Context(), files.manifest(0), files.source)
	check(t, err)
	writeRun(t, dir, "job", day(2), tree{"second": ""})
	if _, err := OpenFolder(dir, "job", day(1), ByTask); !errors.Is(err, errBeingWritten) {
		t.Errorf("opening it twice gives %v", err)
	}
	_, err = folder.Close()
	check(t, err)
	wantTree(t, filepath.Join(dir, "job"), tree{"0/first": "", "0/second": ""})
}

func TestNoLinkInATasksFolderLeadsAWriteOutside(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	tree{"file": "old"}.write(t, outside)
	tree{"job/0/": ""}.write(t, dir)
	check(t, errors.Join(os.Symlink(outside, dir+"/job/0/folder"), os.Symlink(outside+"/file", dir+"/job/0/file")))
	files := tree{"folder/file": "new", "file": "new"}
	writeRun(t, dir, "job", day(1), files)
	wantTree(t, outside, tree{"file": "old"})
	wantTree(t, filepath.Join(dir, "job/0"), files)
}

func TestAJobsFolderMayBeALink(t *testing.T) {
	dir, elsewhere := t.TempDir(), t.TempDir()
	check(t, os.Symlink(elsewhere, filepath.Join(dir, "job")))
	writeRun(t, dir, "job", day(1), tree{"old": ""})
	writeRun(t, dir, "job", day(2), tree{"new": ""})
	wantTree(t, filepath.Join(elsewhere, "0"), tree{"new": ""})
}

func TestANameThatIsRefusedStopsNoOtherFile(t *testing.T) {
	dir, long := t.TempDir(), strings.Repeat("n", 300)
	files := tree{long: "", "tool": "", "secret": ""}
	manifest := files.manifest(0)
	manifest.Outputs[1].Private, manifest.Outputs[2].Executable = true, true
	manifest.Outputs = append(manifest.Outputs, record.Output{Path: "pipe", LeftBecause: "why"})
	folder, err := OpenFolder(dir, "job", day(1), ByTask)
	check(t, err)
	if refused, err := folder.Write(t.Context(), manifest, files.source); err != nil || len(refused) != 1 || refused[0].Path != long {
		t.Errorf("got %v, %v", refused, err)
	}
	_, err = folder.Close()
	check(t, err)
	wantTree(t, filepath.Join(dir, "job/0"), tree{"tool": "", "secret": ""})
	tool, _ := os.Stat(filepath.Join(dir, "job/0/tool"))
	if secret, _ := os.Stat(filepath.Join(dir, "job/0/secret")); secret.Mode() != 0o600 || tool.Mode()&0o100 == 0 {
		t.Errorf("the modes are %v and %v", secret.Mode(), tool.Mode())
	}
}

func TestALackOfDescriptorsOnlyDelaysAFile(t *testing.T) {
	dir, files, tries := t.TempDir(), tree{"a/b": "whole"}, 0
	folder, err := OpenFolder(dir, "job", day(1), ByTask)
	check(t, err)
	refused, err := folder.Write(t.Context(), files.manifest(0), func(ctx context.Context, w io.Writer, output record.Output) error {
		if tries++; tries < 3 {
			return errors.Join(files.source(ctx, w, output), syscall.EMFILE)
		}
		return files.source(ctx, w, output)
	})
	if _, closeErr := folder.Close(); errors.Join(err, closeErr) != nil || len(refused) > 0 {
		t.Errorf("got %v, %v, %v", refused, err, closeErr)
	}
	wantTree(t, filepath.Join(dir, "job/0"), files)
}
