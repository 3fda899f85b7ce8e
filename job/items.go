package job

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
)

var errLongItem = errors.New("is over the limit of 64 KiB")

// ReadItems reads a list with one item per line, in UTF-8, or in UTF-16 with a
// byte-order mark. It skips blank lines and keeps the others as they are. An
// empty list gives a slice that is not nil, which as Spec.Each means no tasks.
func ReadItems(path string) ([]string, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, withoutPath(err))
	}
	defer file.Close()

	lines := bufio.NewScanner(asUTF8(file))
	lines.Buffer(nil, 2*maxItemBytes)
	lines.Split(splitLines)
	items := []string{}
	line, size := 1, 0
	for ; lines.Scan(); line++ {
		if size += len(lines.Bytes()) + 1; size > maxListBytes {
			return nil, fmt.Errorf("%s:%d: the list is over the limit of 1 GiB; split it", path, line)
		}
		// Lists joined with cat have a byte-order mark where each began.
		item := strings.TrimPrefix(lines.Text(), "\ufeff")
		if strings.TrimSpace(item) == "" {
			continue
		}
		if err := checkText(item); err != nil {
			return nil, fmt.Errorf("%s:%d: the item %w; save the list as UTF-8 text", path, line, err)
		}
		if len(item) > maxItemBytes {
			return nil, fmt.Errorf("%s:%d: the item %w", path, line, errLongItem)
		}
		if len(items) == maxTasks {
			return nil, fmt.Errorf("%s:%d: the list is over the limit of 10 million tasks; split it", path, line)
		}
		items = append(items, item)
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("%s:%d: the item %w", path, line, errLongItem)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, withoutPath(err))
	}
	return items, nil
}

// ItemsWarning returns what looks like a mistake in a list from ReadItems, or "".
func ItemsWarning(items []string) string {
	for _, item := range items {
		if strings.TrimSpace(item) != item {
			return "item " + quote(item) + " starts or ends with white space, which its task gets too"
		}
	}
	return ""
}

// splitLines is bufio.ScanLines that also ends a line at a CR alone, as YAML does.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if end := bytes.IndexAny(data, "\r\n"); end >= 0 && data[end] == '\r' && end+1 < len(data) && data[end+1] != '\n' {
		return end + 1, data[:end], nil
	}
	return bufio.ScanLines(data, atEOF)
}
