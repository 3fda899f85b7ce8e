package inputs

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"io/fs"
	"iter"
	"reflect"
	"slices"

	"example.com/mesos-scheduler/internal/table"
	"example.com/mesos-scheduler/job"
)

// CheckTable makes sure that a spec's table is in the store, valid, and has all
// its files there. The digest that it returns tells lists of items apart, but
// not the content of their files, so that a mended file can be retried.
func (f *Finder) CheckTable(ctx context.Context, spec *job.Spec) (itemsDigest string, _ error) {
	if !f.artifacts.Has(spec.Table.SHA256) {
		return "", fmt.Errorf("the table (sha256 %q) is not in the artifact store; upload it first", spec.Table.SHA256)
	}
	file, err := f.artifacts.Open(spec.Table.SHA256)
	if err != nil {
		return "", err
	}
	defer file.Close()
	withoutContent, rows := table.NewWriter(io.Discard), 0
	for row, err := range table.Rows(file) {
		if err != nil {
			return "", fmt.Errorf("the table: %w", err)
		}
		if rows++; rows > spec.Table.Rows {
			break
		}
		if err := errors.Join(ctx.Err(), f.checkRow(spec, row)); err != nil {
			return "", fmt.Errorf("the table: line %d: %w", rows, err)
		}
		for i, file := range row.Files {
			row.Files[i] = job.File{Path: file.Path}
		}
		if err := withoutContent.Write(row); err != nil {
			return "", err
		}
	}
	if rows != spec.Table.Rows {
		return "", fmt.Errorf("table.rows is %d, which is not the number of lines in the table", spec.Table.Rows)
	}
	itemsDigest, _, err = withoutContent.Finish()
	return itemsDigest, err
}

func (f *Finder) checkRow(spec *job.Spec, row job.Row) error {
	if err := spec.CheckRow(row); err != nil {
		return err
	}
	for _, file := range row.Files {
		if file.URL == "" && !f.artifacts.Has(file.SHA256) {
			return fmt.Errorf("input %q (sha256 %q) is not in the artifact store; upload it first", file.Path, file.SHA256)
		}
	}
	return nil
}

// FilesOf returns a test for whether one of some tables has a file with a given
// hash. It takes 8 bytes for each file, at the price of a very rare wrong yes.
func (f *Finder) FilesOf(tables []string) (has func(sha string) bool, _ error) {
	var files []uint64
	seed := maphash.MakeSeed()
	for _, sha := range tables {
		file, err := f.artifacts.Open(sha)
		if errors.Is(err, fs.ErrNotExist) {
			continue // Its files are of no use without it.
		} else if err != nil {
			return nil, err
		}
		for row, rowErr := range table.Rows(file) {
			err = rowErr
			for _, input := range row.Files {
				files = append(files, maphash.String(seed, input.SHA256))
			}
		}
		if err = errors.Join(err, file.Close()); err != nil {
			return nil, fmt.Errorf("table %s: %w", sha, err)
		}
	}
	slices.Sort(files)
	return func(sha string) bool {
		_, found := slices.BinarySearch(files, maphash.String(seed, sha))
		return found
	}, nil
}

// ChangedRow is a task whose own files differ between two tables.
type ChangedRow struct {
	Index         int
	Before, After []job.File
}

// ChangedRows compares two stored tables of the same items. An error is the last thing that it yields.
func (f *Finder) ChangedRows(before, after string) iter.Seq2[ChangedRow, error] {
	return func(yield func(ChangedRow, error) bool) {
		nextBefore, stop := iter.Pull2(f.rows(before))
		defer stop()
		index := 0
		for row, err := range f.rows(after) {
			old, oldErr, _ := nextBefore()
			if err = errors.Join(err, oldErr); err != nil {
				yield(ChangedRow{}, err)
				return
			}
			if !reflect.DeepEqual(old.Files, row.Files) && !yield(ChangedRow{index, old.Files, row.Files}, nil) {
				return
			}
			index++
		}
	}
}

func (f *Finder) rows(sha string) iter.Seq2[job.Row, error] {
	return func(yield func(job.Row, error) bool) {
		file, err := f.artifacts.Open(sha)
		if err != nil {
			yield(job.Row{}, err)
			return
		}
		defer file.Close()
		table.Rows(file)(yield)
	}
}
