package workers

import (
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"example.com/mesos-scheduler/internal/blobs"
	"example.com/mesos-scheduler/internal/workers/channel"
)

const binaryPrefix = "/workers/binary/"

// binary is the program that workers run. It is held open, so that an upgrade of the file changes nothing until a restart.
type binary struct {
	file *os.File
	size int64
	// route has its hash, under which agents cache it. Only a scheduler that launches a worker pays for that.
	route func() (string, error)
}

func openBinary(path string) (*binary, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err == nil && (!info.Mode().IsRegular() || info.Size() == 0) {
		err = errors.New(path + " is not a program")
	}
	b := &binary{}
	if err == nil {
		b.file, err = os.Open(path)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the binary for workers: %w", err)
	}
	b.size = info.Size()
	b.route = sync.OnceValues(func() (string, error) {
		sha, err := blobs.Hash(io.Discard, func(w io.Writer) error {
			_, err := io.Copy(w, b.content())
			return err
		})
		return binaryPrefix + sha + "/" + channel.BinaryName, err
	})
	return b, nil
}

// isStatic reports whether it is a program for Linux that needs no library.
func (b *binary) isStatic() bool {
	program, err := elf.NewFile(b.file)
	return err == nil && !slices.ContainsFunc(program.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
}

// StaticBinary returns the URL of the binary if that runs in any image, and otherwise "".
func (h *Hub) StaticBinary() string {
	if h.binary != nil && h.binary.isStatic() {
		if route, err := h.binary.route(); err == nil {
			return h.config.Builder.BaseURL + route
		}
	}
	h.config.Logger.Warn("under the Mesos containerizer, a command that is a list starts in its image's WORKDIR, if there is one, away from its inputs and outputs: " +
		"write it as one line, or give --worker-binary a build of this program for Linux with CGO_ENABLED=0")
	return ""
}

func (b *binary) content() io.ReadSeeker { return io.NewSectionReader(b.file, 0, b.size) }

func (b *binary) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if route, err := b.route(); err != nil || r.URL.Path != route {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeContent(w, r, "", time.Time{}, b.content())
}
