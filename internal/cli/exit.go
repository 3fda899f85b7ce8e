package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"example.com/mesos-scheduler/internal/plain"
	"example.com/mesos-scheduler/scheduler"
)

// The exit statuses, which scripts rely on.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitUnreachable = 3
	exitTimedOut    = 124 // as timeout(1) does
	exitInterrupted = 130
)

// usageError is a bad flag or job file.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// exitError is a status whose cause has been shown already.
type exitError int

func (e exitError) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// report shows an error, and returns the exit status for it.
func report(err error) int {
	if err == nil {
		return 0
	}
	if status, shown := errors.AsType[exitError](err); shown {
		return int(status)
	}
	if errors.Is(err, context.Canceled) {
		return exitInterrupted
	}
	out := plain.Writer(os.Stderr)
	defer out.Close()
	fmt.Fprintln(out, "scheduler:", err)
	return exitStatus(err)
}

func exitStatus(err error) int {
	_, usage := errors.AsType[usageError](err)
	switch {
	case errors.Is(err, errTimedOut):
		return exitTimedOut
	case errors.Is(err, scheduler.ErrUnreachable), errors.Is(err, scheduler.ErrRefused), errors.Is(err, scheduler.ErrForbidden):
		return exitUnreachable
	case usage, errors.Is(err, scheduler.ErrInvalid), errors.Is(err, scheduler.ErrNotFound), errors.Is(err, scheduler.ErrConflict):
		return exitUsage
	}
	return exitFailed
}
