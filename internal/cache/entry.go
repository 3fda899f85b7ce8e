package cache

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"example.com/mesos-scheduler/internal/blobs"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/results"
	"example.com/mesos-scheduler/internal/sandbox"
)

// An entry's file has the bytes of outputs and logs, then its index as JSON,
// and then a trailer: the SHA-256 of the index, and the offset at which it starts.
const (
	trailerSize = sha256.Size + 8
	// maxIndexSize keeps a damaged trailer from making us read a large file into memory.
	maxIndexSize = 256 << 20
)

var (
	errDamaged  = errors.New("the entry is damaged")
	errTooLarge = errors.New("its results are larger than the cache")
	errCutShort = errors.New("its outputs may be cut short")
)

// index says what an entry holds.
type index struct {
	Key string `json:"key"`
	// Parts are what the key was made of.
	Parts     parts           `json:"parts"`
	Outputs   []storedOutput  `json:"outputs,omitempty"`
	Unmatched []string        `json:"unmatched,omitempty"`
	Logs      map[string]span `json:"logs,omitempty"`
	// Offsets say, by hash, where the bytes of outputs start.
	Offsets map[string]int64 `json:"offsets,omitempty"`
}

type storedOutput struct {
	record.Output
	// Name is the path, which may hold any bytes.
	Name []byte `json:"name"`
}

// span is a stretch of an entry's file.
type span struct {
	Offset int64  `json:"offset"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}

// entry is open, so it stays readable if it is pruned or replaced.
type entry struct {
	index
	file *os.File
}

func (f Folder) open(key string) (*entry, error) {
	file, err := os.Open(f.path(key + entrySuffix))
	if err != nil {
		return nil, err
	}
	e := &entry{file: file}
	if err := e.readIndex(); err != nil || e.Key != key {
		e.close()
		return nil, errDamaged
	}
	return e, nil
}

func (e *entry) close() { _ = e.file.Close() } // it was only read

func (e *entry) readIndex() error {
	end, err := e.file.Seek(-trailerSize, io.SeekEnd)
	if err != nil {
		return err
	}
	var trailer [trailerSize]byte
	if _, err := io.ReadFull(e.file, trailer[:]); err != nil {
		return err
	}
	start := binary.BigEndian.Uint64(trailer[sha256.Size:])
	if start > uint64(end) || uint64(end)-start > maxIndexSize {
		return errDamaged
	}
	text := make([]byte, uint64(end)-start)
	if _, err := e.file.ReadAt(text, int64(start)); err != nil {
		return err
	}
	if sha256.Sum256(text) != [sha256.Size]byte(trailer[:]) {
		return errDamaged
	}
	return json.Unmarshal(text, &e.index)
}

// manifest lists the outputs as those of an attempt.
func (e *entry) manifest(attempt record.AttemptID) *record.Manifest {
	manifest := &record.Manifest{Attempt: attempt}
	for _, stored := range e.Outputs {
		stored.Path = string(stored.Name)
		manifest.Outputs = append(manifest.Outputs, stored.Output)
	}
	return manifest
}

func (e *entry) spanOf(output record.Output) span {
	return span{e.Offsets[output.SHA256], output.Size, output.SHA256}
}

// delivery hands in the entry's outputs and logs as those of an attempt.
func (e *entry) delivery(attempt record.AttemptID) results.Delivery {
	d, spans := results.Delivery{Attempt: attempt, Unmatched: e.Unmatched, SmallInStore: true}, map[string]span{}
	for _, output := range e.manifest(attempt).Outputs {
		file := sandbox.Entry{Path: output.Path, Size: output.Size, Mode: results.ModeOf(output), LeftBecause: output.LeftBecause}
		if output.Folder {
			file.Mode |= fs.ModeDir
		}
		d.Outputs, spans[file.Path] = append(d.Outputs, file), e.spanOf(output)
	}
	if stdout, stderr := e.Logs["stdout"], e.Logs["stderr"]; stdout.Size+stderr.Size > 0 {
		// No output's path starts with a slash.
		d.Logs = &[2]sandbox.Entry{{Path: "/stdout", Size: stdout.Size}, {Path: "/stderr", Size: stderr.Size}}
		spans["/stdout"], spans["/stderr"] = stdout, stderr
	}
	d.Download = func(ctx context.Context, file sandbox.Entry, consume func(io.Reader) error) error {
		return errors.Join(e.read(spans[file.Path], consume), context.Cause(ctx))
	}
	return d
}

// read hands a span to consume, and fails afterwards if it was not what the index says.
func (e *entry) read(s span, consume func(io.Reader) error) error {
	sha, err := blobs.Hash(io.Discard, func(hash io.Writer) error {
		return consume(io.TeeReader(io.NewSectionReader(e.file, s.Offset, s.Size), hash))
	})
	if err == nil && sha != s.SHA256 {
		return errDamaged
	}
	return err
}

// entryWriter appends to an entry's file, up to a limit.
type entryWriter struct {
	buffer      *bufio.Writer
	size, limit int64
}

func (w *entryWriter) Write(p []byte) (int, error) {
	if w.size += int64(len(p)); w.size > w.limit {
		return 0, errTooLarge
	}
	return w.buffer.Write(p)
}

func (w *entryWriter) add(produce func(io.Writer) error) (span, error) {
	start := w.size
	sha, err := blobs.Hash(w, produce)
	return span{start, w.size - start, sha}, err
}

func (w *entryWriter) finish(i *index) error {
	text, err := json.Marshal(i)
	if err != nil {
		return err
	}
	sum := sha256.Sum256(text)
	if _, err := w.Write(binary.BigEndian.AppendUint64(slices.Concat(text, sum[:]), uint64(w.size))); err != nil {
		return err
	}
	return w.buffer.Flush()
}
