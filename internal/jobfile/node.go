package jobfile

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// nodeOf writes a value under the keys of its JSON, which are mostly those of a
// job file. So a new field of a spec is written, unless spell has to know of it.
func nodeOf[T any](value T) *yaml.Node { return reflectedNode(reflect.ValueOf(value)) }

func reflectedNode(v reflect.Value) *yaml.Node {
	if v.Kind() == reflect.Pointer {
		return reflectedNode(v.Elem())
	}
	if spelt := spell(v); spelt != nil {
		return spelt
	}
	if marshaler, ok := reflect.TypeAssert[encoding.TextMarshaler](v); ok {
		content, _ := marshaler.MarshalText() // those of package job cannot fail
		return text(string(content))
	}
	switch v.Kind() {
	case reflect.Struct:
		return fieldsOf(v)
	case reflect.Map:
		m := mapping()
		for _, key := range slices.SortedFunc(slices.Values(v.MapKeys()), func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) }) {
			m.Content = append(m.Content, text(key.String()), reflectedNode(v.MapIndex(key)))
		}
		return m
	case reflect.Slice:
		list := &yaml.Node{Kind: yaml.SequenceNode}
		for _, entry := range v.Seq2() {
			list.Content = append(list.Content, reflectedNode(entry))
		}
		return list
	case reflect.String:
		return text(v.String())
	case reflect.Float64:
		return bare(strconv.FormatFloat(v.Float(), 'f', -1, 64))
	}
	return bare(fmt.Sprint(v))
}

func fieldsOf(v reflect.Value) *yaml.Node {
	m := mapping()
	for field, value := range v.Fields() {
		key, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if key != "-" && (options == "" || !value.IsZero()) {
			set(m, key, reflectedNode(value))
		}
	}
	return m
}

func mapping() *yaml.Node { return &yaml.Node{Kind: yaml.MappingNode} }

// bare is a number or a truth value.
func bare(value string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: value} }

// text leaves the style to the encoder, but for what that would not write so that it reads back the same.
func text(value string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
	unusual := func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }
	if value == "<<" || strings.TrimLeft(value, " \n") != value || strings.HasSuffix(value, "\n\n") || strings.ContainsFunc(value, unusual) {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

// inline puts a mapping or a list on one line.
func inline(n *yaml.Node) *yaml.Node {
	if n.Kind != yaml.ScalarNode {
		n.Style = yaml.FlowStyle
	}
	return n
}

// position returns the index in m.Content of a key, or -1.
func position(m *yaml.Node, key string) int {
	for i := 0; m.Kind == yaml.MappingNode && i < len(m.Content); i += 2 {
		if m.Content[i].Value == key {
			return i
		}
	}
	return -1
}

// get returns the value of a key, or nil.
func get(m *yaml.Node, key string) *yaml.Node {
	if i := position(m, key); i >= 0 {
		return m.Content[i+1]
	}
	return nil
}

// set gives a key a value, and adds the key if need be.
func set(m *yaml.Node, key string, value *yaml.Node) {
	if i := position(m, key); i >= 0 {
		m.Content[i+1] = value
	} else {
		m.Content = append(m.Content, text(key), value)
	}
}

func rename(m *yaml.Node, from, to string) {
	if i := position(m, from); i >= 0 {
		m.Content[i] = text(to)
	}
}

func remove(m *yaml.Node, key string) {
	if i := position(m, key); i >= 0 {
		m.Content = slices.Delete(m.Content, i, i+2)
	}
}

// pair is a mapping of two keys, on one line.
func pair(key1 string, value1 *yaml.Node, key2 string, value2 *yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle, Content: []*yaml.Node{text(key1), value1, text(key2), value2}}
}
