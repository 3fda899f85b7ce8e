// Package files serves sandboxes as a Mesos agent's /files API does.
package files

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"os"
	"os/user"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"example.com/mesos-scheduler/internal/localcluster/wire"
)

const maxRead = 64 << 10

var sandboxPath = regexp.MustCompile(`(?s)^/*frameworks/([^/]+)/executors/([^/]+)/runs/([^/]+)(.*)$`)

// Handler serves /files/browse, /files/read and /files/download.
type Handler struct {
	// Find returns the folder of a sandbox, or "" if there is none.
	Find func(framework, executor, run string) string

	owners sync.Map // names of users and groups, which are slow to look up
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	asked := r.URL.Query().Get("path")
	local, answer := h.resolve(asked)
	if answer == nil {
		switch path.Base(r.URL.Path) {
		case "browse":
			answer = h.browse(w, asked, local)
		case "read":
			answer = read(w, r, local)
		case "download":
			answer = download(w, local)
		default:
			answer = &wire.Answer{Status: http.StatusNotFound}
		}
	}
	if answer == nil {
		return
	}
	if answer.Status == http.StatusNotFound && path.Base(r.URL.Path) == "download" {
		answer.Body = "404 Not Found."
	}
	answer.Write(w)
}

// resolve returns the file that a path names, if it is inside a sandbox.
func (h *Handler) resolve(asked string) (string, *wire.Answer) {
	if asked == "" {
		return "", wire.BadRequest("Expecting 'path=value' in query.\n")
	}
	var dir string
	parts := sandboxPath.FindStringSubmatch(asked)
	if parts != nil {
		dir = h.Find(parts[1], parts[2], parts[3])
	}
	if dir == "" {
		return "", &wire.Answer{Status: http.StatusNotFound}
	}
	sandbox, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", failure(err)
	}
	local, err := filepath.EvalSymlinks(sandbox + parts[4])
	if err != nil {
		return "", failure(err)
	}
	if !strings.HasPrefix(local+"/", sandbox+"/") {
		return "", wire.BadRequest("'%s' is inaccessible.\n", asked)
	}
	return local, nil
}

func failure(err error) *wire.Answer {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return &wire.Answer{Status: http.StatusNotFound}
	}
	return &wire.Answer{Status: http.StatusInternalServerError, Body: err.Error() + ".\n"}
}

// open opens a regular file, and does not hang on a named pipe.
func open(local, verb string) (*os.File, int64, *wire.Answer) {
	info, err := os.Stat(local)
	switch {
	case err != nil:
		return nil, 0, failure(err)
	case info.IsDir():
		return nil, 0, wire.BadRequest("Cannot %s a directory.\n", verb)
	case !info.Mode().IsRegular():
		return nil, 0, wire.BadRequest("Cannot %s a special file.\n", verb)
	}
	file, err := os.Open(local)
	if err != nil {
		return nil, 0, failure(err)
	}
	return file, info.Size(), nil
}

func download(w http.ResponseWriter, local string) *wire.Answer {
	file, size, answer := open(local, "download")
	if answer != nil {
		return answer
	}
	defer file.Close()
	if name := filepath.Base(local); strings.ContainsAny(name, "\r\n") { // Mesos does not escape it, as net/http would
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			defer conn.Close()
			fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\nContent-Disposition: attachment; filename=%s\r\nContent-Length: %d\r\n\r\n", name, size)
			_, _ = io.CopyN(conn, file, size)
			return nil
		}
	}
	mediaType, _, _ := strings.Cut(mime.TypeByExtension(filepath.Ext(local)), ";")
	w.Header().Set("Content-Type", cmp.Or(mediaType, "application/octet-stream"))
	w.Header().Set("Content-Disposition", "attachment; filename="+filepath.Base(local))
	w.Header().Set("Content-Length", strconv.FormatInt(size, 10))
	_, _ = io.CopyN(w, file, size) // The client sees a body that is cut short.
	return nil
}

