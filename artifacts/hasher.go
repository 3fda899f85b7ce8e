package artifacts

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"example.com/mesos-scheduler/internal/blobs"
	"example.com/mesos-scheduler/job"
)

const (
	// largeInput is the size from which a hash is worth remembering.
	largeInput = 1 << 20
	// An entry that has not been used for entryLifetime goes, at one in sweepOdds of the writes.
	entryLifetime = 90 * 24 * time.Hour
	sweepOdds     = 1000
)

// Hasher hashes local inputs. Its zero value reads each of them every time.
type Hasher struct {
	// IndexDir is a folder in which it remembers the hashes of large inputs, so
	// that one which has not changed is not read again. Processes may share it.
	IndexDir string
}

// Hash is [Hash], except that it may know the answer.
func (h Hasher) Hash(ctx context.Context, f *job.File) error {
	if f.Source == "" {
		return nil
	}
	anyHash := func(string) bool { return true }
	return h.recallOr(ctx, f, anyHash, func() error { return fill(ctx, io.Discard, f) })
}

// recallOr describes f from the index, if it is there with a usable hash. If not,
// read must describe it. The index only saves time, so its faults are misses.
func (h Hasher) recallOr(ctx context.Context, f *job.File, usable func(sha string) bool, read func() error) error {
	if h.IndexDir == "" {
		return read()
	}
	began := time.Now()
	before, err := takeStamp(ctx, *f)
	if err != nil || before.size < largeInput {
		return read()
	}
	entry := filepath.Join(h.IndexDir, before.name)
	content, _ := os.ReadFile(entry)
	if sha, same := strings.CutPrefix(string(content), before.sum+" "); same && blobs.IsHash(sha) && usable(sha) {
		describe(f, sha, before.info)
		_ = os.Chtimes(entry, began, began)
		return nil
	}
	if err := read(); err != nil {
		return err
	}
	if after, err := takeStamp(ctx, *f); err == nil && after.sum == before.sum && began.After(before.settled) {
		h.remember(entry, before.sum+" "+f.SHA256)
	}
	return nil
}

func (h Hasher) remember(entry, content string) {
	if os.MkdirAll(h.IndexDir, 0o700) != nil {
		return
	}
	temp, err := os.CreateTemp(h.IndexDir, blobs.TempPrefix)
	if err != nil {
		return
	}
	// What a crash or a full disk cuts short has no whole hash at its end, and is a miss.
	_, _ = temp.WriteString(content)
	if temp.Close() != nil || os.Rename(temp.Name(), entry) != nil {
		_ = os.Remove(temp.Name())
	}
	if rand.N(sweepOdds) == 0 {
		h.sweep()
	}
}

func (h Hasher) sweep() {
	shelf, err := blobs.Open(h.IndexDir) // the entries are named as blobs are
	if err != nil {
		return
	}
	unused := func(_ string, used time.Time) bool { return time.Since(used) > entryLifetime }
	_ = shelf.EachName(func(name string) error { return shelf.Remove(name, unused) })
}

// A stamp is what the file system says of an input, and of all that is in it.
type stamp struct {
	// name tells inputs apart, and sum changes whenever the content may have.
	name, sum string
	info      fs.FileInfo
	size      int64
	// settled is when the file system's clock has moved on from the last change.
	// Before that, a further edit could get the same time and go unseen.
	settled time.Time
}

// takeStamp relies on the inode's change time, which no program can set back, as git does.
func takeStamp(ctx context.Context, f job.File) (s stamp, err error) {
	if f.Source, err = filepath.Abs(f.Source); err != nil {
		return s, err
	}
	if s.info, err = os.Stat(f.Source); err != nil {
		return s, err
	}
	sum := sha256.New()
	add := func(e entry) error {
		fmt.Fprintf(sum, "%q %q %v\n", e.name, e.link, e.info.Mode())
		if !e.info.Mode().IsRegular() {
			return nil
		}
		var stat unix.Stat_t
		if err := unix.Stat(e.source, &stat); err != nil {
			return err
		}
		fmt.Fprintln(sum, stat.Dev, stat.Ino, stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano())
		tick := 50 * time.Millisecond
		if stat.Ctim.Nsec == 0 {
			tick = 2 * time.Second // that of FAT, the coarsest
		}
		if settled := time.Unix(stat.Ctim.Unix()).Add(tick); settled.After(s.settled) {
			s.settled = settled
		}
		s.size += stat.Size
		return nil
	}
	name := f.Source
	switch {
	case s.info.IsDir() && !f.Extract:
		name += "\x00" + f.Path // which is in its archive
		err = walkFolder(ctx, f, add)
	case s.info.Size() >= largeInput && f.Path != ".":
		err = add(entry{source: f.Source, info: s.info})
	}
	s.name, s.sum = fmt.Sprintf("%x", sha256.Sum256([]byte(name))), hex.EncodeToString(sum.Sum(nil))
	return s, err
}
