package results

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"example.com/mesos-scheduler/internal/blobs"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/sandbox"
)

const (
	// tailSize is how much of each log of a failed attempt outlives its sandbox.
	tailSize = 64 << 10
	// keptAttempts keeps an instance in a crash loop from filling the disk with logs.
	keptAttempts = 128
	// maxLastLine is in characters.
	maxLastLine = 200
)

// LastLine is the last that an attempt said. It is empty if it said nothing.
type LastLine struct {
	Text string
	// From is "stdout" or "stderr".
	From string
}

// KeepLogs reads the end of the logs of an attempt that did not succeed, and
// returns its last line, even with an error. Without a results folder it also saves them.
func (k *Keeper) KeepLogs(ctx context.Context, attempt record.AttemptID, at sandbox.Location, started bool) (last LastLine, err error) {
	whole, err := k.config.Store.Logs(attempt)
	if err != nil {
		return last, err
	}
	save := k.config.ResultsDir == "" && whole == nil
	for _, stream := range []string{"stderr", "stdout"} {
		if last.Text != "" && !save {
			break
		}
		var tail []byte
		readErr := waitOutShortage(ctx, func() (err error) {
			if whole != nil {
				tail, err = k.tailOfWhole(ctx, whole, stream)
			} else {
				tail, err = k.config.Sandboxes.Tail(ctx, at, stream, tailSize)
			}
			return err
		})
		if readErr != nil && !errors.Is(readErr, sandbox.ErrNoFile) {
			return last, readErr
		}
		if text := lastLine(tail, started); text != "" && last.Text == "" {
			last = LastLine{text, stream}
		}
		if save {
			err = errors.Join(err, waitOutShortage(ctx, func() error { return k.saveTail(ctx, attempt, stream, tail) }))
		}
	}
	return last, err
}

// lastLine leaves out blank lines and those of Mesos. An attempt that never
// started has none of its own, but the fetcher may have said why.
func lastLine(tail []byte, started bool) string {
	line := ""
	if !started {
		line = sandbox.LaunchFailure(tail)
	}
	if line == "" {
		var own bytes.Buffer
		filter := sandbox.WithoutMesosLines(&own)
		_, _ = filter.Write(tail) // a buffer cannot fail
		_ = filter.Close()
		text := bytes.TrimSpace(own.Bytes())
		line = string(bytes.TrimSpace(text[bytes.LastIndexAny(text, "\r\n")+1:]))
	}
	// Both ends of a long line are kept, since either may tell it from others.
	characters := []rune(strings.ToValidUTF8(line, "\uFFFD"))
	if len(characters) > maxLastLine {
		return string(characters[:maxLastLine/2]) + "…" + string(characters[len(characters)-maxLastLine/2+1:])
	}
	return string(characters)
}

func (k *Keeper) saveTail(ctx context.Context, attempt record.AttemptID, stream string, tail []byte) error {
	room, err := k.room.Claim(int64(len(tail)) + blockSize)
	if err != nil {
		return err
	}
	defer room.Release()
	place, old := k.config.Place, attempt
	if old.Number -= keptAttempts; old.Number > 0 && place.MayRemove() {
		_ = place.Remove(ctx, tailName(old, stream)) // or else it goes with its job
	}
	return place.Put(ctx, tailName(attempt, stream), bytes.NewReader(tail), int64(len(tail)))
}

// SavedLog returns the end of an attempt's "stdout" or "stderr", if KeepLogs has saved it.
func (k *Keeper) SavedLog(ctx context.Context, attempt record.AttemptID, stream string) ([]byte, bool) {
	content, _, err := k.config.Place.Get(ctx, tailName(attempt, stream))
	if err != nil {
		return nil, false
	}
	defer content.Close()
	tail, err := io.ReadAll(content)
	return tail, err == nil
}

func logsOf(id record.JobID) string { return fmt.Sprintf("%s/%d", blobs.LogsFolder, id) }

func tailName(attempt record.AttemptID, stream string) string {
	return fmt.Sprintf("%s/%s/%d.%d", logsOf(attempt.Job), stream, attempt.Index, attempt.Number)
}
