package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"
)

const (
	// maxPageAnswer allows for 16 memory pages of 64 KiB, every byte escaped.
	maxPageAnswer = 8 << 20
	// askSize is the offset at which /files/read answers with the file's size.
	askSize = -1

	minPoll = 25 * time.Millisecond
	// maxPoll is short, as a line that is overwritten between two reads is lost.
	maxPoll = 200 * time.Millisecond
	// overlap is how much Follow reads again, to see that the file was not emptied meanwhile.
	overlap = 1 << 10
	// outageLimit is how long Follow waits for an agent that was answering,
	// which is enough for the agent to restart.
	outageLimit = time.Minute
)

// Copy streams a whole file to w.
func (c *Client) Copy(ctx context.Context, w io.Writer, at Location, name string) error {
	return c.get(ctx, request{limit: &c.copies, at: at, endpoint: "download", name: name}, func(body io.Reader) error {
		_, err := io.Copy(w, body)
		return err
	})
}

// page is an answer of /files/read.
type page struct {
	Data   rawString
	Offset int64
}

func (c *Client) pageRequest(at Location, name string, offset int64) request {
	return request{limit: &c.reads, at: at, endpoint: "read", name: name, query: fmt.Sprintf("&offset=%d", offset)}
}

// Size returns the length of a file.
func (c *Client) Size(ctx context.Context, at Location, name string) (int64, error) {
	var end page
	err := c.get(ctx, c.pageRequest(at, name, askSize), decodeInto(&end, maxPageAnswer))
	return end.Offset, err
}

// Tail returns the last maxBytes of a file, or all of a shorter one.
func (c *Client) Tail(ctx context.Context, at Location, name string, maxBytes int) ([]byte, error) {
	size, err := c.Size(ctx, at, name)
	if err != nil {
		return nil, err
	}
	var tail []byte
	for offset := max(0, size-int64(maxBytes)); offset < size; {
		var next page
		if err := c.get(ctx, c.pageRequest(at, name, offset), decodeInto(&next, maxPageAnswer)); err != nil {
			return nil, err
		}
		if len(next.Data) == 0 { // the file has shrunk
			break
		}
		wanted := min(int64(len(next.Data)), size-offset)
		tail = append(tail, next.Data[:wanted]...)
		offset += wanted
	}
	return tail, nil
}

// Pages returns a file on an agent.
func (c *Client) Pages(at Location, name string) Pages {
	return func(ctx context.Context, offset int64) ([]byte, int64, error) {
		var next page
		r := c.pageRequest(at, name, offset)
		err := c.send(ctx, r, decodeInto(&next, maxPageAnswer))
		if errors.Is(err, errNotFound) {
			return nil, 0, ErrNoFile
		}
		return next.Data, next.Offset, r.describe(err)
	}
}

// Follow is [Pages.Follow] for a file on an agent, whose whole sandbox may be gone.
func (c *Client) Follow(ctx context.Context, w io.Writer, at Location, name string, offset int64, ended func() bool) error {
	err := c.Pages(at, name).Follow(ctx, w, offset, ended)
	if errors.Is(err, ErrNoFile) {
		r := c.pageRequest(at, name, askSize)
		return r.describe(c.whatIsMissing(ctx, r))
	}
	return err
}

// Pages reads a piece of a file, which is empty at its end. Given a negative
// offset it returns the file's size instead. A file that is not there is ErrNoFile.
type Pages func(ctx context.Context, offset int64) (piece []byte, size int64, err error)

// Follow copies a growing file to w from offset on; a negative offset counts
// from the end. It returns once ended was true before a read that found nothing
// more. Until then it waits for a file that is not made yet, and for up to a
// minute for a source that has stopped answering. It calls ended often.
// A file that is emptied, as by `echo >/dev/stderr`, is followed from its new start.
func (read Pages) Follow(ctx context.Context, w io.Writer, offset int64, ended func() bool) error {
	if offset > 0 { // it may have been emptied since the caller got that far
		if _, size, err := read(ctx, askSize); err == nil && size < offset {
			offset = 0
		}
	}
	var lastAnswer time.Time
	var seen []byte // what comes just before offset
	for pause := minPoll; ; {
		last := ended()
		piece, size, err := read(ctx, max(offset-int64(len(seen)), askSize))
		if err == nil || errors.Is(err, ErrNoFile) {
			lastAnswer = time.Now()
		}
		switch {
		case err != nil:
			if last || errors.Is(err, errNotServed) || time.Since(lastAnswer) > outageLimit {
				return err
			}
		case offset < 0:
			offset = max(0, size+offset)
			continue
		case !bytes.HasPrefix(piece, seen):
			offset, seen = 0, nil
			continue
		case len(piece) > len(seen):
			if _, err := w.Write(piece[len(seen):]); err != nil {
				return err
			}
			offset += int64(len(piece) - len(seen))
			seen = piece[max(0, len(piece)-overlap):]
			pause, lastAnswer = minPoll, time.Now()
			continue
		case last:
			return nil
		}
		if err := sleepUnless(ctx, pause, ended); err != nil {
			return err
		}
		pause = min(2*pause, maxPoll)
	}
}

// sleepUnless wakes early when ended, so that a long pause between reads does
// not delay the end of a run.
func sleepUnless(ctx context.Context, pause time.Duration, ended func() bool) error {
	for ; pause > 0 && !ended(); pause -= minPoll {
		select {
		case <-time.After(minPoll):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}
