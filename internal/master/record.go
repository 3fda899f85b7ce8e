package master

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
)

const (
	maxRecord     = 1 << 30
	maxKeptBuffer = 1 << 20
)

// recordReader reads RecordIO: a decimal length, a newline, that many bytes.
// mesos-go's reader allocates half of its size limit before the first record.
// This one grows with the bytes that really arrive.
type recordReader struct {
	reader *bufio.Reader
	record bytes.Buffer
}

func newRecordReader(reader io.Reader) *recordReader {
	return &recordReader{reader: bufio.NewReaderSize(reader, 32<<10)}
}

// next returns a record that is valid until the next call, or io.EOF if the
// input ends between two records.
func (r *recordReader) next() ([]byte, error) {
	line, err := r.reader.ReadSlice('\n')
	if errors.Is(err, io.EOF) && len(line) > 0 {
		err = io.ErrUnexpectedEOF
	}
	if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
		return nil, err
	}
	size, err := strconv.ParseUint(string(bytes.TrimSpace(line)), 10, 64)
	if err != nil {
		return nil, fmt.Errorf("broken record: %.20q is not a length", line)
	}
	if size > maxRecord {
		return nil, fmt.Errorf("a record of %d bytes is over the limit of 1 GiB", size)
	}
	if r.record.Cap() > maxKeptBuffer {
		r.record = bytes.Buffer{}
	}
	r.record.Reset()
	if _, err = io.CopyN(&r.record, r.reader, int64(size)); errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return r.record.Bytes(), err
}
