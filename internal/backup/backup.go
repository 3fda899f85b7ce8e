// Package backup writes a whole state as one file, and makes a state of one.
//
// The file is a tar archive: a header, the database, each input, output and
// kept log under its name in the state, and last a checksum of all that.
package backup

import (
	"archive/tar"
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"time"

	"example.com/mesos-scheduler/internal/blobs"
	"example.com/mesos-scheduler/internal/store"
)

const (
	headerName   = "mesos-scheduler-backup.json"
	databaseName = "state.db"
	checksumName = "checksum"
	bufferSize   = 256 << 10
)

// Header is the first file of a backup.
type Header struct {
	// Format is that of the state.
	Format int       `json:"format"`
	Taken  time.Time `json:"taken"`
	// Secrets counts those in the database, which are of no use without their key.
	Secrets int `json:"secrets"`
}

// Write writes a backup of a state that is in use.
//
// Files are stored before the commit that names them, and none is removed while this runs.
// So those that are listed after the database was copied include all that the copy names.
func Write(ctx context.Context, to io.Writer, db *store.Store, place *blobs.Place) error {
	defer place.KeepAll()()
	secrets, err := db.Secrets()
	if err != nil {
		return err
	}
	w := newWriter(to)
	header, err := json.Marshal(Header{Format: store.Format, Taken: w.taken, Secrets: len(secrets)})
	if err == nil {
		err = w.add(headerName, bytes.NewReader(header), int64(len(header)))
	}
	if err == nil {
		err = w.addOpened(databaseName, db.Copy)
	}
	if err != nil {
		return err
	}
	for name, err := range place.Names(ctx) {
		if err == nil {
			err = w.addOpened(name, func() (io.ReadCloser, int64, error) { return place.Get(ctx, name) })
		}
		// A file may be gone if its removal had begun, and so nothing named it.
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return w.finish()
}

type writer struct {
	taken   time.Time
	buffer  *bufio.Writer
	archive *tar.Writer
	checksum
}

func newWriter(to io.Writer) *writer {
	buffer := bufio.NewWriterSize(to, bufferSize)
	return &writer{time.Now().UTC().Truncate(time.Second), buffer, tar.NewWriter(buffer), newChecksum()}
}

func (w *writer) addOpened(name string, open func() (io.ReadCloser, int64, error)) error {
	content, size, err := open()
	if err != nil {
		return err
	}
	defer content.Close()
	return w.add(name, content, size)
}

func (w *writer) add(name string, content io.Reader, size int64) error {
	if err := w.archive.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: w.taken}); err != nil {
		return err
	}
	_, err := w.pass(name, content, func(content io.Reader) error {
		_, err := io.CopyBuffer(w.archive, content, w.scratch)
		return err
	})
	return err
}

func (w *writer) finish() error {
	sum := w.sum()
	if err := w.add(checksumName, bytes.NewReader(sum), int64(len(sum))); err != nil {
		return err
	}
	return errors.Join(w.archive.Close(), w.buffer.Flush())
}

// checksum is the SHA-256 of what sha256sum prints for the files, in their order.
type checksum struct {
	list    hash.Hash
	scratch []byte
}

func newChecksum() checksum { return checksum{sha256.New(), make([]byte, bufferSize)} }

// pass counts a file in, and returns its SHA-256. consume must read all of it.
func (c checksum) pass(name string, content io.Reader, consume func(io.Reader) error) (string, error) {
	sha, err := blobs.Hash(io.Discard, func(hash io.Writer) error { return consume(io.TeeReader(content, hash)) })
	fmt.Fprintf(c.list, "%s  %s\n", sha, name)
	return sha, err
}

func (c checksum) sum() []byte { return append(hex.AppendEncode(nil, c.list.Sum(nil)), '\n') }
