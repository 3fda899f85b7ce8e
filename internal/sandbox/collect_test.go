package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// readFiles is the reverse of writeFiles. Of folders it lists the empty ones.
func readFiles(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, filepath.WalkDir(dir, func(file string, e fs.DirEntry, err error) error {
		name, inside := strings.CutPrefix(file, dir+"/")
		if !inside || err != nil {
			return err
		}
		delete(files, filepath.Dir(name)+"/")
		if e.IsDir() {
			files[name+"/"] = ""
			return nil
		}
		data, err := os.ReadFile(file)
		files[name] = string(data)
		return err
	}))
	return files
}

func wantFiles(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	if got := readFiles(t, dir); !maps.Equal(got, want) {
		t.Errorf("the folder holds %.40q, want %.40q", got, want)
	}
}

func TestPatterns(t *testing.T) {
	files := map[string]string{}
	for name := range strings.FieldsSeq("stdout stderr a.png b.txt .hidden out/c.png out/stdout out/deep/d.png logs/e.txt empty/") {
		files[name] = name
	}
	const everything = ".hidden a.png b.txt empty/ logs/e.txt out/c.png out/deep/d.png out/stdout"
	const everywhere = ". ./empty ./logs ./out ./out/deep"
	tests := []struct{ patterns, saved, browsed, unmatched string }{
		{"*.png", "a.png", ".", ""},
		{"./a.png a.* *.png", "a.png", ".", ""},
		{"**/*.png", "a.png out/c.png out/deep/d.png", everywhere, ""},
		{"o*/*.png", "out/c.png", ". ./out", ""},
		{"out", "out/c.png out/deep/d.png out/stdout", ". ./out ./out/deep", ""},
		{"out/*/", "out/deep/d.png", "./out ./out/deep", ""},
		{"{out/deep,logs}/*.{png,txt}", "logs/e.txt out/deep/d.png", ". ./logs ./out ./out/deep", ""},
		{"*", everything, everywhere, ""},
		{"**", everything, everywhere, ""},
		{".", everything, everywhere, ""},
		{"**/stdout std*", "out/stdout", everywhere, "std*"},
		{"stdout std{err,in}", "stderr stdout", ".", ""},
		{"a.png no/such/* a.png/x empty/*", "a.png", ". ./a.png ./empty", "no/such/* a.png/x empty/*"},
	}
	client, a := startAgent(t, files)
	for _, test := range tests {
		a.browsed = nil
		dir := filepath.Join(t.TempDir(), "job", "0")
		got, err := client.Collect(t.Context(), a.at(), strings.Fields(test.patterns), dir)
		must(t, err)
		var count, size int
		want := map[string]string{}
		for name := range strings.FieldsSeq(test.saved) {
			if want[name] = ""; !strings.HasSuffix(name, "/") {
				want[name], count, size = name, count+1, size+len(name)
			}
		}
		wantFiles(t, dir, want)
		slices.Sort(a.browsed)
		browsed := strings.Join(slices.Compact(a.browsed), " ")
		if browsed != test.browsed || strings.Join(got.Unmatched, " ") != test.unmatched || got.Files != count || got.Bytes != int64(size) {
			t.Errorf("%s: got %+v after browsing %s", test.patterns, got, browsed)
		}
	}
}

func TestOddNamesAndRunBitsSurvive(t *testing.T) {
	files := map[string]string{"a b+c%41#?&;.txt": "1", `dir\x/[1]{a,b}*`: "2", "日本/-\n\"": noise(200_000), "..x": "", "run.sh": "#!/bin/sh"}
	if runtime.GOOS == "linux" {
		files["caf\xe9/\xff"] = "not UTF-8"
	}
	client, a := startAgent(t, files)
	must(t, os.Chmod(filepath.Join(a.dir, "run.sh"), 0o555))
	for _, patterns := range [][]string{{"**"}, {"*/*", "*.*"}} {
		dir := t.TempDir()
		_, err := client.Collect(t.Context(), a.at(), patterns, dir)
		must(t, err)
		wantFiles(t, dir, files)
		for name, want := range map[string]fs.FileMode{"run.sh": 0o700, "..x": 0o600} {
			if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Mode()&0o700 != want {
				t.Errorf("%s: %v, %v", name, info, err)
			}
		}
	}
}

func TestWhatCannotBeSentIsSkipped(t *testing.T) {
	client, a := startAgent(t, map[string]string{"out/real": "data", "../outside/secret": "not the task's"})
	must(t, syscall.Mkfifo(filepath.Join(a.dir, "out/pipe"), 0o644))
	for link, target := range map[string]string{"link": "real", "dangling": "nowhere", "far": "../../outside", "farfile": "../../outside/secret"} {
		must(t, os.Symlink(target, filepath.Join(a.dir, "out", link)))
	}
	dir := filepath.Join(t.TempDir(), "0")
	nothing := []string{"out/pipe", "out/farfile", "out/far", "*.png"}
	got, err := client.Collect(t.Context(), a.at(), nothing, dir)
	if _, statErr := os.Stat(dir); err != nil || !slices.Equal(got.Unmatched, nothing) || !errors.Is(statErr, fs.ErrNotExist) {
		t.Errorf("got %+v, %v; the folder must not be made: %v", got, err, statErr)
	}
	got, err = client.Collect(t.Context(), a.at(), []string{"out"}, dir)
	if err != nil || !slices.Equal(got.Skipped, []string{"out/far", "out/farfile", "out/pipe"}) {
		t.Errorf("got %+v, %v", got, err)
	}
	wantFiles(t, dir, map[string]string{"out/real": "data", "out/link": "data"})
}

