package artifacts

import (
	"context"
	"io"
	"runtime"

	"golang.org/x/sync/errgroup"

	"example.com/mesos-scheduler/internal/table"
	"example.com/mesos-scheduler/job"
)

// groupSize is how many rows or files are in memory at once, and share one wait for the disk or one request.
const groupSize = 2048

// WriteTable writes the table of a normalized spec whose rows are local, and
// fills in spec.Table, as [Store.Add] does, but stores nothing. It hands the
// rows' local files to found, with their hashes, a group at a time.
func (h Hasher) WriteTable(ctx context.Context, w io.Writer, spec *job.Spec, found func([]job.File) error) error {
	return writeTable(ctx, w, spec, func(files []*job.File) error {
		if err := inParallel(ctx, files, h.Hash); err != nil {
			return err
		}
		hashed := make([]job.File, len(files))
		for i, file := range files {
			hashed[i] = *file
		}
		return found(hashed)
	})
}

func (s *Store) addTable(ctx context.Context, spec *job.Spec) error {
	if spec.LocalRows() == nil {
		return nil
	}
	spec.Table.Omit = s.omitSelf(spec.Table.Source, spec.Table.Omit)
	return s.save(func(b *batch) error {
		return b.stage(func(w io.Writer) (string, error) {
			err := writeTable(ctx, w, spec, func(files []*job.File) error { return s.addFiles(ctx, files) })
			return spec.Table.SHA256, err
		})
	})
}

// writeTable calls hash to fill in the local files of each group of rows.
func writeTable(ctx context.Context, w io.Writer, spec *job.Spec, hash func([]*job.File) error) error {
	var (
		writer = table.NewWriter(w)
		rows   []job.Row
		files  []*job.File
	)
	flush := func() error {
		err := ctx.Err()
		if err == nil && len(files) > 0 {
			err = hash(files)
		}
		for i := 0; i < len(rows) && err == nil; i++ {
			err = writer.Write(rows[i])
		}
		rows, files = rows[:0], files[:0]
		return err
	}
	for row, err := range spec.LocalRows() {
		if err != nil {
			return err
		}
		rows = append(rows, row)
		for i := range row.Files {
			if file := &row.Files[i]; file.Source != "" {
				file.Omit, files = spec.Table.Omit, append(files, file)
			}
		}
		if max(len(rows), len(files)) >= groupSize {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	if err := flush(); err != nil {
		return err
	}
	// A scheduler may have kept the table of an earlier call.
	written := *spec.Table
	var err error
	written.SHA256, written.Rows, err = writer.Finish()
	spec.Table = &written
	return err
}

// inParallel reads a file that many rows name only once.
func inParallel(ctx context.Context, files []*job.File, read func(context.Context, *job.File) error) error {
	type identity struct {
		source, path string
		extract      bool
		executable   bool
	}
	first, repeats := map[identity]*job.File{}, map[*job.File]*job.File{}
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	for _, file := range files {
		id := identity{file.Source, file.Path, file.Extract, file.Executable}
		if same := first[id]; same != nil && file.Source != "" {
			repeats[file] = same
			continue
		}
		first[id] = file
		reads.Go(func() error { return read(ctx, file) })
	}
	err := reads.Wait()
	for file, same := range repeats {
		*file = *same
	}
	return err
}
