package backup

import (
	"archive/tar"
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"

	"example.com/mesos-scheduler/internal/blobs"
	"example.com/mesos-scheduler/internal/store"
)

// maxNote bounds the header and the checksum, which are read into memory.
const maxNote = 64 << 10

// ErrUnusable is wrapped by the error of a file that cannot be restored.
var ErrUnusable = errors.New("the backup cannot be used")

func unusable(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrUnusable, fmt.Sprintf(format, args...))
}

// Contents describes a backup that has been read to its end.
type Contents struct {
	Header
	// Files and Bytes count the inputs, outputs and logs.
	Files               int
	Bytes, DatabaseSize int64
	// Damaged names the inputs and outputs that the server's own store had damaged.
	Damaged []string
}

// Check reads a whole backup, and fails unless it is as it was written.
func Check(ctx context.Context, from io.Reader) (Contents, error) {
	return read(ctx, from, func(_ string, content io.Reader, _ int64) error {
		_, err := io.Copy(io.Discard, content)
		return err
	})
}

// read hands the database and each other file to take, which must read all of it.
func read(ctx context.Context, from io.Reader, take func(name string, content io.Reader, size int64) error) (c Contents, err error) {
	archive, sum := tar.NewReader(bufio.NewReaderSize(contextReader{ctx, from}, bufferSize)), newChecksum()
	if c.Header, err = readHeader(archive, sum); err != nil {
		return c, err
	}
	for first := true; ; first = false {
		file, err := archive.Next()
		switch {
		case err != nil:
			return c, explain(err)
		case file.Typeflag != tar.TypeReg, first != (file.Name == databaseName), !first && file.Name != checksumName && !blobs.IsName(file.Name):
			return c, unusable("it has a file %.100q, which is no part of a state", file.Name)
		case file.Name == checksumName:
			return c, readChecksum(archive, sum)
		case first:
			c.DatabaseSize = file.Size
		default:
			c.Files, c.Bytes = c.Files+1, c.Bytes+file.Size
		}
		sha, err := sum.pass(file.Name, archive, func(content io.Reader) error { return take(file.Name, content, file.Size) })
		if err != nil {
			return c, explain(err)
		}
		if named := path.Base(file.Name); blobs.IsHash(named) && named != sha {
			c.Damaged = append(c.Damaged, file.Name)
		}
	}
}

func readHeader(archive *tar.Reader, sum checksum) (header Header, _ error) {
	file, err := archive.Next()
	if err == nil && file.Name != headerName || errors.Is(explain(err), ErrUnusable) {
		return header, unusable("it was not written by scheduler backup; if it is compressed, unpack it first")
	}
	var text []byte
	if err == nil {
		_, err = sum.pass(headerName, archive, func(content io.Reader) (err error) {
			text, err = io.ReadAll(io.LimitReader(content, maxNote))
			return err
		})
	}
	switch {
	case err != nil:
		return header, explain(err)
	case json.Unmarshal(text, &header) != nil:
		return header, unusable("its header is damaged")
	case header.Format > store.Format:
		return header, unusable("it has format %d, of a newer release; use that release", header.Format)
	}
	return header, nil
}

func readChecksum(archive *tar.Reader, sum checksum) error {
	stored, err := io.ReadAll(io.LimitReader(archive, maxNote))
	if err != nil {
		return explain(err)
	}
	if !bytes.Equal(stored, sum.sum()) {
		return unusable("it does not match its checksum, so it has been damaged")
	}
	if _, err = archive.Next(); err == nil {
		return unusable("more follows its checksum")
	} else if err != io.EOF { //nolint:errorlint // a wrapped EOF is a download that broke off
		return explain(err)
	}
	return nil
}

// explain leaves the errors of disks and networks as they are.
func explain(err error) error {
	switch err { //nolint:errorlint // as above
	case io.EOF, io.ErrUnexpectedEOF:
		return unusable("it has been cut short")
	case tar.ErrHeader, tar.ErrFieldTooLong:
		return unusable("it has been damaged")
	}
	return err
}

// contextReader lets an interrupt stop the reading of a large file.
type contextReader struct {
	ctx context.Context
	io.Reader
}

func (c contextReader) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.Reader.Read(p)
}
