package fetcher_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/ulikunitz/xz"

	"example.com/mesos-scheduler/internal/localcluster/fetcher"
)

type uri = mesos.CommandInfo_URI

func tarOf(headers ...tar.Header) []byte {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for _, header := range headers {
		_ = archive.WriteHeader(&header)
	}
	archive.Close()
	return out.Bytes()
}

func packed(content []byte, pack func(io.Writer) io.WriteCloser) []byte {
	var out bytes.Buffer
	w := pack(&out)
	_, _ = w.Write(content)
	w.Close()
	return out.Bytes()
}

func serve(t *testing.T) (url string, downloads *atomic.Int32) {
	withGzip := func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) }
	withXz := func(w io.Writer) io.WriteCloser { x, _ := xz.NewWriter(w); return x }
	plain := tarOf(tar.Header{Name: "d/run", Mode: 0o755})
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	header := &zip.FileHeader{Name: "d/run"}
	header.SetMode(0o755)
	_, _ = archive.CreateHeader(header)
	archive.Close()
	files := map[string][]byte{
		"/a.tgz": packed(plain, withGzip), "/a.TGZ": packed(plain, withGzip), "/a.txz": packed(plain, withXz), "/a.zip": zipped.Bytes(),
		"/a.gz": packed(nil, withGzip), "/up.tar": tarOf(tar.Header{Name: "d/../x"}), "/broken.tgz": []byte("text"),
		"/link.tar": tarOf(tar.Header{Name: "l", Typeflag: tar.TypeSymlink, Linkname: ".."}, tar.Header{Name: "l/x"}),
		"/1":        []byte("12345"), "/2": []byte("12345"), "/large": []byte("123456789"),
	}
	downloads = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			downloads.Add(1)
		}
		_, _ = w.Write(files[r.URL.Path])
	}))
	t.Cleanup(server.Close)
	return server.URL, downloads
}

// fetch returns the modes and names of the files in a new sandbox, or the error.
func fetch(t *testing.T, f *fetcher.Fetcher, user string, u uri) string {
	sandbox := t.TempDir()
	if err := f.Fetch(t.Context(), []uri{u}, user, sandbox); err != nil {
		return err.Error()
	}
	var files []string
	_ = fs.WalkDir(os.DirFS(sandbox), ".", func(path string, entry fs.DirEntry, _ error) error {
		if info, _ := entry.Info(); !info.IsDir() {
			files = append(files, fmt.Sprintf("%o %s", info.Mode(), path))
		}
		return nil
	})
	return strings.Join(files, ", ")
}

func TestNamesModesAndArchives(t *testing.T) {
	url, _ := serve(t)
	local := filepath.Join(t.TempDir(), "local")
	if err := os.WriteFile(local, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	yes := new(true)
	for _, c := range []struct {
		uri  uri
		want string
	}{
		{uri{Value: url + "/a.tgz"}, "644 a.tgz, 755 d/run"},
		{uri{Value: url + "/a.txz"}, "644 a.txz, 755 d/run"},
		{uri{Value: url + "/a.zip"}, "644 a.zip, 755 d/run"},
		{uri{Value: url + "/a.gz"}, "644 a, 644 a.gz"},
		{uri{Value: url + "/a.TGZ"}, "644 a.TGZ"},
		{uri{Value: url + "/a.tgz?sig=1"}, "644 a.tgz?sig=1"},
		{uri{Value: url + "/a.tgz", Executable: yes}, "755 a.tgz"},
		{uri{Value: url + "/a.tgz", OutputFile: new("x/b")}, "644 x/b"},
		{uri{Value: url + "/a.TGZ", OutputFile: new("x/b.tgz")}, "755 d/run, 644 x/b.tgz"},
		{uri{Value: url + "/a.tgz", OutputFile: new("x/b"), Cache: yes}, "755 d/run"},
		{uri{Value: url + "/a.TGZ", OutputFile: new("x/b.tgz"), Cache: yes}, "644 x/b.tgz"},
		{uri{Value: url + "/a.gz", Cache: yes}, "644 c1-a"},
		{uri{Value: "file://" + local}, "644 local"},
	} {
		if got := fetch(t, fetcher.New(t.TempDir(), 1<<20), "me", c.uri); got != c.want {
			t.Errorf("%v: got %s, want %s", &c.uri, got, c.want)
		}
	}
	for want, u := range map[string]uri{
		"Illegal characters": {Value: url + "/it's"},
		"missing path":       {Value: url},
		"illegal format":     {Value: url + "/a b"},
		"only http":          {Value: "hdfs://nowhere/a"},
		"inside the sandbox": {Value: url + "/1", OutputFile: new("../x")},
		"contains '..'":      {Value: url + "/up.tar"},
		"escapes":            {Value: url + "/link.tar"},
		"Failed to extract":  {Value: url + "/broken.tgz"},
	} {
		if got := fetch(t, fetcher.New(t.TempDir(), 0), "me", u); !strings.Contains(got, want) {
			t.Errorf("%v: got %s, want an error with %q", &u, got, want)
		}
	}
}

func TestCache(t *testing.T) {
	url, downloads := serve(t)
	f := fetcher.New(t.TempDir(), 8)
	var tasks sync.WaitGroup
	for range 10 {
		tasks.Go(func() { fetch(t, f, "me", uri{Value: url + "/1", Cache: new(true)}) })
	}
	tasks.Wait()
	for _, step := range []struct {
		why, user, name string
		total           int32
	}{
		{"tasks share a download", "me", "1", 1},
		{"what cannot fit is not cached", "me", "large", 2},
		{"and evicts nothing", "me", "1", 2},
		{"another file takes the room", "me", "2", 3},
		{"so the first is gone", "me", "1", 4},
		{"users do not share", "you", "1", 5},
	} {
		got := fetch(t, f, step.user, uri{Value: url + "/" + step.name, Cache: new(true)})
		if got != "644 "+step.name || downloads.Load() != step.total {
			t.Fatalf("%s: got %q after %d downloads, want %d", step.why, got, downloads.Load(), step.total)
		}
	}
}
