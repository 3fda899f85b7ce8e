// Package blobs keeps bytes in files that are named by their SHA-256.
//
// The state has one such store, with two shelves: that of inputs, which package
// artifacts serves to whoever knows a hash, and below it that of outputs, which
// no hash alone must reach. A [Place] has both, and the kept ends of logs.
package blobs

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/mesos-scheduler/internal/disk"
)

// TempPrefix starts the name of a file that is still being written.
const TempPrefix = "tmp-"

var hashSyntax = regexp.MustCompile(`^[0-9a-f]{64}$`)

// IsHash reports whether text is a SHA-256 in lower-case hexadecimal.
func IsHash(text string) bool { return hashSyntax.MatchString(text) }

// Shelf is a folder of blobs. It is safe for concurrent use within one process.
type Shelf struct {
	dir   string
	names disk.SharedSync
	// place is nil for a shelf that stands alone, and remote is nil unless the place is a bucket.
	place  *Place
	remote *remote

	mu sync.Mutex
	// held counts, by file name, the holds that keep a file from being removed.
	held map[string]int
	// removals has the names that are being removed, each with a channel that is closed afterwards.
	removals map[string]chan struct{}
}

// Open returns the shelf in dir, which it creates if need be.
func Open(dir string) (*Shelf, error) {
	if _, err := os.Stat(dir); err != nil {
		if err = os.MkdirAll(dir, 0o700); err == nil {
			err = disk.SyncFolder(filepath.Dir(dir))
		}
		if err != nil {
			return nil, err
		}
	}
	return &Shelf{dir: dir, names: disk.SharedSync{Dir: dir}, held: map[string]int{}, removals: map[string]chan struct{}{}}, nil
}

// Dir returns the folder that blobs are written to.
func (s *Shelf) Dir() string { return s.dir }

// Open opens a blob for reading. It stays readable even if it is removed meanwhile.
func (s *Shelf) Open(sha string) (*os.File, error) {
	if !IsHash(sha) {
		return nil, fs.ErrNotExist
	}
	if s.remote != nil {
		return s.remote.open(sha)
	}
	return os.Open(filepath.Join(s.dir, sha))
}

// Scratch returns a file with the content and no name, which is gone once it is closed.
func (s *Shelf) Scratch(content []byte) (*os.File, error) {
	temp, err := os.CreateTemp(s.dir, TempPrefix)
	if err != nil {
		return nil, err
	}
	_ = os.Remove(temp.Name()) // or else a sweep does
	if _, err := temp.WriteAt(content, 0); err != nil {
		return nil, errors.Join(err, temp.Close())
	}
	return temp, nil
}

// Touch reports whether a blob is there, and sets its modification time to now.
func (s *Shelf) Touch(sha string) bool {
	if !IsHash(sha) {
		return false
	}
	s.hold(sha)
	defer s.release(sha)
	if s.remote != nil {
		return s.remote.touch(sha)
	}
	return s.touchFile(sha)
}

func (s *Shelf) touchFile(sha string) bool {
	now := time.Now()
	return os.Chtimes(filepath.Join(s.dir, sha), now, now) == nil
}

// Unwanted decides whether a blob, or a temporary file that a crash left, is to
// be removed. No Add or Touch can come between its answer and the removal.
type Unwanted func(name string, modified time.Time) bool

