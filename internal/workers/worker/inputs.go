package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/internal/blobs"
	"example.com/mesos-scheduler/internal/localcluster/fetcher"
	"example.com/mesos-scheduler/internal/workers/channel"
	"example.com/mesos-scheduler/job"
)

// inputs fetches what a job's tasks share once, into dir, and gives each task a copy.
type inputs struct {
	dir     string
	fetcher *fetcher.Fetcher
	route   *route
	// fetched are the inputs that dir has.
	fetched []channel.Input
}

func newInputs(dir string, route *route) *inputs {
	return &inputs{dir: dir, fetcher: fetcher.New("", 0), route: route}
}

func (in *inputs) provide(ctx context.Context, t *task, dir string) error {
	if shared := slices.Concat(t.job.Inputs, t.Shared); len(shared) > 0 {
		if !slices.Equal(in.fetched, shared) {
			in.fetched = nil
			removeAll(in.dir)
			if err := errors.Join(os.Mkdir(in.dir, 0o700), in.fetch(ctx, shared, in.dir)); err != nil {
				return err
			}
			in.fetched = shared
		}
		if err := copyTree(ctx, in.dir, dir); err != nil {
			return err
		}
	}
	return in.fetch(ctx, t.Inputs, dir)
}

func (in *inputs) fetch(ctx context.Context, files []channel.Input, dir string) error {
	if len(files) == 0 {
		return nil
	}
	uris := make([]mesos.CommandInfo_URI, len(files))
	for i, f := range files {
		uris[i] = mesos.CommandInfo_URI{Value: in.route.to(f.URL), OutputFile: &f.Path, Extract: &f.Extract, Executable: &f.Executable}
	}
	if err := in.fetcher.Fetch(ctx, uris, "", dir); err != nil {
		return err
	}
	for _, f := range files {
		if err := checkSum(f, dir); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(files, func(f channel.Input) bool { return f.Extract }) {
		return nil
	}
	// Archives have been unpacked. A ".gz" is unpacked beside the others, not in there.
	return os.RemoveAll(filepath.Join(dir, job.ArchiveFolder))
}

// wrongSum is a failure of the task, as it is for a plain one, whose command checks the sum.
type wrongSum struct{ name, got, want string }

func (w wrongSum) Error() string {
	return fmt.Sprintf("scheduler: the sha256 of %s is %s, not %s", w.name, w.got, w.want)
}

func checkSum(f channel.Input, dir string) error {
	if f.SHA256 == "" {
		return nil
	}
	got, err := blobs.HashFile(filepath.Join(dir, f.Path))
	if err == nil && got != f.SHA256 {
		return wrongSum{f.Name, got, f.SHA256}
	}
	return err
}

// copyTree makes copies and not links, so that no task can change the next one's inputs.
func copyTree(ctx context.Context, from, to string) error {
	return filepath.WalkDir(from, func(source string, entry fs.DirEntry, err error) error {
		if err = errors.Join(err, ctx.Err()); err != nil || source == from {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		switch target := to + source[len(from):]; {
		case info.IsDir():
			return os.Mkdir(target, info.Mode().Perm())
		case info.Mode().IsRegular():
			return copyFile(source, target, info)
		default:
			link, err := os.Readlink(source)
			if err != nil {
				return err
			}
			return os.Symlink(link, target)
		}
	})
}

func copyFile(source, target string, info fs.FileInfo) error {
	from, err := os.Open(source)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close(), os.Chtimes(target, info.ModTime(), info.ModTime()))
}
