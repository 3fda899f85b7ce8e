package sandbox

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// brought is what patterns bring: files with their content, empty folders with a slash, and what was left with the reason.
type brought struct {
	files, left map[string]string
	unmatched   []string
}

func bring(t *testing.T, client *Client, a *agent, patterns ...string) (brought, error) {
	entries, unmatched, err := client.Match(t.Context(), a.at(), patterns)
	got := brought{map[string]string{}, map[string]string{}, unmatched}
	for i := 0; i < len(entries) && err == nil; i++ {
		entry := entries[i]
		delete(got.files, path.Dir(entry.Path)+"/")
		switch {
		case entry.LeftBecause != "":
			got.left[entry.Path] = entry.LeftBecause
		case entry.Mode.IsDir():
			got.files[entry.Path+"/"] = ""
		default:
			err = client.Download(t.Context(), a.at(), entry, func(body io.Reader) error {
				data, err := io.ReadAll(body)
				got.files[entry.Path] = string(data)
				return err
			})
			if left, ok := errors.AsType[Uncopyable](err); ok {
				got.left[entry.Path], err = left.Reason, nil
			}
		}
	}
	return got, err
}

func (b brought) want(t *testing.T, files, left map[string]string) {
	t.Helper()
	if !maps.Equal(b.files, files) {
		t.Errorf("got %.40q, want %.40q", b.files, files)
	}
	if !maps.EqualFunc(b.left, left, strings.Contains) {
		t.Errorf("left are %q, want %q", b.left, left)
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
		{"out/*/", "out/deep/d.png", ". ./out ./out/deep", ""},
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
		got, err := bring(t, client, a, strings.Fields(test.patterns)...)
		must(t, err)
		want := map[string]string{}
		for name := range strings.FieldsSeq(test.saved) {
			if want[name] = ""; !strings.HasSuffix(name, "/") {
				want[name] = name
			}
		}
		got.want(t, want, nil)
		slices.Sort(a.browsed)
		browsed := strings.Join(slices.Compact(a.browsed), " ")
		if browsed != test.browsed || strings.Join(got.unmatched, " ") != test.unmatched {
			t.Errorf("%s: got %+v after browsing %s", test.patterns, got, browsed)
		}
	}
}

func TestOddNamesSurvive(t *testing.T) {
	files := map[string]string{"a b+c%41#?&;.txt": "1", `dir\x/[1]{a,b}*`: "2", "日本/-\n\"": noise(200_000), "..x": "", "run.sh": "#!/bin/sh"}
	if runtime.GOOS == "linux" {
		files["caf\xe9/\xff"] = "not UTF-8"
	}
	client, a := startAgent(t, files)
	for _, patterns := range [][]string{{"**"}, {"*/*", "*.*"}} {
		got, err := bring(t, client, a, patterns...)
		must(t, err)
		got.want(t, files, nil)
	}
}

func TestWhatCannotBeSentIsLeftWithItsReason(t *testing.T) {
	client, a := startAgent(t, map[string]string{"out/real": "data", "out/locked": "", "out/vanishes": "", "../outside/secret": "not the task's"})
	must(t, syscall.Mkfifo(filepath.Join(a.dir, "out/pipe"), 0o644))
	for link, target := range map[string]string{"link": "real", "dangling": "nowhere", "far": "../../outside", "farfile": "../../outside/secret"} {
		must(t, os.Symlink(target, filepath.Join(a.dir, "out", link)))
	}
	a.intercept = func(w http.ResponseWriter, _ *http.Request, _, name string) bool {
		switch name {
		case "out/locked":
			http.Error(w, "open: Permission denied.", http.StatusInternalServerError)
		case "out/vanishes":
			w.WriteHeader(http.StatusNotFound)
		default:
			return false
		}
		return true
	}
	left := map[string]string{"out/far": "out of the sandbox", "out/farfile": "out of the sandbox", "out/pipe": "a pipe"}
	got, err := bring(t, client, a, "out/pipe", "out/farfile", "out/far", "out/far/*", "*.png")
	if got.want(t, nil, left); err != nil || !slices.Equal(got.unmatched, []string{"*.png"}) {
		t.Errorf("got %+v, %v", got, err)
	}
	got, err = bring(t, client, a, "out")
	must(t, err)
	left["out/locked"], left["out/vanishes"] = "may not read", "vanished"
	got.want(t, map[string]string{"out/real": "data", "out/link": "data"}, left)
}

