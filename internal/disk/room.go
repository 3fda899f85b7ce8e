// Package disk keeps files from filling the disk that the state is on, and
// makes new names durable.
package disk

import (
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"
)

// ErrNoRoom is wrapped by the errors of a [Room].
var ErrNoRoom = errors.New("the disk is short of room")

// maxReserve is what stays free for the state file on a disk of over ten times that size.
const maxReserve = 256 << 20

// Room shares out the free space of a disk, less a reserve. It is safe for concurrent use.
type Room struct {
	dir string

	mu sync.Mutex
	// promised is what open claims have yet to write.
	promised int64
}

// NewRoom returns the room on the disk that holds dir.
func NewRoom(dir string) *Room { return &Room{dir: dir} }

// Check returns an error if less than the reserve is free.
func (r *Room) Check() error { return r.fits(0) }

func (r *Room) fits(size int64) error {
	var stat unix.Statfs_t
	if err := unix.Statfs(r.dir, &stat); err != nil {
		return fmt.Errorf("cannot tell how much room %s has: %w", r.dir, err)
	}
	block := uint64(stat.Bsize)
	free, reserve := stat.Bavail*block, min(maxReserve, stat.Blocks*block/10)
	if free >= reserve+uint64(size) {
		return nil
	}
	err := fmt.Errorf("%w: %s has %s free, and keeps a reserve of %s", ErrNoRoom, r.dir, humanize.IBytes(free), humanize.IBytes(reserve))
	if size > 0 {
		err = fmt.Errorf("%w, so %s more do not fit", err, humanize.IBytes(uint64(size)))
	}
	return err
}

// Claim sets room aside for writes of the given size. The caller must release it.
func (r *Room) Claim(size int64) (*Claim, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if size > 0 {
		if err := r.fits(r.promised + size); err != nil {
			return nil, err
		}
	}
	r.promised += size
	return &Claim{room: r, left: size}, nil
}

// Claim is room that has been set aside. It is safe for concurrent use.
type Claim struct {
	room *Room
	left int64
}

// Writer charges the claim for what is written to w. Past the claim, writes go on while there is room.
func (c *Claim) Writer(w io.Writer) io.Writer { return chargedWriter{w, c} }

// Release gives back what has not been written.
func (c *Claim) Release() {
	c.room.mu.Lock()
	defer c.room.mu.Unlock()
	c.room.promised -= c.left
	c.left = 0
}

func (c *Claim) charge(size int64) error {
	c.room.mu.Lock()
	defer c.room.mu.Unlock()
	if size > c.left {
		if err := c.room.fits(c.room.promised + size - c.left); err != nil {
			return err
		}
		size = c.left
	}
	c.left -= size
	c.room.promised -= size
	return nil
}

type chargedWriter struct {
	w     io.Writer
	claim *Claim
}

func (w chargedWriter) Write(p []byte) (int, error) {
	if err := w.claim.charge(int64(len(p))); err != nil {
		return 0, err
	}
	return w.w.Write(p)
}
