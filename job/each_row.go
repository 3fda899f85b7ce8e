package job

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// EachRow makes a table of a file as a spreadsheet saves it, whose first line
// names its columns. A row's item is its first cell. The cells in fileColumns
// name inputs of that row's task. All paths are relative to dir.
func EachRow(dir, path string, fileColumns ...string) (*Table, error) {
	source, err := filepath.Abs(resolve(dir, path))
	return &Table{Source: source, local: &sheet{dir: dir, shown: resolve(dir, path), fileColumns: fileColumns}}, err
}

type sheet struct {
	dir, shown  string
	fileColumns []string
}

// A column without a name has no variable, and must be empty.
type column struct {
	name, variable string
	namesFiles     bool
}

func (*sheet) key() string { return "each_row" }

func (s *sheet) each(table *Table, visit func(Row) error) error {
	if info, err := os.Stat(table.Source); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file; a table is read more than once, so save it to one", s.shown)
	}
	file, err := os.Open(table.Source)
	if err != nil {
		return fmt.Errorf("%s: %w", s.shown, withoutPath(err))
	}
	defer file.Close()
	records := newRecordReader(file)
	if err := s.read(records, visit); err != nil {
		return fmt.Errorf("%s:%d: %w", s.shown, records.line, err)
	}
	return nil
}

func (s *sheet) read(records *recordReader, visit func(Row) error) error {
	header, err := records.next()
	if errors.Is(err, io.EOF) {
		return errors.New("the table is empty; its first line must name the columns")
	} else if err != nil {
		return err
	}
	headerLine := records.line
	// The first row is looked at first, since a title explains other faults of a header.
	cells, err := records.next()
	if err == nil {
		if err := checkShape(header, headerLine, cells); err != nil {
			return fmt.Errorf("%w; if line %d is a title, remove it, since the first line must name the columns", err, headerLine)
		}
	}
	columns, headerErr := s.columns(header)
	if headerErr != nil {
		records.line = headerLine
		return headerErr
	}
	for ; err == nil; cells, err = records.next() {
		if err := checkShape(header, headerLine, cells); err != nil {
			return err
		}
		row, err := s.row(columns, cells)
		if err == nil {
			err = visit(row)
		}
		if err != nil {
			return err
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// checkShape lets pass the empty cells that a spreadsheet leaves at the end of a line.
func checkShape(header []string, headerLine int, cells []string) error {
	shared := min(len(header), len(cells))
	if filled(cells[shared:]) {
		return fmt.Errorf("the row has %d cells, but the header on line %d has %d; put quotes around a cell that holds a separator", len(cells), headerLine, len(header))
	}
	if filled(header[shared:]) {
		return fmt.Errorf("the row has %d of the %d cells that the header on line %d has", len(cells), len(header), headerLine)
	}
	for i := range shared {
		if header[i] == "" && cells[i] != "" {
			return fmt.Errorf("column %d holds %s, but has no name in the header on line %d", i+1, quote(cells[i]), headerLine)
		}
	}
	if len(header) > 1 && slices.Equal(header, cells) {
		return fmt.Errorf("the row repeats the header on line %d; remove it", headerLine)
	}
	return nil
}

func (s *sheet) columns(header []string) ([]column, error) {
	if len(header) > maxListEntries {
		return nil, fmt.Errorf("the table is over the limit of %d columns", maxListEntries)
	}
	var columns []column
	find := func(name string) int {
		variable := itemVariable(name)
		return slices.IndexFunc(columns, func(c column) bool { return c.variable == variable && variable != "" })
	}
	for _, name := range header {
		variable := itemVariable(name)
		if name != "" && variable == "" {
			return nil, fmt.Errorf("the column %s needs an ASCII letter or digit, to name its variable", quote(name))
		}
		if twin := find(name); twin >= 0 {
			return nil, fmt.Errorf("the columns %s and %s would both set %s; rename one", quote(header[twin]), quote(name), variable)
		}
		columns = append(columns, column{name: name, variable: variable})
	}
	for _, name := range s.fileColumns {
		i := find(name)
		if i < 0 {
			return nil, fmt.Errorf("files names %s, which is not among the columns %s", quote(name), quote(strings.Join(header, ", ")))
		}
		columns[i].namesFiles = true
	}
	return columns, nil
}

func (s *sheet) row(columns []column, cells []string) (Row, error) {
	row := Row{Env: make(map[string]string, len(columns))}
	for i, c := range columns {
		if c.variable == "" {
			continue
		}
		cell := cells[i]
		if c.namesFiles && cell != "" {
			file, err := ParseFile(s.dir, cell)
			if err != nil {
				return row, fmt.Errorf("column %s: %w", quote(c.name), err)
			}
			cell, row.Files = file.Path, append(row.Files, file)
		}
		if len(row.Env) == 0 {
			row.Item = cell
		}
		row.Env[c.variable] = cell
	}
	return row, nil
}
