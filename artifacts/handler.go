package artifacts

import (
	"errors"
	"io/fs"
	"net/http"
	"regexp"
	"time"

	"example.com/mesos-scheduler/internal/blobs"
)

var artifactPath = regexp.MustCompile(`^/artifacts/([0-9a-f]{64})/[^/]+$`)

// Handler serves GET and HEAD of /artifacts/<sha256>/<name>, with Range and
// ETag, and nothing else. The hash alone picks the content: the name is there
// for the fetcher, which goes by its suffix.
//
// The fetcher cannot send a token, so whoever knows a hash can read its content.
func (s *Store) Handler() http.Handler { return http.HandlerFunc(s.serve) }

func (s *Store) serve(w http.ResponseWriter, r *http.Request) {
	match := artifactPath.FindStringSubmatch(r.URL.Path)
	if match == nil {
		http.NotFound(w, r)
		return
	}
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "artifacts are read-only", http.StatusMethodNotAllowed)
		return
	}
	sha := match[1]
	file, err := s.shelf.Open(sha)
	if errors.Is(err, fs.ErrNotExist) {
		http.NotFound(w, r)
		return
	}
	if err != nil {
		status := http.StatusInternalServerError
		if inPath, ok := errors.AsType[*fs.PathError](err); ok {
			err = inPath.Err
		} else if errors.Is(err, blobs.ErrUnavailable) {
			status, err = http.StatusServiceUnavailable, blobs.ErrUnavailable
		}
		http.Error(w, "the artifact cannot be read: "+err.Error(), status)
		return
	}
	defer file.Close()
	header := w.Header()
	header.Set("ETag", `"`+sha+`"`)
	header.Set("Cache-Control", "private, max-age=31536000, immutable")
	// A browser must never run a user's file as a page of this host.
	header.Set("Content-Type", "application/octet-stream")
	header.Set("X-Content-Type-Options", "nosniff")
	http.ServeContent(w, r, "", time.Time{}, file)
}
