package job

import (
	"errors"
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"
)

// itemPrefix starts the name of each variable of a row.
const itemPrefix = "ITEM_"

// Table is the items of a job as a file in the artifact store, which has a Row
// on each line. The rows of one from [Load], [EachFile] or [EachRow] are still
// on this machine: the store reads them when it takes its copy, and fills in
// SHA256 and Rows.
type Table struct {
	SHA256 string `json:"sha256,omitempty"`
	Rows   int    `json:"rows"`
	// Source is the file that holds the rows, or the folder in which a pattern
	// starts, and Omit lists folders below that one which are not searched. Both
	// are absolute, and are never sent or stored.
	Source string   `json:"-"`
	Omit   []string `json:"-"`

	local rowSource `json:"-"`
}

// Row is what one task gets that the job's other tasks do not.
type Row struct {
	Item string `json:"item"`
	// Env holds variables whose names start with ITEM_.
	Env   map[string]string `json:"env,omitempty"`
	Files []File            `json:"files,omitempty"`
}

// A rowSource makes rows one at a time, and anew at each call.
type rowSource interface {
	// each stops at the first error of visit, and adds to it where the row came from.
	each(table *Table, visit func(Row) error) error
	// key is that of the job file.
	key() string
}

var errStopped = errors.New("no more rows are wanted")

// LocalRows reads and checks the rows of a normalized spec's Table. It returns
// nil if there is no table, or if its rows are not on this machine.
func (s *Spec) LocalRows() iter.Seq2[Row, error] {
	table := s.Table
	if table == nil || table.local == nil {
		return nil
	}
	return func(yield func(Row, error) bool) {
		rows := 0
		err := table.local.each(table, func(row Row) error {
			if rows++; rows > maxTasks {
				return errors.New("the rows are over the limit of 10 million tasks")
			}
			if err := s.CheckRow(row); err != nil {
				return err
			}
			if !yield(row, nil) {
				return errStopped
			}
			return nil
		})
		if err != nil && !errors.Is(err, errStopped) {
			yield(Row{}, err)
		}
	}
}

// CountRows goes through LocalRows, if there are any, and sets Table.Rows.
func (s *Spec) CountRows() error {
	rows := s.LocalRows()
	if rows == nil {
		return nil
	}
	s.Table.Rows = 0
	for _, err := range rows {
		if err != nil {
			return err
		}
		s.Table.Rows++
	}
	return nil
}

// CheckRow is to a row of a normalized spec's Table what Normalize is to the spec.
func (s *Spec) CheckRow(row Row) error {
	if err := checkItem(row.Item); err != nil {
		return fmt.Errorf("the item %w", err)
	}
	for name, value := range row.Env {
		if !strings.HasPrefix(name, itemPrefix) || !variableSyntax.MatchString(name) {
			return fmt.Errorf("the variable %s must start with %s, and hold only ASCII letters, digits and '_'", quote(name), itemPrefix)
		}
		if err := checkText(value); err != nil {
			return fmt.Errorf("the value of %s %w", quote(name), err)
		}
	}
	if s.commandBytes()+envBytes(s.Env)+envBytes(row.Env)+len(row.Item) > maxLaunchBytes {
		return errors.New("command, env and the row are over the limit of 120 KiB together; move the large text to an input file")
	}
	if len(row.Files) == 0 {
		return nil
	}
	return s.checkRowFiles(row.Files)
}

func (s *Spec) checkRowFiles(files []File) error {
	if s.Executor != nil {
		return errors.New("a task cannot have files of its own with executor, whose tasks share one sandbox")
	}
	if len(s.Files)+len(s.JobFiles)+len(files) > maxFiles {
		return fmt.Errorf("the inputs of the job and of the row are over the limit of %d together", maxFiles)
	}
	size := 0
	for _, file := range s.Files {
		size += len(file.URL) + len(file.Path)
	}
	for i, file := range files {
		if err := file.validate(); err != nil {
			return err
		}
		if size += len(file.URL) + len(file.Path); size > maxFileNamesBytes {
			return errors.New("the URLs and paths of the inputs are over the limit of 32 KiB together")
		}
		if file.Extract || file.Path != path.Clean(file.Path) {
			return fmt.Errorf("input %s of a row cannot be extracted, and its path must be in its shortest form", quote(file.Path))
		}
		holds := func(made OutputsOf) bool { return made.As == file.Path && !file.Folder }
		if slices.ContainsFunc(s.Files, file.collides) || slices.ContainsFunc(files[:i], file.collides) || slices.ContainsFunc(s.JobFiles, holds) {
			return fmt.Errorf("input %s lands where another input does; rename one", quote(file.Path))
		}
	}
	return nil
}

// collides allows for one file that is given twice, as when a pattern matches the job's own script.
func (f File) collides(other File) bool {
	place := other.landing()
	if place == f.Path {
		return f.URL != other.URL || f.Source != other.Source || f.Source == "" && f.SHA256 != other.SHA256
	}
	return !other.mayBeFolder() && isBelow(f.Path, place) || !f.Folder && isBelow(place, f.Path)
}

func isBelow(inner, outer string) bool {
	rest, found := strings.CutPrefix(inner, outer)
	return found && strings.HasPrefix(rest, "/")
}

func (t *Table) validate() *fault {
	switch {
	case t == nil:
		return nil
	case t.local == nil && !sha256Syntax.MatchString(t.SHA256):
		return faultf("table", "table needs the sha256 of an upload, as 64 hexadecimal digits in lower case")
	}
	return inRange("table.rows", t.Rows, 0, maxTasks)
}

// itemVariable returns the variable for a column or a key of a matrix:
// ITEM_SAMPLE_ID for "Sample id". It is empty if name has no ASCII letter or digit.
func itemVariable(name string) string {
	words := strings.FieldsFunc(strings.ToUpper(name), func(r rune) bool { return (r < 'A' || r > 'Z') && (r < '0' || r > '9') })
	if len(words) == 0 {
		return ""
	}
	return itemPrefix + strings.Join(words, "_")
}