func TestUncollectable(t *testing.T) {
	client, a := startAgent(t, map[string]string{"loop/file": "", staging + "/x": ""})
	must(t, os.Symlink(".", filepath.Join(a.dir, "loop/a")))
	must(t, os.Symlink(".", filepath.Join(a.dir, "loop/b")))
	for pattern, words := range map[string]string{
		"loop": "folders deep", "**/*.png": "folders deep", ".m*": "is kept for",
		"": "not a glob", "[": "not a glob", "/etc/*": "not a glob", "a/../../*": "not a glob", "{../a,b}/x": "not a path inside",
	} {
		dir := t.TempDir()
		_, err := client.Collect(t.Context(), a.at(), []string{pattern}, dir)
		wantError(t, err, ErrUncollectable.Error(), words)
		wantFiles(t, dir, nil)
	}
}

func TestEntriesAreCounted(t *testing.T) {
	client, a := startAgent(t, map[string]string{"a": "", "folder/b": ""})
	nearlyFull := &tree{ctx: t.Context(), client: client, at: a.at(), listings: map[string][]entry{}, entries: maxEntries - 2}
	_, err := match(nearlyFull, "a")
	must(t, err)
	_, err = match(nearlyFull, "folder")
	wantError(t, err, ErrUncollectable.Error(), "more than 1000000")
}

func TestNoNameLeavesTheFolder(t *testing.T) {
	for _, listed := range []string{remoteRoot + "/../evil", remoteRoot + "/..", remoteRoot + "/", remoteRoot + "/a\x00", "../evil", "/evil"} {
		client, a := startAgent(t, nil)
		a.intercept = func(w http.ResponseWriter, _ *http.Request, _, _ string) bool {
			fmt.Fprintf(w, `[{"mode":"-rw-r--r--","path":%s,"size":0}]`, quote(listed))
			return true
		}
		parent := t.TempDir()
		_, err := client.Collect(t.Context(), a.at(), []string{"*"}, filepath.Join(parent, "0"))
		wantError(t, err, "not in that folder")
		wantFiles(t, parent, nil)
	}
}

func TestNoLinkInTheFolderLeadsAWriteOutside(t *testing.T) {
	client, a := startAgent(t, map[string]string{"folder/file": "new", "file": "new"})
	dir, outside := t.TempDir(), t.TempDir()
	writeFiles(t, outside, map[string]string{"file": "old"})
	for link, target := range map[string]string{"folder": outside, "file": outside + "/file", staging: outside} {
		must(t, os.Symlink(target, filepath.Join(dir, link)))
	}
	_, err := client.Collect(t.Context(), a.at(), []string{"file"}, dir)
	must(t, err)
	_, err = client.Collect(t.Context(), a.at(), []string{"folder/file"}, dir)
	wantError(t, err, dir)
	wantFiles(t, outside, map[string]string{"file": "old"})
}

func TestAFailedDownloadLeavesNoTraceAndCanBeRepeated(t *testing.T) {
	for name, length := range map[string]string{"cut off": "10", "shorter than listed": "4"} {
		t.Run(name, func(t *testing.T) {
			client, a := startAgent(t, map[string]string{"result": "0123456789"})
			dir := t.TempDir()
			before := map[string]string{"result": "first attempt", "mine.tmp": "keep", ".result.partial": "keep"}
			writeFiles(t, dir, before)
			broken := make(chan struct{}, 1)
			broken <- struct{}{}
			a.intercept = func(w http.ResponseWriter, _ *http.Request, endpoint, _ string) bool {
				if endpoint != "download" || len(broken) == 0 {
					return false
				}
				<-broken
				w.Header().Set("Content-Length", length)
				fmt.Fprint(w, "0123")
				return true
			}
			_, err := client.Collect(t.Context(), a.at(), []string{"*"}, dir)
			wantError(t, err, `"result"`)
			wantFiles(t, dir, before)

			_, err = client.Collect(t.Context(), a.at(), []string{"*"}, dir)
			must(t, err)
			before["result"] = "0123456789"
			wantFiles(t, dir, before)
		})
	}
}

func TestTheRemainsOfACrashAreCleared(t *testing.T) {
	client, a := startAgent(t, map[string]string{"result": "whole"})
	for pattern, want := range map[string]map[string]string{"result": {"result": "whole"}, "nothing": nil} {
		dir := t.TempDir()
		writeFiles(t, dir, map[string]string{staging + "/half": "wh"})
		_, err := client.Collect(t.Context(), a.at(), []string{pattern}, dir)
		must(t, err)
		wantFiles(t, dir, want)
	}
}

func TestASandboxThatGoesIsNeverAnEmptyResult(t *testing.T) {
	for _, goesAt := range []string{"browse ", "browse out", "download out/result"} {
		client, a := startAgent(t, map[string]string{"out/result": "x"})
		a.intercept = func(_ http.ResponseWriter, _ *http.Request, endpoint, name string) bool {
			if endpoint+" "+name == goesAt {
				os.RemoveAll(a.dir)
			}
			return false
		}
		if got, err := client.Collect(t.Context(), a.at(), []string{"**/result"}, t.TempDir()); !errors.Is(err, ErrGone) {
			t.Errorf("gone at %q: got %+v, %v", goesAt, got, err)
		}
	}
}

func TestAFailedListingIsNeverAnEmptyResult(t *testing.T) {
	client, a := startAgent(t, map[string]string{"out/result": "x"})
	a.intercept = func(w http.ResponseWriter, _ *http.Request, _, name string) bool {
		if name == "out" {
			w.WriteHeader(http.StatusInternalServerError)
		}
		return name == "out"
	}
	for _, pattern := range []string{"out", "out/result", "out/*", "*/result", "**/result", "{out,x}/result", "out/**"} {
		_, err := client.Collect(t.Context(), a.at(), []string{pattern}, t.TempDir())
		wantError(t, err, "500")
	}
}
