package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"example.com/mesos-scheduler/internal/backup"
	"example.com/mesos-scheduler/internal/blobs"
	"example.com/mesos-scheduler/internal/secrets"
	"example.com/mesos-scheduler/internal/store"
)

type restoreCmd struct {
	File  string `arg:"" help:"A file that backup has written."`
	State string `required:"" placeholder:"DIR" help:"The state directory to make. It must not have a state."`
	Blobs string `placeholder:"DIR|s3://BUCKET/PREFIX" help:"An empty place for the inputs and outputs, as for serve (default: the state)."`
}

func (*restoreCmd) Help() string {
	return `It checks the whole file before it writes. A server on the new state starts held: it shows what it has and leaves the cluster alone, until an admin runs take-over.

Example:

  scheduler restore scheduler.tar --state /var/lib/scheduler`
}

func (c *restoreCmd) Run(ctx context.Context) error {
	if c.State == "" {
		return usagef("--state needs a directory")
	}
	if info, err := os.Stat(c.File); err == nil && !info.Mode().IsRegular() || c.File == "-" {
		return usagef("%s is not a file; restore needs one, since it checks all of it before it writes", c.File)
	}
	file, err := os.Open(c.File)
	if err != nil {
		return usageError{err}
	}
	defer file.Close()
	contents, err := backup.Restore(ctx, file, blobs.Config{Location: c.Blobs, StateDir: c.State})
	if errors.Is(err, backup.ErrUnusable) || errors.Is(err, store.ErrOccupied) {
		return usageError{err}
	} else if err != nil {
		return err
	}
	serve := "scheduler serve --state " + shellWord(c.State)
	if c.Blobs != "" {
		serve += " --blobs " + shellWord(c.Blobs)
	}
	fmt.Println("restored", describeBackup(&contents))
	if contents.Secrets > 0 {
		fmt.Printf("the key for secrets is not in a backup, and this one has %s: copy the key to %s, or give serve --secrets-key-file or --forget-lost-secrets\n",
			count(contents.Secrets, "secret"), filepath.Join(c.State, secrets.KeyInState))
	} else {
		fmt.Println("the key for secrets is not in a backup, but this one has no secret")
	}
	fmt.Println("the server's token is not either: serve makes a new one, unless you give it the old; users' tokens still work")
	fmt.Printf("next, with the flags for your cluster: %s\nit starts held, and `scheduler take-over` shows what going on would do\n", serve)
	warnOfDamage(&contents)
	return nil
}
