package blobs

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/mesos-scheduler/internal/record"
)

const (
	// markName is the file that says whose a place is. Two states in one place would remove each other's files.
	markName = "owner"
	// markPatience is how long a start waits for a bucket that the state has used before.
	markPatience = 2 * time.Second
)

// HomeRecord is the part of a database that says where its state's files are.
type HomeRecord interface {
	BlobHome() (record.BlobHome, error)
	SetBlobHome(record.BlobHome) error
}

// MakeHome makes this the place of a state. If the state has used another, its
// files are brought here. After a crash the same call goes on.
func (p *Place) MakeHome(ctx context.Context, db HomeRecord, logger *slog.Logger) error {
	home, err := db.BlobHome()
	switch {
	case err != nil || home.Location == "" && p.Location() == "":
		return err
	case !p.named:
		return fmt.Errorf("the state in %[1]s keeps its inputs and outputs in %[2]s; start with --blobs %[2]s, or bring them back into the state with --blobs %[1]s",
			p.config.StateDir, home.Location)
	case home.State == "":
		home.State = rand.Text()
		err = db.SetBlobHome(home)
	}
	if err == nil && p.Location() != "" {
		var here bool
		if here, err = p.isHome(ctx, home); here && home.Location != p.Location() {
			home.Location = p.Location() // the same folder, by another path
			err = db.SetBlobHome(home)
		}
		if errors.Is(err, ErrUnavailable) && home.Location == p.Location() {
			logger.Warn("starting without the inputs and outputs; what needs them waits", "cause", err)
			return nil
		} else if here && err == nil {
			return p.clearState(ctx)
		}
	}
	if err != nil {
		return err
	}
	return p.moveIn(ctx, home, db, logger)
}

func markOf(home record.BlobHome) string { return fmt.Sprintf("%s %d", home.State, home.Moves) }

// isHome reports whether the place has all files of a state. It refuses one that another state uses.
func (p *Place) isHome(ctx context.Context, home record.BlobHome) (bool, error) {
	if home.Location == p.Location() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, markPatience)
		defer cancel()
	}
	mark, err := p.readMark(ctx)
	switch owner, _, _ := strings.Cut(mark, " "); {
	case errors.Is(err, context.DeadlineExceeded):
		return false, fmt.Errorf("%w %s: no answer within %v", ErrUnavailable, p.Location(), markPatience)
	case err != nil:
		return false, err
	case mark == "" && home.Location != p.Location():
		return false, p.checkEmpty(ctx)
	case mark != "" && owner != home.State:
		return false, fmt.Errorf("%s has the inputs and outputs of another state, and each would remove the other's; give --blobs an empty folder or prefix", p.Location())
	}
	return mark == markOf(home) && home.Location != "", nil
}

// checkEmpty finds files with no mark, as in the directory of another state.
func (p *Place) checkEmpty(ctx context.Context) error {
	_, err := p.Modified(ctx, "state.db")
	if errors.Is(err, fs.ErrNotExist) {
		for _, err = range p.Names(ctx) {
			return errors.Join(err, fmt.Errorf("%s has inputs or outputs that are not of this state; give --blobs an empty folder or prefix", p.Location()))
		}
		return nil
	} else if err == nil {
		err = fmt.Errorf("%s is the directory of another state; give --blobs an empty folder or prefix", p.Location())
	}
	return err
}

// readMark returns "" if there is none.
func (p *Place) readMark(ctx context.Context) (string, error) {
	content, _, err := p.Get(ctx, markName)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	defer content.Close()
	mark, err := io.ReadAll(io.LimitReader(content, 256))
	return strings.TrimSpace(string(mark)), err
}

// Mark says, after all that was put before, that the place is that home. The state directory needs no mark.
func (p *Place) Mark(ctx context.Context, home record.BlobHome) error {
	if err := p.Sync(); err != nil || p.Location() == "" {
		return err
	}
	mark := markOf(home) + "\n"
	if err := p.Put(ctx, markName, strings.NewReader(mark), int64(len(mark))); err != nil {
		return err
	}
	return p.Sync()
}

// CheckUnused refuses a place that some state has used.
func (p *Place) CheckUnused(ctx context.Context) error {
	_, err := p.isHome(ctx, record.BlobHome{})
	return err
}

func (p *Place) moveIn(ctx context.Context, home record.BlobHome, db HomeRecord, logger *slog.Logger) error {
	config := p.config
	config.Location = home.Location
	old, err := OpenPlace(config)
	if err != nil {
		return err
	}
	defer old.Close()
	if home.Location != "" {
		if mark, err := old.readMark(ctx); err != nil {
			return err
		} else if mark != markOf(home) {
			return fmt.Errorf("the inputs and outputs of this state are no longer in %s; is it mounted? If they are lost, go on without them by writing the line %q to the file %q there",
				home.Location, markOf(home), markName)
		}
	}
	// No state has had 0 moves and a mark, so this one only reserves the place.
	if err := p.Mark(ctx, record.BlobHome{State: home.State}); err != nil {
		return err
	}
	copied, err := p.copyFrom(ctx, old, logger)
	if err != nil {
		return fmt.Errorf("cannot copy the inputs and outputs to %s; they are still where they were: %w", p, err)
	}
	home.Location, home.Moves = p.Location(), home.Moves+1
	if err := p.Mark(ctx, home); err != nil {
		return err
	}
	if err := db.SetBlobHome(home); err != nil {
		return err
	}
	if old.Location() != "" {
		logger.Info("this state no longer uses its earlier place of inputs and outputs; if it is a copy, its original still does", "place", old.Location(), "copied", copied)
	}
	return p.clearState(ctx)
}

func (p *Place) copyFrom(ctx context.Context, old *Place, logger *slog.Logger) (count int, _ error) {
	copies, ctx := errgroup.WithContext(ctx)
	copies.SetLimit(requestsAtOnce)
	for name, err := range old.Names(ctx) {
		if err != nil || ctx.Err() != nil {
			return count, errors.Join(copies.Wait(), err)
		}
		if count++; count == 1 {
			logger.Info("copying inputs and outputs", "from", old.String(), "to", p.String())
		}
		copies.Go(func() error {
			content, size, err := old.Get(ctx, name)
			if err != nil {
				return err
			}
			defer content.Close()
			return p.Put(ctx, name, content, size)
		})
	}
	return count, copies.Wait()
}

// clearState removes from the state directory what has been copied here.
func (p *Place) clearState(ctx context.Context) error {
	if p.bucket == nil {
		if err := os.RemoveAll(filepath.Join(p.config.StateDir, copiesFolder)); err != nil || p.Location() == "" {
			return err
		}
	}
	state := &Place{Files: folder(p.config.StateDir)}
	for name, err := range state.Names(ctx) {
		if err == nil {
			// A peer may have a state directory that was never this state's.
			if _, err = p.Modified(ctx, name); err == nil {
				err = state.Remove(ctx, name)
			}
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func sameFolder(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return a == b || errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
