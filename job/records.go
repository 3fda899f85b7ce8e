package job

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// maxRecordBytes is well over what a task can be given. It stops a quote that is never closed.
const maxRecordBytes = 1 << 20

var (
	errLongRecord = errors.New("the row is over the limit of 1 MiB; check that its quotes are closed")
	// separatorLine is how a file tells Excel its separator.
	separatorLine = regexp.MustCompile(`^"?sep=([,;\t|])"?$`)
)

// A recordReader reads the cells of a table whose separator is a comma, a semicolon or a tab.
type recordReader struct {
	csv   *csv.Reader
	lines *lineFeeder
	// line is where the latest record, or the fault, is.
	line int
}

func newRecordReader(r io.Reader) *recordReader {
	text := bufio.NewReaderSize(asUTF8(r), 64<<10)
	start, _ := text.Peek(text.Size()) // An error comes up again when the text is read.
	return recordsOf(text, findSeparator(start))
}

func recordsOf(text io.Reader, separator rune) *recordReader {
	lines := &lineFeeder{scanner: bufio.NewScanner(text)}
	lines.scanner.Buffer(nil, maxRecordBytes)
	lines.scanner.Split(splitLines)
	reader := csv.NewReader(lines)
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	return &recordReader{csv: reader, lines: lines}
}

// findSeparator prefers what splits the first two records alike, then what splits
// the first, and then what splits the second, which is the header below a title.
// A comma comes last, since it is the likeliest to be part of a cell.
func findSeparator(start []byte) rune {
	if _, line, _ := splitLines(start, true); separatorLine.Match(line) {
		return rune(separatorLine.FindSubmatch(line)[1][0])
	}
	best, bestRank := ',', 0
	for _, separator := range "\t;," {
		records := recordsOf(bytes.NewReader(start), separator)
		first, _ := records.next() // A fault counts as no cells.
		second, _ := records.next()
		rank := 0
		switch {
		case len(first) > 1 && len(first) == len(second):
			rank = 3
		case len(first) > 1:
			rank = 2
		case len(second) > 1:
			rank = 1
		}
		if rank > bestRank {
			best, bestRank = separator, rank
		}
	}
	return best
}

// next returns the next record that is not empty. Cells without quotes lose the white space around them.
func (r *recordReader) next() ([]string, error) {
	for {
		r.lines.forget()
		r.line = r.lines.before + 1
		cells, err := r.csv.Read()
		if err != nil {
			return nil, r.explain(err)
		}
		r.line, _ = r.csv.FieldPos(0)
		for i, cell := range cells {
			if err := checkText(cell); err != nil {
				return nil, fmt.Errorf("the row %w; save the table as CSV, in UTF-8", err)
			}
			if trimmed := strings.TrimSpace(cell); trimmed != cell && !r.lines.hasQuoteAt(r.csv.FieldPos(i)) {
				cells[i] = trimmed
			}
		}
		if filled(cells) {
			return cells, nil
		}
	}
}

func filled(cells []string) bool {
	return slices.ContainsFunc(cells, func(cell string) bool { return cell != "" })
}

func (r *recordReader) explain(err error) error {
	syntax, isSyntax := errors.AsType[*csv.ParseError](err)
	switch {
	case errors.Is(err, bufio.ErrTooLong):
		return errLongRecord
	case !isSyntax:
		return withoutPath(err)
	}
	r.line = syntax.StartLine
	if err := checkText(strings.Join(r.lines.kept, "")); err != nil {
		return fmt.Errorf("the row %w; save the table as CSV, in UTF-8", err)
	}
	return errors.New(`a quotation mark is out of place or not closed; a cell that holds one goes in quotes, with that one doubled: "5"" disk"`)
}

// A lineFeeder ends each line with LF. It hands over one at a time, so it knows which belong to the current record.
type lineFeeder struct {
	scanner *bufio.Scanner
	unread  string
	// kept are the current record's lines, which follow as many as before says.
	kept         []string
	before, size int
}

func (f *lineFeeder) Read(p []byte) (int, error) {
	if f.unread == "" {
		if !f.scanner.Scan() {
			if err := f.scanner.Err(); err != nil {
				return 0, err
			}
			return 0, io.EOF
		}
		// Tables joined with cat have a byte-order mark where each began.
		line := strings.TrimPrefix(f.scanner.Text(), "\ufeff")
		if f.before+len(f.kept) == 0 && separatorLine.MatchString(line) {
			line = ""
		}
		f.unread, f.kept = line+"\n", append(f.kept, line)
		if f.size += len(f.unread); f.size > maxRecordBytes {
			return 0, errLongRecord
		}
	}
	n := copy(p, f.unread)
	f.unread = f.unread[n:]
	return n, nil
}

func (f *lineFeeder) forget() { f.before, f.kept, f.size = f.before+len(f.kept), f.kept[:0], 0 }

// hasQuoteAt takes a position that counts from 1.
func (f *lineFeeder) hasQuoteAt(line, column int) bool {
	return strings.HasPrefix(f.kept[line-1-f.before][column-1:], `"`)
}
