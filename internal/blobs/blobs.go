// Package blobs keeps bytes in files that are named by their SHA-256.
//
// The state has one such store, with two shelves: that of inputs, which package
// artifacts serves to whoever knows a hash, and below it that of outputs, which
// no hash alone must reach.
package blobs

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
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

	mu sync.Mutex
	// held counts, by file name, the holds that keep a file from being removed.
	held map[string]int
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
	return &Shelf{dir: dir, names: disk.SharedSync{Dir: dir}, held: map[string]int{}}, nil
}

// Open opens a blob for reading. It stays readable even if it is removed meanwhile.
func (s *Shelf) Open(sha string) (*os.File, error) {
	if !IsHash(sha) {
		return nil, fs.ErrNotExist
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
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	return IsHash(sha) && os.Chtimes(filepath.Join(s.dir, sha), now, now) == nil
}

// Unwanted decides whether a blob, or a temporary file that a crash left, is to
// be removed. No Add or Touch can come between its answer and the removal.
type Unwanted func(name string, modified time.Time) bool

// Remove removes a file that is unwanted and that no batch holds.
func (s *Shelf) Remove(name string, unwanted Unwanted) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held[name] > 0 {
		return nil
	}
	path := filepath.Join(s.dir, name)
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if !unwanted(name, info.ModTime()) {
		return nil
	}
	return os.Remove(path)
}

// EachName visits the names of all blobs and temporary files, without holding them all in memory.
func (s *Shelf) EachName(visit func(name string) error) error {
	folder, err := os.Open(s.dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	for {
		names, err := folder.Readdirnames(1024)
		for _, name := range names {
			if IsHash(name) || strings.HasPrefix(name, TempPrefix) {
				if err := visit(name); err != nil {
					return err
				}
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// Batch adds blobs, and holds them until whatever refers to them has been
// committed. It is safe for concurrent use.
type Batch struct {
	shelf *Shelf
	// holds and staged are guarded by the shelf's lock.
	holds  []string
	staged []stagedBlob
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
	s.mu.Lock()
	s.held[sha]++
	b.holds = append(b.holds, sha)
	s.mu.Unlock()
	info, err := os.Stat(filepath.Join(s.dir, sha))
	return err == nil && info.Size() == size && s.Touch(sha)
}

// Sync makes all that was added durable.
func (b *Batch) Sync() error {
	if err := b.nameStaged(); err != nil {
		return err
	}
	return b.shelf.names.Sync()
}

// Release ends the holds, and returns the hashes that were held.
func (b *Batch) Release() []string {
	b.discard(b.takeStaged())
	b.shelf.mu.Lock()
	defer b.shelf.mu.Unlock()
	released := b.holds
	b.holds = nil
	for _, sha := range released {
		if b.shelf.held[sha]--; b.shelf.held[sha] == 0 {
			delete(b.shelf.held, sha)
		}
	}
	return released
}

func (s *Shelf) createTemp() (*os.File, error) {
	name := TempPrefix + rand.Text()
	s.mu.Lock()
	s.held[name] = 1
	s.mu.Unlock()
	temp, err := os.OpenFile(filepath.Join(s.dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		s.forgetTemp(name)
	}
	return temp, err
}

// discardTemp ignores errors: a file that was kept has been synced and renamed, and a sweep finds any other.
func (s *Shelf) discardTemp(temp *os.File) {
	_ = temp.Close()
	_ = os.Remove(temp.Name())
	s.forgetTemp(filepath.Base(temp.Name()))
}

func (s *Shelf) forgetTemp(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.held, name)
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
