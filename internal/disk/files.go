package disk

import (
	"errors"
	"os"

	"golang.org/x/sync/errgroup"
)

const (
	syncsAtOnce = 8
	// manyFiles is where one sync of a whole file system gets cheaper than one for
	// each file, though it also waits for what other programs have written.
	manyFiles = 64
)

// SyncFiles makes the content of some files on one file system durable.
func SyncFiles(paths []string) error {
	if len(paths) >= manyFiles {
		if err := syncFileSystem(paths[0]); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	var syncs errgroup.Group
	syncs.SetLimit(syncsAtOnce)
	for _, path := range paths {
		syncs.Go(func() error {
			file, err := os.Open(path)
			if err != nil {
				return err
			}
			return errors.Join(file.Sync(), file.Close())
		})
	}
	return syncs.Wait()
}
