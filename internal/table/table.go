// Package table is the file that holds a job's items: one [job.Row] on each
// line, as JSON. It is written and read as a stream, and an [Index] finds a row
// by its number.
package table

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"iter"
	"math"

	"example.com/mesos-scheduler/job"
)

const (
	// maxLineBytes has room for the largest row that a task can be given, with every byte escaped.
	maxLineBytes = 1 << 20
	// stride is how many rows share one entry of an Index.
	stride = 16
)

// Writer writes a table. The same rows always give the same bytes.
type Writer struct {
	buffer  *bufio.Writer
	encoder *json.Encoder
	hash    hash.Hash
	rows    int
}

// NewWriter starts a table in w.
func NewWriter(w io.Writer) *Writer {
	hash := sha256.New()
	buffer := bufio.NewWriterSize(io.MultiWriter(w, hash), 64<<10)
	return &Writer{buffer: buffer, encoder: json.NewEncoder(buffer), hash: hash}
}

// Write adds a row, whose local files must have their hashes.
func (w *Writer) Write(row job.Row) error {
	w.rows++
	return w.encoder.Encode(row)
}

// Finish writes what is left, and returns the table's SHA-256 and its number of rows.
func (w *Writer) Finish() (sha string, rows int, err error) {
	err = w.buffer.Flush()
	return hex.EncodeToString(w.hash.Sum(nil)), w.rows, err
}

// Rows reads a table from start to end. An error is the last thing that it yields.
func Rows(r io.Reader) iter.Seq2[job.Row, error] {
	return func(yield func(job.Row, error) bool) {
		lines, number := scanLines(r), 1
		for ; lines.Scan(); number++ {
			row, err := decode(lines.Bytes())
			if err != nil {
				yield(row, fmt.Errorf("line %d: %w", number, err))
				return
			}
			if !yield(row, nil) {
				return
			}
		}
		if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(job.Row{}, fmt.Errorf("line %d is over the limit of 1 MiB", number))
		} else if err != nil {
			yield(job.Row{}, err)
		}
	}
}

// scanLines leaves each line its end, so that lengths add up to offsets.
func scanLines(r io.Reader) *bufio.Scanner {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxLineBytes)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		advance, line, err := bufio.ScanLines(data, atEOF)
		if advance > 0 {
			line = data[:advance]
		}
		return advance, line, err
	})
	return lines
}

func decode(line []byte) (row job.Row, _ error) {
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&row); err != nil {
		return row, fmt.Errorf("it is not a row in JSON: %w", err)
	}
	if len(bytes.TrimSpace(line[decoder.InputOffset():])) > 0 {
		return row, errors.New("more follows the row on its line")
	}
	return row, nil
}

// Index holds where the rows of a table start, in half a byte for each. It is safe for concurrent use.
type Index struct {
	offsets []int64
}

// NewIndex reads a table to its end.
func NewIndex(r io.Reader) (*Index, error) {
	index, lines, offset := &Index{}, scanLines(bufio.NewReaderSize(r, 64<<10)), int64(0)
	for number := 0; lines.Scan(); number++ {
		if number%stride == 0 {
			index.offsets = append(index.offsets, offset)
		}
		offset += int64(len(lines.Bytes()))
	}
	return index, lines.Err()
}

// Row reads one row, counted from 0, of the table that the index was made of.
func (x *Index) Row(table io.ReaderAt, number int) (job.Row, error) {
	if number >= 0 && number/stride < len(x.offsets) {
		lines := scanLines(io.NewSectionReader(table, x.offsets[number/stride], math.MaxInt64))
		for skip := number % stride; lines.Scan(); skip-- {
			if skip == 0 {
				return decode(lines.Bytes())
			}
		}
		if err := lines.Err(); err != nil {
			return job.Row{}, err
		}
	}
	return job.Row{}, fmt.Errorf("the table has no row %d", number)
}
