package artifacts

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"go.uber.org/goleak"

	"example.com/mesos-scheduler/job"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}

func sum(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

// A tree maps paths to content. A path that ends in / is a folder, content that
// starts with "-> " is a link, and content that starts with "#!" has the run bit.
type tree map[string]string

func (files tree) create(t *testing.T) (dir string) {
	t.Helper()
	dir = t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		switch target, isLink := strings.CutPrefix(content, "-> "); {
		case strings.HasSuffix(name, "/"):
			must(t, os.MkdirAll(path, 0o755))
		case isLink:
			must(t, os.Symlink(target, path))
		case strings.HasPrefix(content, "#!"):
			must(t, os.WriteFile(path, []byte(content), 0o700))
		default:
			must(t, os.WriteFile(path, []byte(content), 0o600))
		}
	}
	return dir
}

func newStore(t testing.TB) *Store {
	t.Helper()
	store, err := Open(filepath.Join(t.TempDir(), "state", "artifacts"))
	must(t, err)
	return store
}

func (s *Store) names(t *testing.T) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(s.dir)
	must(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func (s *Store) request(method, target string, header http.Header) *httptest.ResponseRecorder {
	request, response := httptest.NewRequest(method, target, nil), httptest.NewRecorder()
	request.Header = header
	s.Handler().ServeHTTP(response, request)
	return response
}

func (s *Store) fetch(f job.File) string {
	return s.request(http.MethodGet, URI("http://scheduler", f).Value, nil).Body.String()
}

func TestAddTakesACopy(t *testing.T) {
	dir, store := tree{"run.sh": "#!run", "it's 100% #1?.txt": "data", "exec": "program"}.create(t), newStore(t)
	script, data := filepath.Join(dir, "run.sh"), filepath.Join(dir, "it's 100% #1?.txt")
	spec := job.Spec{
		Files:    []job.File{{Source: script, Path: "bin/run.sh"}, {Source: data, Path: "it's 100% #1?.txt"}, {URL: "http://h/x", Path: "x"}},
		Executor: &job.File{Source: filepath.Join(dir, "exec"), Path: "exec", Executable: true},
	}
	must(t, store.Add(t.Context(), &spec))
	must(t, os.WriteFile(data, []byte("edited"), 0o600))

	equal(t, spec.Files, []job.File{
		{Source: script, Path: "bin/run.sh", SHA256: sum("#!run"), Executable: true},
		{Source: data, Path: "it's 100% #1?.txt", SHA256: sum("data")},
		{URL: "http://h/x", Path: "x"},
	})
	equal(t, store.fetch(spec.Files[1]), "data")
	equal(t, store.fetch(*spec.Executor), "program")
	equal(t, spec.Executor.Executable, true)
	equal(t, len(store.names(t)), 3)
}

func TestAddRefuses(t *testing.T) {
	dir, store := tree{"a": "a"}.create(t), newStore(t)
	for want, spec := range map[string]job.Spec{
		"upload it first":       {Files: []job.File{{Path: "a", SHA256: sum("a")}}},
		"no such file":          {Files: []job.File{{Path: "b", Source: filepath.Join(dir, "b")}}},
		"needs a name":          {Files: []job.File{{Path: ".", Source: filepath.Join(dir, "a")}}},
		"cannot be extracted":   {Files: []job.File{{Path: "x.tar", Source: dir, Extract: true}}},
		"program, not a folder": {Executor: &job.File{Path: "x", Source: dir}},
	} {
		wantError(t, store.Add(t.Context(), &spec), want)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	wantError(t, store.Add(ctx, &job.Spec{Files: []job.File{{Path: "a", Source: filepath.Join(dir, "a")}}}), "canceled")
	equal(t, store.names(t), nil)
}

func TestUpload(t *testing.T) {
	dir, store := tree{"d/a": "a"}.create(t), newStore(t)
	for _, name := range []string{"d", "d/a"} {
		f := job.File{Source: filepath.Join(dir, name), Path: name}
		must(t, Hash(t.Context(), &f))
		equal(t, store.Has(f.SHA256), false)
		var content bytes.Buffer
		must(t, WriteContent(&content, f))
		must(t, store.Put(f.SHA256, &content))
		must(t, store.Add(t.Context(), &job.Spec{Files: []job.File{{Path: name, SHA256: f.SHA256}}}))

		must(t, os.WriteFile(filepath.Join(dir, "d/a"), []byte("edited after "+name), 0o600))
		equal(t, errors.Is(WriteContent(io.Discard, f), ErrHashMismatch), true)
	}
}

func TestPutStoresNothingThatIsWrong(t *testing.T) {
	store := newStore(t)
	equal(t, errors.Is(store.Put(sum("a"), strings.NewReader("b")), ErrHashMismatch), true)
	equal(t, errors.Is(store.Put("../a", strings.NewReader("a")), ErrHashMismatch), true)
	broken := io.MultiReader(strings.NewReader("a"), iotest.ErrReader(io.ErrUnexpectedEOF))
	equal(t, errors.Is(store.Put(sum("a"), broken), io.ErrUnexpectedEOF), true)
	equal(t, store.names(t), nil)
	equal(t, store.Has(".."), false)
}

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) {
	f(p)
	return len(p), nil
}

func TestFileThatChangesWhileReadIsRefused(t *testing.T) {
	path := filepath.Join(tree{"big": strings.Repeat("x", 1<<20)}.create(t), "big")
	truncate := writerFunc(func([]byte) { must(t, os.Truncate(path, 1)) })
	equal(t, errors.Is(WriteContent(truncate, job.File{Source: path, Path: "big"}), errChanged), true)
}

func TestPrune(t *testing.T) {
	store, old := newStore(t), time.Now().Add(-48*time.Hour)
	for _, name := range []string{sum("kept"), sum("asked for"), sum("unused"), "tmp-crashed", "README"} {
		must(t, os.WriteFile(filepath.Join(store.dir, name), nil, 0o600))
		must(t, os.Chtimes(filepath.Join(store.dir, name), old, old))
	}
	must(t, store.Put(sum("new"), strings.NewReader("new")))
	equal(t, store.Has(sum("asked for")), true)
	must(t, store.Prune(func(sha string) bool { return sha == sum("kept") }, time.Now().Add(-time.Hour)))
	for content, want := range map[string]bool{"kept": true, "asked for": true, "new": true, "unused": false} {
		equal(t, store.Has(sum(content)), want)
	}
	equal(t, len(store.names(t)), 4)

	pruneAll := writerFunc(func([]byte) { must(t, store.Prune(func(string) bool { return false }, time.Now().Add(time.Hour))) })
	must(t, store.Put(sum("under way"), io.TeeReader(strings.NewReader("under way"), pruneAll)))
	equal(t, store.names(t), slices.Sorted(slices.Values([]string{"README", sum("under way")})))
}

func TestHandler(t *testing.T) {
	store, sha := newStore(t), sum("<html>0123")
	must(t, store.Put(sha, strings.NewReader("<html>0123")))
	must(t, os.WriteFile(filepath.Join(store.dir, "..", "state.db"), []byte("private"), 0o600))
	target := "/artifacts/" + sha + "/page.html"

	head := store.request(http.MethodHead, target, nil)
	equal(t, head.Body.Len(), 0)
	equal(t, head.Header().Get("Content-Length"), "10")
	equal(t, head.Header().Get("Content-Type"), "application/octet-stream")
	part := store.request(http.MethodGet, target, http.Header{"Range": {"bytes=7-"}})
	equal(t, part.Code, http.StatusPartialContent)
	equal(t, part.Body.String(), "123")
	equal(t, store.request(http.MethodGet, target, http.Header{"If-None-Match": {head.Header().Get("ETag")}}).Code, http.StatusNotModified)
	equal(t, store.request(http.MethodPut, target, nil).Code, http.StatusMethodNotAllowed)

	for _, target := range []string{
		"/", "/artifacts/", "/artifacts/" + sha, "/artifacts/" + sha + "/", "/artifacts/" + sum("other") + "/x",
		"/artifacts/../state.db", "/artifacts/..%2fstate.db/x", "/artifacts/" + sha + "/../../state.db",
	} {
		if got := store.request(http.MethodGet, target, nil); got.Code != http.StatusNotFound {
			t.Errorf("GET %s: %d %q", target, got.Code, got.Body)
		}
	}
}

// The bytes allocated per operation should not grow with the size of the file.
func BenchmarkAdd(b *testing.B) {
	for _, mib := range []int64{1, 256} {
		b.Run(fmt.Sprintf("%dMiB", mib), func(b *testing.B) {
			store, path := newStore(b), filepath.Join(b.TempDir(), "input")
			must(b, errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, mib<<20)))
			b.SetBytes(mib << 20)
			b.ReportAllocs()
			for b.Loop() {
				must(b, store.Add(b.Context(), &job.Spec{Files: []job.File{{Source: path, Path: "input"}}}))
			}
		})
	}
}
