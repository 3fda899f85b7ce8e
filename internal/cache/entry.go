package cache

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"

	"example.com/mesos-scheduler/internal/blobs"
	"example.com/mesos-scheduler/internal/record"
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

// manifest is nil for a task that had no outputs.
func (e *entry) manifest(attempt record.AttemptID) *record.Manifest {
	if len(e.Outputs) == 0 {
		return nil
	}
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

// copy writes a span to w, and fails afterwards if it was not what the index says.
func (e *entry) copy(w io.Writer, s span) error {
	sha, err := blobs.Hash(w, func(w io.Writer) error {
		_, err := io.CopyN(w, io.NewSectionReader(e.file, s.Offset, s.Size), s.Size)
		return err
	})
	if errors.Is(err, io.EOF) || err == nil && sha != s.SHA256 {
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
