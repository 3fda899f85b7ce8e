package api

import (
	"cmp"
	"encoding/json"
	"io"
	"strings"

	"example.com/mesos-scheduler/internal/limits"
)

const (
	// maxEntries bounds the entries of all lists and objects of a body together, other than items.
	maxEntries = 5_000_000
	maxDepth   = 64
	// maxKeyBytes is enough for any field's name with every letter escaped.
	maxKeyBytes = 128
)

// entryLimit returns the most entries that the list or object under a field may
// have. It refuses only what is hopeless: package job has the exact rules.
func entryLimit(field string) int {
	switch field {
	case "each":
		return limits.Tasks
	case "jobs", "routes":
		return limits.Jobs
	case "argv":
		return limits.LaunchBytes
	case "files":
		return limits.Files
	case "sha256":
		return maxOtherJSON
	}
	return limits.ListEntries
}

// meter counts the entries of JSON as it is read, and fails at a limit or when the
// budget is used up. A json.Decoder reads a whole value before it decodes any of
// it, so a refused body is never decoded. Syntax is left to the decoder.
type meter struct {
	from   io.Reader
	budget *budget
	// size is what has been read, and share what the budget has granted.
	size, share bodySize

	open              []container
	inString, escaped bool
	// lastString has the start of the latest string, with its quotes. Before a list or object, that is its key.
	lastString []byte
}

// container is a list or an object that has not been closed yet.
type container struct {
	field          string
	isList         bool
	entries, limit int
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.from.Read(p)
	if m.size.bytes += n; m.size.bytes > maxSubmission { // UTF-16 may have grown on its way to UTF-8
		return 0, tooLarge(maxSubmission)
	}
	for _, c := range p[:n] {
		if err := m.scan(c); err != nil {
			return 0, err
		}
	}
	if err := m.budget.grow(&m.share, m.size); err != nil {
		return 0, err
	}
	return n, err
}

func (m *meter) scan(c byte) error {
	if m.inString {
		if len(m.lastString) < maxKeyBytes {
			m.lastString = append(m.lastString, c)
		}
		m.inString, m.escaped = m.escaped || c != '"', !m.escaped && c == '\\'
		if c == ',' && len(m.open) > 0 && m.open[len(m.open)-1].field == "constraints" {
			return m.countInTotal() // a constraint is text that becomes a list of values
		}
		return nil
	}
	switch c {
	case '"':
		m.inString, m.lastString = true, append(m.lastString[:0], c)
	case '[', '{':
		if len(m.open) == maxDepth {
			return badRequest("the body is nested past the depth of %d", maxDepth)
		}
		field := m.field()
		m.open = append(m.open, container{field: field, isList: c == '[', limit: entryLimit(field)})
		return m.countEntry()
	case ',':
		return m.countEntry()
	case ']', '}':
		m.open = m.open[:max(0, len(m.open)-1)]
	}
	return nil
}

// field returns the key of the value that starts here, or "" if it has none. Like
// encoding/json, it takes a key in any letter case and with any escapes.
func (m *meter) field() (key string) {
	if len(m.open) == 0 || m.open[len(m.open)-1].isList || json.Unmarshal(m.lastString, &key) != nil {
		return ""
	}
	return strings.ToLower(strings.ToUpper(key))
}

// countEntry counts an entry as it starts, so an empty list counts as one.
func (m *meter) countEntry() error {
	if len(m.open) == 0 {
		return nil
	}
	c := &m.open[len(m.open)-1]
	if c.entries++; c.field == "each" && c.isList {
		if m.size.items++; m.size.items > limits.Tasks {
			return badRequest("each is over the limit of 10 million tasks, for all jobs together")
		}
		return nil
	}
	if c.entries > c.limit {
		return badRequest("%.40s is over the limit of %d entries", cmp.Or(c.field, "a list or an object"), c.limit)
	}
	return m.countInTotal()
}

func (m *meter) countInTotal() error {
	if m.size.entries++; m.size.entries > maxEntries {
		return badRequest("the body is over the limit of 5 million fields and entries, not counting items; submit fewer jobs at once")
	}
	return nil
}
