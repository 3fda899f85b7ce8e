package scheduler

import (
	"errors"
	"fmt"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/disk"
)

// The kinds of error, for errors.Is. An error's own text says what to do.
var (
	// ErrNotFound is a job, task, route, log or output that is not there.
	ErrNotFound = core.ErrNotFound
	// ErrConflict is a request that the state of a job rules out for now.
	ErrConflict = core.ErrConflict
	// ErrInvalid is a job, a setting or a state directory that cannot be used.
	ErrInvalid = core.ErrInvalid
	// ErrForbidden is a request of a server's user that is for an admin or for another owner to make.
	ErrForbidden = core.ErrForbidden
	// ErrUnreachable is a master that gave no answer.
	ErrUnreachable = errors.New("unreachable")
	// ErrRefused is a master that will not have this scheduler, or has given the framework to another.
	ErrRefused = errors.New("refused")
	// ErrHeld is what a scheduler refuses while its state, which was restored or copied, waits for [Scheduler.TakeOver]. It is an ErrConflict too.
	ErrHeld = fmt.Errorf("%w: held", ErrConflict)
	// ErrNoRoom is new work that is refused because the disk of the state is nearly full.
	ErrNoRoom = disk.ErrNoRoom
	// ErrClosed is a request to a scheduler that has stopped.
	ErrClosed = errors.New("the scheduler has stopped")
)

func invalidf(format string, args ...any) error { return core.Refuse(ErrInvalid, format, args...) }
