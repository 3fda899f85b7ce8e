package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"

	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/internal/backup"
	"example.com/mesos-scheduler/internal/disk"
)

type backupCmd struct {
	File        string `arg:"" help:"The file to write, or - for standard output."`
	clientFlags `embed:""`
}

func (*backupCmd) Help() string {
	return `The file has all jobs, users and schedules, with the inputs and outputs. It leaves out the key for secrets and the server's token. The server goes on working meanwhile. An earlier backup of that name is replaced only once the new one has been checked.

Examples:

  scheduler backup scheduler.tar
  scheduler backup - | zstd > scheduler.tar.zst`
}

func (c *backupCmd) Run(ctx context.Context) error {
	client, err := c.client()
	if err != nil {
		return err
	}
	var contents backup.Contents
	switch {
	case c.File != "-":
		contents, err = c.save(ctx, client)
	case term.IsTerminal(int(os.Stdout.Fd())):
		err = usagef("a backup is not for a terminal; name a file, or add a pipe")
	default:
		contents, err = receiveBackup(ctx, client, os.Stdout)
	}
	if err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "backed up", describeBackup(&contents))
	if contents.Secrets > 0 {
		fmt.Fprintln(os.Stderr, "the key for secrets is not in a backup; keep a copy of it apart")
	}
	warnOfDamage(&contents)
	return nil
}

func (c *backupCmd) save(ctx context.Context, client *api.Client) (contents backup.Contents, err error) {
	if info, err := os.Stat(c.File); c.File == "" || err == nil && !info.Mode().IsRegular() {
		return contents, usagef("%q is not a file; name one, or - for standard output", c.File)
	}
	dir := filepath.Dir(c.File)
	draft, err := os.CreateTemp(dir, ".scheduler-backup-")
	if err != nil {
		return contents, usagef("cannot write %s: %v", c.File, errors.Unwrap(err))
	}
	defer os.Remove(draft.Name())
	if contents, err = receiveBackup(ctx, client, draft); err == nil {
		err = draft.Sync()
	}
	if err = errors.Join(err, draft.Close()); err == nil {
		err = os.Rename(draft.Name(), c.File)
	}
	if err != nil {
		return contents, err
	}
	return contents, disk.SyncFolder(dir)
}

// receiveBackup checks the backup as it passes.
func receiveBackup(ctx context.Context, client *api.Client, w io.Writer) (backup.Contents, error) {
	body, err := client.Backup(ctx)
	if err != nil {
		return backup.Contents{}, err
	}
	defer body.Close()
	contents, err := backup.Check(ctx, io.TeeReader(body, w))
	if errors.As(err, new(*api.UnreachableError)) {
		err = fmt.Errorf("%w; the server's log may say why", err)
	}
	return contents, err
}

func describeBackup(c *backup.Contents) string {
	return fmt.Sprintf("the state of %s, with %s of inputs, outputs and logs (%s in all)",
		c.Taken.Format("2006-01-02 15:04:05 MST"), count(c.Files, "file"), humanize.IBytes(uint64(c.Bytes+c.DatabaseSize)))
}

func warnOfDamage(c *backup.Contents) {
	if len(c.Damaged) > 0 {
		fmt.Fprintf(os.Stderr, "warning: the server's store has damaged %s, which a restore leaves out; the first is %s\n", count(len(c.Damaged), "file"), c.Damaged[0])
	}
}
