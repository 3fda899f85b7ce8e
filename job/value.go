package job

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

var numberSyntax = regexp.MustCompile(`^[+-]?(\d+(_\d+)*\.?\d*|\.\d+)([eE][+-]?\d+)?$`)

// A value is a YAML node that knows its place. Scalars are read from their
// text, never through YAML's own types, so 007 and no stay as they were typed.
type value struct {
	node *yaml.Node
	// key is the dotted path to the value, and name the same without list indexes.
	key, name string
	line      int
	lines     lineIndex
	decoder   *decoder
}

// A setter reads a value into its destination.
type setter func(value) error

// fields says which keys a mapping may have, and where their values go.
type fields map[string]setter

func into[T any](destination *T, read func(value) (T, error)) setter {
	return func(v value) (err error) {
		*destination, err = read(v)
		return err
	}
}

func follow(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func (v value) errorf(format string, args ...any) error {
	return v.decoder.doc.errorAt(v.line, fmt.Errorf(format, args...))
}

func (v value) warnf(format string, args ...any) {
	v.decoder.doc.Warnings = append(v.decoder.doc.Warnings, v.errorf(format, args...).Error())
}

func (v value) isNull() bool { return v.node.ShortTag() == "!!null" }

func (v value) child(key, n *yaml.Node) value {
	if v.key == "" {
		v.key, v.name = key.Value, key.Value
	} else {
		v.key, v.name = v.key+"."+key.Value, v.name+"."+key.Value
	}
	if v.key == key.Value || key.Line != v.line { // or else lineIndex.find gets the line from the key around it
		v.lines.keys[v.key] = key.Line
	}
	v.node, v.line = follow(n), key.Line
	return v
}

// pairs visits the entries of a mapping, then those that it merges in with <<.
func (v value) pairs(visit func(key string, entry value) error) error {
	return v.mergePairs(v.node, map[string]bool{}, visit)
}

func (v value) mergePairs(mapping *yaml.Node, visited map[string]bool, visit func(string, value) error) error {
	if mapping.Kind != yaml.MappingNode && mapping.ShortTag() != "!!null" {
		return v.errorf("%s must be a mapping, such as {key: value}, with a space after each colon", v.name)
	}
	own := map[string]int{}
	var merged []*yaml.Node
	nodes, err := v.decoder.unfoldAll(mapping)
	if err != nil {
		return err
	}
	for pair := range slices.Chunk(nodes, 2) {
		key, content := follow(pair[0]), follow(pair[1])
		if err := checkLine(key.Value, maxLabelBytes); err != nil {
			return v.decoder.doc.errorAt(key.Line, fmt.Errorf("a key %w, or is not text; put quotes around a value that starts with {", err))
		}
		if first, seen := own[key.Value]; seen {
			return v.decoder.doc.errorAt(key.Line, fmt.Errorf("duplicate key %s, first on line %d", quote(key.Value), first))
		}
		own[key.Value] = key.Line
		switch {
		case key.Tag == "!!merge" && content.Kind == yaml.SequenceNode:
			if merged, err = v.decoder.unfoldAll(content); err != nil {
				return err
			}
		case key.Tag == "!!merge":
			merged = pair[1:]
		case !visited[key.Value]:
			visited[key.Value] = true
			if err := visit(key.Value, v.child(key, content)); err != nil {
				return err
			}
		}
	}
	for _, source := range merged {
		if err := v.mergePairs(follow(source), visited, visit); err != nil {
			return err
		}
	}
	return nil
}

func (v value) decode(known fields) error {
	return v.pairs(func(key string, entry value) error {
		if set, ok := known[key]; ok {
			return set(entry)
		}
		return entry.errorf("unknown key %s%s", quote(key), keyAdvice(key, v.key, slices.Sorted(maps.Keys(known))))
	})
}

// listOf reads a sequence. It takes one scalar or mapping for a list of one.
// Read every sequence with it, since it unfolds the runs of a long list.
func listOf[T any](read func(value) (T, error)) func(value) ([]T, error) {
	return func(v value) ([]T, error) {
		nodes := v.node.Content
		if v.node.Kind != yaml.SequenceNode && !v.isNull() {
			nodes = []*yaml.Node{v.node}
		}
		length := v.decoder.folds.countEntries(nodes)
		list, lines := make([]T, 0, length), make([]int32, 0, length)
		for _, node := range nodes {
			entries, err := v.decoder.unfold(node)
			if err != nil {
				return nil, err
			}
			for _, n := range entries {
				entry := v
				entry.node, entry.key, entry.line = follow(n), entryKey(v.key, len(list)), n.Line
				element, err := read(entry)
				if err != nil {
					return nil, err
				}
				list, lines = append(list, element), append(lines, int32(n.Line))
			}
		}
		v.lines.lists[v.key] = lines
		return list, nil
	}
}

func mapOf[T any](read func(value) (T, error)) func(value) (map[string]T, error) {
	return func(v value) (map[string]T, error) {
		result := map[string]T{}
		return result, v.pairs(func(key string, entry value) (err error) {
			result[key], err = read(entry)
			return err
		})
	}
}

// verbatim reads a scalar as it was typed, even if that is null or nothing.
func verbatim(v value) (string, error) {
	switch {
	case v.node.Kind != yaml.ScalarNode:
		return "", v.errorf(`%s needs plain text here, not a list or a mapping; put quotes around text that holds ": " or starts with [ or {`, v.name)
	case v.node.Style&yaml.TaggedStyle != 0 && v.node.Tag != "!!str", v.decoder.bangs.startAt(v.node):
		return "", v.errorf("%s starts with !, which YAML takes for a tag; put quotes around it", v.name)
	}
	return v.node.Value, nil
}

func text(v value) (string, error) {
	s, err := verbatim(v)
	if err == nil && (v.isNull() || s == "") {
		return "", v.errorf("%s has no value; give it one, or leave it out", v.name)
	}
	return s, err
}

func parsed[T any](parse func(string) (T, error)) func(value) (T, error) {
	return func(v value) (result T, err error) {
		s, err := text(v)
		if err != nil {
			return result, err
		}
		if result, err = parse(s); err != nil {
			return result, v.errorf("%s: %w", v.name, err)
		}
		return result, nil
	}
}

// nonZero refuses a zero that a Spec would take for "use the default".
func nonZero[T comparable](read func(value) (T, error)) func(value) (T, error) {
	return func(v value) (T, error) {
		var zero T
		result, err := read(v)
		if err == nil && result == zero {
			return zero, v.errorf("%s must be above zero; leave it out for the default", v.name)
		}
		return result, err
	}
}

// optional reads a value of which zero differs from leaving it out.
func optional[T any](read func(value) (T, error)) func(value) (*T, error) {
	return func(v value) (*T, error) {
		result, err := read(v)
		return &result, err
	}
}

// wait reads a duration for which zero means "do not wait". A Spec takes zero
// for "use the default", so zero becomes a millisecond.
func wait(v value) (Duration, error) {
	d, err := parsed(ParseDuration)(v)
	return max(d, millisecond), err
}

func parseNumber(s string) (float64, error) {
	s = strings.TrimSpace(s)
	number, err := strconv.ParseFloat(strings.ReplaceAll(s, "_", ""), 64)
	if err != nil || !numberSyntax.MatchString(s) {
		return 0, fmt.Errorf("%s is not a finite number, such as 2 or 0.5", quote(s))
	}
	return number, nil
}

func parseInteger(s string) (int, error) {
	number, err := parseNumber(s)
	switch {
	case err != nil || number != math.Trunc(number):
		return 0, fmt.Errorf("%s is not a whole number", quote(s))
	case math.Abs(number) > math.MaxInt32:
		return 0, fmt.Errorf("%s is far over the limit", quote(s))
	}
	return int(number), nil
}

func parseBool(s string) (bool, error) {
	switch strings.ToLower(s) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, fmt.Errorf("%s is neither true nor false", quote(s))
}
