package cli

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
)

func TestDownloadWritesNothingOutsideItsFolder(t *testing.T) {
	isolateUser(t)
	for _, c := range []struct{ job, output string }{{"a", "../../../escaped"}, {"a", "../1/other-task"}, {"..", "escaped"}, {"link", "escaped"}, {"a", "cut-short"}} {
		server := http.NewServeMux()
		server.HandleFunc("/api/v1/jobs/{job}", func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"id": 1, "name": %q, "outputs": ["*"]}`, c.job)
		})
		server.HandleFunc("/api/v1/jobs/1/tasks", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"tasks": [{"index": 0}]}`) })
		server.HandleFunc("/api/v1/jobs/1/tasks/0/outputs", func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"outputs": [{"path": %q}]}`, c.output)
		})
		server.HandleFunc("/api/v1/jobs/1/tasks/0/outputs/", func(w http.ResponseWriter, _ *http.Request) {
			if c.output == "cut-short" {
				w.Header().Set("Content-Length", "100")
			}
			fmt.Fprint(w, "content")
		})
		mock, dir := httptest.NewServer(server), t.TempDir()
		into := filepath.Join(dir, "into")
		mustNotFail(t, errors.Join(os.Mkdir(into, 0o700), os.Symlink(dir, filepath.Join(into, "link"))))
		if err := (&downloadCmd{Job: "a", Into: into, clientFlags: clientFlags{Server: mock.URL}}).Run(t.Context()); err == nil {
			t.Errorf("%v: no error", c)
		}
		mock.Close()
		mustNotFail(t, filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				t.Errorf("%v: wrote %s", c, path)
			}
			return err
		}))
	}
}