func TestALoopOfLinksIsLeftAndTheRestComes(t *testing.T) {
	files := map[string]string{"loop/file": "1", "loop/sub/other": "2"}
	client, a := startAgent(t, files)
	left := map[string]string{}
	for link, target := range map[string]string{"loop/a": ".", "loop/b": ".", "loop/sub/up": "..", "loop/sub/root": "../.."} {
		must(t, os.Symlink(target, filepath.Join(a.dir, link)))
		left[link] = "a link to a folder above it"
	}
	for _, pattern := range []string{"loop", "**", "**/{file,other}"} {
		got, err := bring(t, client, a, pattern)
		must(t, err)
		got.want(t, files, left)
	}
}

func TestADeepTreeComesDownToTheLimit(t *testing.T) {
	// The folders of the first chain all look alike, as those of a loop do.
	files, deep := map[string]string{strings.Repeat("a/", 60) + "file": "alike"}, ""
	for level := range maxDepth {
		deep += string(rune('b'+level%2)) + string(rune('a'+level/2%26)) + "/"
	}
	files[deep+"file"] = "deep"
	client, a := startAgent(t, files)
	for folder := path.Dir(deep); folder != "."; folder = path.Dir(folder) {
		must(t, os.Truncate(touch(t, filepath.Join(a.dir, folder, "mark")), int64(len(folder))))
	}
	writeFiles(t, a.dir, map[string]string{deep + "deeper/file": ""})
	got, err := bring(t, client, a, "**/file")
	must(t, err)
	got.want(t, files, map[string]string{deep + "deeper": "more than 256 folders deep"})
}

func touch(t *testing.T, file string) string {
	must(t, os.WriteFile(file, nil, 0o644))
	return file
}

func TestUncollectable(t *testing.T) {
	client, a := startAgent(t, map[string]string{"file": ""})
	for pattern, words := range map[string]string{
		"": "not a glob", "[": "not a glob", "/etc/*": "not a glob", "a/../../*": "not a glob", "{../a,b}/x": "not a path inside",
	} {
		_, err := bring(t, client, a, pattern)
		wantError(t, err, ErrUncollectable.Error(), words)
	}
}

func TestEntriesAreCounted(t *testing.T) {
	client, a := startAgent(t, map[string]string{"a": "", "folder/b": ""})
	nearlyFull := newTree(t.Context(), func(folder string) ([]entry, error) { return client.browse(t.Context(), a.at(), folder) })
	nearlyFull.entries = maxEntries - 2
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
		_, err := bring(t, client, a, "*")
		wantError(t, err, "not in that folder")
	}
}

func TestAPartOfAFileNeverPassesForTheWhole(t *testing.T) {
	for _, length := range []string{"10", "4"} { // cut off, and shorter than listed
		client, a := startAgent(t, map[string]string{"result": "0123456789"})
		a.intercept = func(w http.ResponseWriter, _ *http.Request, endpoint, _ string) bool {
			if endpoint == "download" {
				w.Header().Set("Content-Length", length)
				fmt.Fprint(w, "0123")
			}
			return endpoint == "download"
		}
		_, err := bring(t, client, a, "*")
		wantError(t, err, `"result"`)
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
		if got, err := bring(t, client, a, "**/result"); !errors.Is(err, ErrGone) {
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
		_, err := bring(t, client, a, pattern)
		wantError(t, err, "500")
	}
}
