// Package results owns what is brought home from attempts: their outputs, and
// the end of the logs of those that failed.
//
// An attempt's outputs are a manifest, which is committed together with the
// attempt's end, and bytes, which are stored by hash before that. So a task never
// has the files of two attempts, or a part of one. The steps are:
//
//  1. [Keeper.Collect] downloads the bytes, and holds them.
//  2. The core takes the manifest into a commit, or drops it if it comes too late.
//  3. [Keeper.Settle] ends the hold. Bytes that no committed manifest refers to go.
//
// A [Folder] turns manifests into the files that a user sees, for `run` and for `download`.
package results

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"sync"

	"example.com/mesos-scheduler/internal/blobs"
	"example.com/mesos-scheduler/internal/disk"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/sandbox"
	"example.com/mesos-scheduler/internal/store"
)

// Config sets up a Keeper.
type Config struct {
	StateDir string
	// Place has the bytes of outputs and logs.
	Place *blobs.Place
	// ResultsDir, if set, gets a copy of each task's outputs, in <job name>/<index>/.
	ResultsDir string
	Layout     Layout
	// OldResultsDir is the ResultsDir that the state was last used with.
	OldResultsDir string
	Store         *store.Store
	Sandboxes     *sandbox.Client
	Logger        *slog.Logger
}

// Keeper keeps the results of one state directory. It is safe for concurrent use.
type Keeper struct {
	config Config
	bytes  *blobs.Shelf
	room   *disk.Room

	mu      sync.Mutex
	folders map[record.JobID]*jobFolder
}

// Open brings a state of an older format up to date, and finishes what a crash
// left undone in the results folder. The snapshot is that of the store.
func Open(config Config, snapshot *record.Snapshot) (*Keeper, error) {
	return open(config, snapshot, func() {})
}

// open calls afterStep wherever a crash during an upgrade would leave different files.
func open(config Config, snapshot *record.Snapshot, afterStep func()) (k *Keeper, err error) {
	k = &Keeper{config: config, bytes: config.Place.Outputs, room: disk.NewRoom(config.Place.Outputs.Dir()), folders: map[record.JobID]*jobFolder{}}
	if err := k.upgrade(snapshot, afterStep); err != nil {
		return nil, fmt.Errorf("cannot bring the state in %s to format %d; the next start goes on from here: %w", config.StateDir, store.Format, err)
	}
	for i := range snapshot.Jobs {
		if err := k.recoverFolder(&snapshot.Jobs[i]); err != nil {
			return nil, errors.Join(err, k.Close())
		}
	}
	return k, nil
}

// OpenOutput opens the bytes of a file of a committed manifest.
func (k *Keeper) OpenOutput(output record.Output) (*os.File, error) {
	file, err := k.bytes.Open(output.SHA256)
	if errors.Is(err, fs.ErrNotExist) {
		return k.openSmall(output.SHA256)
	}
	return file, err
}

// Opener reads the bytes of outputs for a process that has no Keeper, as a peer that stands by.
func Opener(place *blobs.Place, records *store.Store) func(sha string) (io.ReadCloser, error) {
	k := &Keeper{config: Config{Store: records}, bytes: place.Outputs}
	return func(sha string) (io.ReadCloser, error) { return k.OpenOutput(record.Output{SHA256: sha}) }
}

// CheckRoom returns an error that wraps [disk.ErrNoRoom] if the disk of the state, or that of the outputs, is down to its reserve.
func (k *Keeper) CheckRoom() error {
	if err := disk.NewRoom(k.config.StateDir).Check(); err != nil {
		return err
	}
	return k.room.Check()
}

// Close finishes the results folders. Nothing else may be under way.
func (k *Keeper) Close() (err error) {
	for id := range k.folders {
		err = errors.Join(err, k.closeFolder(id))
	}
	return err
}