// Remove removes a file that is unwanted and that no batch holds.
func (s *Shelf) Remove(name string, unwanted Unwanted) error {
	return s.unlessHeld(name, func() error {
		if s.remote != nil && IsHash(name) {
			return s.remote.removeIfUnwanted(name, unwanted)
		}
		path := filepath.Join(s.dir, name)
		info, err := os.Stat(path)
		if err == nil && unwanted(name, info.ModTime()) && (s.place == nil || s.place.MayRemove()) {
			err = os.Remove(path)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

// EachName visits the names of all blobs and temporary files, without holding them all in memory.
func (s *Shelf) EachName(visit func(name string) error) error {
	for name, err := range folder(s.dir).List(context.Background(), "") {
		if err == nil && (IsHash(name) && s.remote == nil || strings.HasPrefix(name, TempPrefix)) {
			err = visit(name)
		}
		if err != nil {
			return err
		}
	}
	if s.remote != nil {
		return s.remote.eachName(visit)
	}
	return nil
}

// Batch adds blobs, and holds them until whatever refers to them has been
// committed. It is safe for concurrent use.
type Batch struct {
	shelf *Shelf
	// holds and staged are guarded by the shelf's lock.
	holds  []string
	staged []stagedBlob
	// sent is how many of the holds a Sync has put into the bucket.
	sent int
}

// NewBatch starts a batch, which the caller must release.
func (s *Shelf) NewBatch() *Batch { return &Batch{shelf: s} }

// Add stores what write writes, under the hash that it returns. The file gets
// that name only once all of it is on disk, so a crash cannot leave a part under
// the hash of the whole.
func (b *Batch) Add(write func(io.Writer) (sha string, err error)) error {
	s := b.shelf
	temp, err := s.createTemp()
	if err != nil {
		return err
	}
	defer s.discardTemp(temp)
	sha, err := write(temp)
	if err != nil {
		return err
	}
	written, err := temp.Stat()
	if err != nil || b.hold(sha, written.Size()) {
		return err
	}
	if err := temp.Sync(); err != nil {
		return err
	}
	return os.Rename(temp.Name(), filepath.Join(s.dir, sha))
}

// Adopt stores a file that is on disk and will never change again. Where the
// file system has hard links, that takes no room.
func (b *Batch) Adopt(path string) (sha string, err error) {
	if sha, err = HashFile(path); err != nil {
		return "", err
	}
	info, err := os.Stat(path)
	if err != nil || b.hold(sha, info.Size()) || os.Link(path, filepath.Join(b.shelf.dir, sha)) == nil {
		return sha, err
	}
	return sha, b.Add(func(w io.Writer) (string, error) { return sha, CopyFile(w, path) })
}

// hold keeps a blob from being removed, and reports whether it is there already.
func (b *Batch) hold(sha string, size int64) bool {
	s := b.shelf
	s.hold(sha)
	s.mu.Lock()
	b.holds = append(b.holds, sha)
	s.mu.Unlock()
	info, err := os.Stat(filepath.Join(s.dir, sha))
	return err == nil && info.Size() == size && s.touchFile(sha)
}

// Sync makes all that was added durable. Nothing may be added meanwhile.
func (b *Batch) Sync() error {
	if err := b.nameStaged(); err != nil {
		return err
	}
	if b.shelf.remote == nil {
		return b.shelf.names.Sync()
	}
	defer b.shelf.remote.trimIfGrown()
	err := b.shelf.remote.send(slices.Compact(slices.Sorted(slices.Values(b.holds[b.sent:]))))
	if err == nil {
		b.sent = len(b.holds)
	}
	return err
}

// Release ends the holds, and returns the hashes that were held.
func (b *Batch) Release() []string {
	b.discard(b.takeStaged())
	b.shelf.mu.Lock()
	released := b.holds
	b.holds, b.sent = nil, 0
	b.shelf.mu.Unlock()
	b.shelf.release(released...)
	return released
}

func (s *Shelf) createTemp() (*os.File, error) {
	name := TempPrefix + rand.Text()
	s.hold(name)
	temp, err := os.OpenFile(filepath.Join(s.dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		s.release(name)
	}
	return temp, err
}

// discardTemp ignores errors: a file that was kept has been synced and renamed, and a sweep finds any other.
func (s *Shelf) discardTemp(temp *os.File) {
	_ = temp.Close()
	_ = os.Remove(temp.Name())
	s.release(filepath.Base(temp.Name()))
}

// Hash passes on to w what produce writes, and returns its SHA-256.
func Hash(w io.Writer, produce func(io.Writer) error) (string, error) {
	hash := sha256.New()
	if err := produce(io.MultiWriter(w, hash)); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

// HashFile returns the SHA-256 of a file.
func HashFile(path string) (string, error) {
	return Hash(io.Discard, func(w io.Writer) error { return CopyFile(w, path) })
}

// CopyFile writes a file's content to w.
func CopyFile(w io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}