func read(w http.ResponseWriter, r *http.Request, local string) *wire.Answer {
	offset, answer := number(r, "offset")
	if answer != nil {
		return answer
	}
	length, answer := number(r, "length")
	if answer != nil {
		return answer
	}
	file, size, answer := open(local, "read")
	if answer != nil {
		return answer
	}
	defer file.Close()
	if offset == -1 {
		offset, length = size, 0
	}
	if length == -1 || length > maxRead {
		length = maxRead
	}
	data, err := io.ReadAll(io.NewSectionReader(file, offset, length))
	if err != nil {
		return failure(err)
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"data":"%s","offset":%d}`, escape(data), offset)
	return nil
}

func number(r *http.Request, name string) (int64, *wire.Answer) {
	n, err := strconv.ParseInt(cmp.Or(r.URL.Query().Get(name), "-1"), 10, 64)
	if err != nil {
		return 0, wire.BadRequest("Failed to parse %s: %v.\n", name, err)
	}
	if n < -1 {
		return 0, wire.BadRequest("Negative %s provided: %d.\n", name, n)
	}
	return n, nil
}

// escape copies bytes that are not UTF-8 into the JSON string, as Mesos does,
// where encoding/json would replace them.
func escape(data []byte) (out []byte) {
	for _, b := range data {
		if i := strings.IndexByte("\"\\\b\f\n\r\t", b); i >= 0 {
			out = append(out, '\\', `"\bfnrt`[i])
		} else if b < ' ' {
			out = fmt.Appendf(out, `\u%04X`, b)
		} else {
			out = append(out, b)
		}
	}
	return out
}

type fileInfo struct {
	GID   string          `json:"gid"`
	Mode  string          `json:"mode"`
	MTime json.Number     `json:"mtime"` // Mesos writes whole seconds with a fraction
	NLink json.Number     `json:"nlink"`
	Path  json.RawMessage `json:"path"`
	Size  int64           `json:"size"`
	UID   string          `json:"uid"`
}

func (h *Handler) browse(w http.ResponseWriter, asked, local string) *wire.Answer {
	entries, err := os.ReadDir(local)
	if err != nil && !errors.Is(err, syscall.ENOTDIR) {
		return failure(err)
	}
	listing := []fileInfo{}
	for _, entry := range entries {
		info, err := os.Stat(filepath.Join(local, entry.Name()))
		if err != nil {
			continue // Mesos too follows links, and leaves out the broken ones.
		}
		stat := info.Sys().(*syscall.Stat_t)
		owner := h.owner(stat.Uid, stat.Gid)
		listing = append(listing, fileInfo{
			Path:  json.RawMessage(`"` + string(escape([]byte(strings.TrimSuffix(asked, "/")+"/"+entry.Name()))) + `"`),
			Mode:  kind(info.Mode()) + info.Mode().Perm().String()[1:],
			MTime: json.Number(fmt.Sprintf("%d.0", info.ModTime().Unix())),
			NLink: json.Number(fmt.Sprint(stat.Nlink)),
			Size:  info.Size(), UID: owner.user, GID: owner.group,
		})
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(listing) // The client may have left.
	return nil
}

func kind(mode fs.FileMode) string {
	switch mode.Type() {
	case 0:
		return "-"
	case fs.ModeDir:
		return "d"
	case fs.ModeNamedPipe:
		return "p"
	case fs.ModeSocket:
		return "s"
	default:
		return "c"
	}
}

type owner struct{ user, group string }

func (h *Handler) owner(uid, gid uint32) owner {
	ids := owner{fmt.Sprint(uid), fmt.Sprint(gid)}
	if names, ok := h.owners.Load(ids); ok {
		return names.(owner)
	}
	names := ids
	if u, err := user.LookupId(ids.user); err == nil {
		names.user = u.Username
	}
	if g, err := user.LookupGroupId(ids.group); err == nil {
		names.group = g.Name
	}
	h.owners.Store(ids, names)
	return names
}
