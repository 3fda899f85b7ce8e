package backup

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"example.com/mesos-scheduler/internal/blobs"
	"example.com/mesos-scheduler/internal/disk"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/store"
)

// draftFolder has the database until all else is there. So a restore that breaks off leaves no state.
const draftFolder = "restoring"

// Restore checks a backup, and then makes a held state of it.
func Restore(ctx context.Context, from io.ReadSeeker, into blobs.Config) (Contents, error) {
	if err := store.CheckVacant(into.StateDir); err != nil {
		return Contents{}, err
	}
	contents, err := Check(ctx, from)
	if err == nil {
		_, err = from.Seek(0, io.SeekStart)
	}
	if err == nil {
		err = os.MkdirAll(into.StateDir, 0o700)
	}
	if err != nil {
		return contents, err
	}
	place, err := blobs.OpenPlace(into)
	if err != nil {
		return contents, err
	}
	defer place.Close()
	if err := checkPlace(ctx, place, into.StateDir, &contents); err != nil {
		return contents, err
	}
	draft := filepath.Join(into.StateDir, draftFolder)
	if err := os.Mkdir(draft, 0o700); errors.Is(err, os.ErrExist) {
		return contents, fmt.Errorf("%s %w: a restore into it is under way, or was killed; in that case delete it", into.StateDir, store.ErrOccupied)
	} else if err != nil {
		return contents, err
	}
	defer os.RemoveAll(draft)
	if contents, err = unpack(ctx, from, place, draft); err == nil {
		err = finish(ctx, place, draft, contents.Header)
	}
	return contents, err
}

func checkPlace(ctx context.Context, place *blobs.Place, stateDir string, contents *Contents) error {
	size := contents.DatabaseSize
	if place.Location() != "" {
		if err := place.CheckUnused(ctx); err != nil {
			return err
		}
	}
	if place.Location() == "" || disk.Same(place.Location(), stateDir) {
		size += contents.Bytes
	}
	_, err := disk.NewRoom(stateDir).Claim(size)
	return err
}

// unpack checks the backup once more, since the file may have changed.
func unpack(ctx context.Context, from io.Reader, place *blobs.Place, draft string) (Contents, error) {
	contents, err := read(ctx, from, func(name string, content io.Reader, size int64) error {
		if name != databaseName {
			return place.Put(ctx, name, content, size)
		}
		file, err := os.OpenFile(filepath.Join(draft, databaseName), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return errors.Join(err, file.Sync(), file.Close())
	})
	for _, name := range contents.Damaged {
		err = errors.Join(err, place.Remove(ctx, name))
	}
	return contents, err
}

func finish(ctx context.Context, place *blobs.Place, draft string, header Header) error {
	// Under a new name, the state is refused the place of the server that it came from, which may still run.
	home := record.BlobHome{Location: place.Location(), State: rand.Text(), Moves: 1}
	if err := store.Detach(draft, home, record.Hold{Restored: header.Taken}); err != nil {
		return err
	}
	if err := place.Mark(ctx, home); err != nil {
		return err
	}
	stateDir := filepath.Dir(draft)
	if err := store.CheckVacant(stateDir); err != nil { // a server may have been started meanwhile
		return err
	}
	if err := os.Rename(filepath.Join(draft, databaseName), filepath.Join(stateDir, databaseName)); err != nil {
		return err
	}
	return disk.SyncFolder(stateDir)
}
