package results

import (
	"context"
	"errors"
	"syscall"
	"time"

	"example.com/mesos-scheduler/internal/blobs"
)

const (
	shortagePause = 20 * time.Millisecond
	// shortagePatience is short, since those who wait may hold the descriptors that the others wait for.
	shortagePatience = 3 * time.Second
)

// OutOfDescriptors reports whether an error only means that too many files are open at the moment.
func OutOfDescriptors(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE)
}

// IsPassing reports whether a failure to save is the scheduler's own, and worth waiting out for any time.
func IsPassing(err error) bool { return OutOfDescriptors(err) || errors.Is(err, blobs.ErrUnavailable) }

// waitOutShortage repeats do for a while if it lacks a file descriptor, so that one file does not undo the work on all others.
func waitOutShortage(ctx context.Context, do func() error) error {
	for deadline := time.Now().Add(shortagePatience); ; {
		if err := do(); !OutOfDescriptors(err) || time.Now().After(deadline) {
			return err
		}
		select {
		case <-time.After(shortagePause):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
