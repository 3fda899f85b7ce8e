package importer

import (
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// A job file is built of YAML nodes, so that keys keep their order and short
// things stay on one line. A nil node, and one with no content, is left out.

// shortLine is how much text a list or a mapping may have to stay on one line.
const shortLine = 60

func text(s string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: s} }

func textIfAny(s string) *yaml.Node {
	if s == "" {
		return nil
	}
	return text(s)
}

func decimal(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }

// bare is a number or a truth value.
func bare(s string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: s} }

func numberIfAny[Number int | float64](number Number) *yaml.Node {
	if number == 0 {
		return nil
	}
	return bare(decimal(float64(number)))
}

func trueIf(truth bool) *yaml.Node {
	if truth {
		return bare("true")
	}
	return nil
}

func sizeIfAny(mib float64) *yaml.Node {
	switch {
	case mib == 0:
		return nil
	case mib == float64(int(mib/1024)*1024):
		return text(decimal(mib/1024) + "GiB")
	}
	return text(decimal(mib) + "MiB")
}

// shortDuration writes 5m, not 5m0s.
func shortDuration(d time.Duration) string {
	written := d.String()
	for _, zero := range []string{"m0s", "h0m"} {
		if strings.HasSuffix(written, zero) {
			written = written[:len(written)-2]
		}
	}
	return written
}

func seconds(count float64) *yaml.Node {
	return text(shortDuration(time.Duration(min(count, 1e9) * float64(time.Second))))
}

func textList(texts []string) *yaml.Node {
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, s := range texts {
		list.Content = append(list.Content, text(s))
	}
	return list
}

// entry is a key of a mapping, with its value.
type entry struct {
	key   string
	value *yaml.Node
}

func mapping(entries ...entry) *yaml.Node {
	node := &yaml.Node{Kind: yaml.MappingNode}
	for _, e := range entries {
		put(node, e.key, e.value)
	}
	return node
}

func put(mapping *yaml.Node, key string, value *yaml.Node) {
	if value == nil || (value.Kind != yaml.ScalarNode && len(value.Content) == 0) {
		return
	}
	mapping.Content = append(mapping.Content, text(key), foldIfShort(value))
}

// add appends to the list under one of the job's keys.
func (d *draft) add(key string, item *yaml.Node) {
	if d.keys[key] == nil {
		d.keys[key] = &yaml.Node{Kind: yaml.SequenceNode}
	}
	d.keys[key].Content = append(d.keys[key].Content, foldIfShort(item))
}

func foldIfShort(node *yaml.Node) *yaml.Node {
	length := 0
	for _, child := range node.Content {
		if length += len(child.Value) + 2; child.Kind != yaml.ScalarNode || strings.Contains(child.Value, "\n") {
			return node
		}
	}
	if node.Kind != yaml.ScalarNode && length <= shortLine {
		node.Style = yaml.FlowStyle
	}
	return node
}
