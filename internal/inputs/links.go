package inputs

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"strconv"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
)

const (
	// LinkPrefix starts the paths that [Links] serves.
	LinkPrefix = "/outputs/"
	// PackedFolder is where a sandbox gets the archives that the fetcher cannot unpack.
	PackedFolder = job.ArchiveFolder + "/packed"
)

// Links makes and serves the URLs from which a task gets other jobs' outputs.
//
// The fetcher cannot send a token, so a URL says what it stands for, and is
// signed. Nothing is remembered of it, and so it outlasts a restart.
type Links struct {
	Finder *Finder
	// BaseURL is where agents reach ServeHTTP.
	BaseURL string
	// Key signs the URLs.
	Key    []byte
	Open   OutputOpener
	Logger *slog.Logger
}

// link is what a URL stands for: one file, or a part of an archive.
type link struct {
	SHA256  string     `json:"sha256,omitempty"`
	Archive *selection `json:"archive,omitempty"`
	Part    part       `json:"part,omitempty"`
	// Digest gives other content another URL, since an agent never checks what it has cached.
	Digest string `json:"digest,omitempty"`
}

// URIs returns what makes Mesos's fetcher put a task's [Handover] in its sandbox. Names that
// are not ASCII come in archives that stay in PackedFolder, and packed reports whether there are any.
func (l *Links) URIs(version *record.Version, in *record.Inputs, index int) (uris []mesos.CommandInfo_URI, packed bool, _ error) {
	handover, err := l.Finder.Handover(version, in, index)
	uris = l.fileURIs(handover.Files)
	for i, archive := range handover.Archives {
		for _, p := range []part{asciiNames, otherNames} {
			if archive.sizes[p] > 0 {
				uris, packed = append(uris, l.archiveURI(archive, p, i)), packed || p == otherNames
			}
		}
	}
	return uris, packed, err
}

// WorkerURIs is URIs for a worker, which unpacks any name, and fetches once what is for all tasks.
func (l *Links) WorkerURIs(version *record.Version, in *record.Inputs, index int) (forTask, forAll []mesos.CommandInfo_URI, _ error) {
	handover, err := l.Finder.Handover(version, in, index)
	forTask = l.fileURIs(handover.Files)
	for i, archive := range handover.Archives {
		if archive.Task != nil {
			forTask = append(forTask, l.archiveURI(archive, allNames, i))
		} else {
			forAll = append(forAll, l.archiveURI(archive, allNames, len(forAll)))
		}
	}
	return forTask, forAll, err
}

func (l *Links) fileURIs(files []record.Output) (uris []mesos.CommandInfo_URI) {
	for _, file := range files {
		uris = append(uris, mesos.CommandInfo_URI{Value: l.url(link{SHA256: file.SHA256}, "file"),
			OutputFile: &file.Path, Executable: &file.Executable, Extract: new(false)})
	}
	return uris
}

func (l *Links) archiveURI(archive Archive, p part, number int) mesos.CommandInfo_URI {
	folder := job.ArchiveFolder
	if p == otherNames {
		folder = PackedFolder
	}
	return mesos.CommandInfo_URI{Value: l.url(link{Archive: &archive.selection, Part: p, Digest: archive.Digest}, "outputs.tar"),
		OutputFile: new(fmt.Sprintf("%s/outputs-%d.tar", folder, number)), Extract: new(p != otherNames), Cache: new(true)}
}

// url ends in a name because the fetcher goes by its suffix.
func (l *Links) url(to link, name string) string {
	content, _ := json.Marshal(to) // strings and numbers cannot fail
	text := base64.RawURLEncoding.EncodeToString(content)
	return l.BaseURL + LinkPrefix + l.sign(text) + "/" + text + "/" + name
}

func (l *Links) sign(text string) string {
	mac := hmac.New(sha256.New, l.Key)
	mac.Write([]byte(text))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

func (l *Links) parse(path string) (to link, ok bool) {
	pieces := strings.Split(strings.TrimPrefix(path, LinkPrefix), "/")
	if len(pieces) != 3 || !hmac.Equal([]byte(pieces[0]), []byte(l.sign(pieces[1]))) {
		return to, false
	}
	content, err := base64.RawURLEncoding.DecodeString(pieces[1])
	return to, err == nil && json.Unmarshal(content, &to) == nil
}

func (l *Links) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	to, ok := l.parse(r.URL.Path)
	if !ok {
		http.NotFound(w, r)
		return
	}
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "outputs are read-only", http.StatusMethodNotAllowed)
		return
	}
	// A browser must never run a user's file as a page of this host.
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	serve := l.serveFile
	if to.Archive != nil {
		serve = l.serveArchive
	}
	if err := serve(w, r, to); errors.Is(err, fs.ErrNotExist) {
		http.Error(w, "these outputs have changed or been deleted", http.StatusGone)
	} else if err != nil {
		l.Logger.Warn("cannot read outputs for a task", "error", err)
		http.Error(w, "the outputs cannot be read", http.StatusInternalServerError)
	}
}

func (l *Links) serveFile(w http.ResponseWriter, r *http.Request, to link) error {
	content, err := l.Open(to.SHA256)
	if err != nil {
		return err
	}
	defer content.Close()
	if r.Method == http.MethodGet {
		_, err = io.Copy(w, content)
		l.abortOn(r, err)
	}
	return nil
}

func (l *Links) serveArchive(w http.ResponseWriter, r *http.Request, to link) error {
	archive, err := l.Finder.archive(*to.Archive)
	if err != nil {
		return err
	}
	if archive.Digest != to.Digest {
		return fs.ErrNotExist
	}
	w.Header().Set("Content-Length", strconv.FormatInt(archive.length(to.Part), 10)) // an agent caches nothing without it
	if r.Method == http.MethodGet {
		l.abortOn(r, l.Finder.writeArchive(w, archive.selection, to.Part, l.Open))
	}
	return nil
}

// abortOn breaks the connection, so that a part of an answer is not taken for the whole.
func (l *Links) abortOn(r *http.Request, err error) {
	if err == nil {
		return
	}
	if r.Context().Err() == nil {
		l.Logger.Warn("cannot send outputs to a task", "error", err)
	}
	panic(http.ErrAbortHandler)
}
