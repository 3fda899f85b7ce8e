package importer

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxInputBytes = 64 << 20
	maxDepth      = 64
	maxValues     = 2_000_000
)

// value is a JSON value that knows whether it has been read. A nil value stands for a missing one, and is safe to use.
type value struct {
	// key is its name in the object around it.
	key      string
	line     int
	kind     jsontext.Kind
	scalar   string
	children []*value
	read     bool
}

// parser reads values, and counts lines as it goes.
type parser struct {
	*jsontext.Decoder
	input                 []byte
	counted, line, values int
}

func readJSON(r io.Reader) ([]*value, error) {
	input, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxInputBytes+1))
	if err != nil {
		return nil, err
	}
	if len(input) > maxInputBytes {
		return nil, errors.New("it is over the limit of 64 MiB; import one group at a time")
	}
	p := &parser{Decoder: jsontext.NewDecoder(bytes.NewReader(input), jsontext.AllowDuplicateNames(true)), input: input, line: 1}
	var values []*value
	for {
		v, err := p.value()
		var syntax *jsontext.SyntacticError
		switch {
		case errors.As(err, &syntax):
			return nil, fmt.Errorf("line %d: this is not JSON: %w", p.lineAt(syntax.ByteOffset), syntax.Err)
		case errors.Is(err, io.EOF):
			return values, nil
		case err != nil:
			return nil, fmt.Errorf("line %d: %w", p.line, err)
		}
		values = append(values, v)
	}
}

func (p *parser) lineAt(offset int64) int {
	end := min(max(int(offset), p.counted), len(p.input))
	p.line, p.counted = p.line+bytes.Count(p.input[p.counted:end], []byte("\n")), end
	return p.line
}

func (p *parser) value() (*value, error) {
	token, err := p.ReadToken()
	if err != nil {
		return nil, err
	}
	v := &value{kind: token.Kind(), line: p.lineAt(p.InputOffset())}
	if p.values++; p.values > maxValues || p.StackDepth() > maxDepth {
		return nil, fmt.Errorf("it is over the limit of %d values, or of %d levels", maxValues, maxDepth)
	}
	if v.kind != '{' && v.kind != '[' {
		if v.kind != 'n' {
			v.scalar = token.String()
		}
		return v, nil
	}
	for next := p.PeekKind(); next != '}' && next != ']'; next = p.PeekKind() {
		key := ""
		if v.kind == '{' {
			if token, err = p.ReadToken(); err != nil {
				return nil, err
			}
			key = token.String()
		}
		child, err := p.value()
		if err != nil {
			return nil, err
		}
		child.key, v.children = key, append(v.children, child)
	}
	_, err = p.ReadToken()
	return v, err
}

func (v *value) isList() bool   { return v != nil && v.kind == '[' }
func (v *value) isObject() bool { return v != nil && v.kind == '{' }

// isEmpty reports whether it says nothing: null, false, or an empty text, list or object.
func (v *value) isEmpty() bool {
	return v == nil || v.kind == 'f' || (v.scalar == "" && len(v.children) == 0)
}

// get returns a field in any letter case, or nil if it is missing or null. Of two, the last counts.
func (v *value) get(key string) (field *value) {
	for i := 0; v.isObject() && i < len(v.children); i++ {
		if child := v.children[i]; strings.EqualFold(child.key, key) && child.kind != 'n' {
			field = child
		}
	}
	return field
}

func (v *value) has(key string) bool { return v.get(key) != nil }

// list returns the items of a list. One value stands for a list of one.
func (v *value) list() []*value {
	switch {
	case v.isList():
		return v.children
	case v.isEmpty():
		return nil
	}
	return []*value{v}
}

func (v *value) fields() []*value {
	if v.isObject() {
		return v.children
	}
	return nil
}

// text reads a string, a number or a truth value. Anything else stays unread, and so is reported.
func (v *value) text() string {
	if v == nil || v.isList() || v.isObject() {
		return ""
	}
	v.read = true
	return v.scalar
}

func (v *value) texts() (texts []string) {
	for _, item := range v.list() {
		texts = append(texts, item.text())
	}
	return texts
}

// word reads one of a few choices, in upper case.
func (v *value) word() string { return strings.ToUpper(strings.TrimSpace(v.text())) }

// number reads a number, which may be written as a string. Anything else stays unread.
func (v *value) number(otherwise float64) float64 {
	if v == nil {
		return otherwise
	}
	number, err := strconv.ParseFloat(strings.TrimSpace(v.scalar), 64)
	if v.read = err == nil && number >= 0 && number < 1e12; !v.read {
		return otherwise
	}
	return number
}

func (v *value) whole(otherwise int) int { return int(v.number(float64(otherwise))) }

// truth reads true or false, which may be written as a string. Anything else stays unread.
func (v *value) truth(otherwise bool) bool {
	if v == nil {
		return otherwise
	}
	truth, err := strconv.ParseBool(strings.TrimSpace(v.scalar))
	if v.read = err == nil; !v.read {
		return otherwise
	}
	return truth
}

// take marks the value as dealt with, with all that is in it, and reports whether it said anything.
func (v *value) take() bool {
	if v != nil {
		v.read = true
	}
	return !v.isEmpty()
}

// eachUnread visits what says something and has not been read. An object of which nothing has been read comes whole.
func (v *value) eachUnread(path string, visit func(path string, v *value)) {
	if v.read || v.saysNothing() {
		return
	}
	if path != "" && !v.anyRead() {
		visit(path, v)
		return
	}
	for i, child := range v.children {
		if v.isList() {
			child.eachUnread(fmt.Sprintf("%s[%d]", path, i), visit)
		} else {
			child.eachUnread(strings.TrimPrefix(path+"."+child.key, "."), visit)
		}
	}
}

func (v *value) saysNothing() bool {
	return v.isEmpty() || (v.scalar == "" && !slices.ContainsFunc(v.children, func(child *value) bool { return !child.saysNothing() }))
}

func (v *value) anyRead() bool {
	for _, child := range v.children {
		if child.read || child.anyRead() {
			return true
		}
	}
	return false
}
