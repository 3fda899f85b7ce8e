package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// The generated JSON code differs from Mesos's: it checks no required field,
// fails on unknown enum names and quoted numbers, and writes null for an empty
// list. So messages pass through an untyped tree, where that is put right.

func parseTree(data []byte) (tree any, err error) {
	if err := json.Unmarshal(data, new(json.RawMessage)); err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err = decoder.Decode(&tree)
	return tree, err
}

func decodeJSON(body []byte, call Message) *Answer {
	tree, err := parseTree(body)
	if err != nil {
		return BadRequest("Failed to parse body into JSON: %v", err)
	}
	var missing []string
	tree = conform(tree, reflect.TypeOf(call), "", &missing)
	if len(missing) > 0 {
		return BadRequest("Failed to convert JSON into Call protobuf: Missing required fields: %s", strings.Join(missing, ", "))
	}
	if body, err = json.Marshal(tree); err == nil {
		err = json.Unmarshal(body, call)
	}
	if err != nil {
		return BadRequest("Failed to convert JSON into Call protobuf: %v", err)
	}
	return nil
}

// conform returns node as Mesos would read it into t, or nil for "not set".
func conform(node any, t reflect.Type, path string, missing *[]string) any {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch node := node.(type) {
	case map[string]any:
		if t.Kind() == reflect.Struct {
			return conformObject(node, t, path, missing)
		}
	case []any:
		if t.Kind() == reflect.Slice {
			for i := range node {
				node[i] = conform(node[i], t.Elem(), fmt.Sprintf("%s[%d]", path, i), missing)
			}
		}
	case string:
		value := reflect.New(t)
		if enum, ok := value.Interface().(json.Unmarshaler); ok && t.Kind() == reflect.Int32 {
			if enum.UnmarshalJSON(fmt.Appendf(nil, "%q", node)) != nil {
				return nil
			}
		} else if number := value.Elem(); number.CanInt() || number.CanUint() || number.CanFloat() {
			return json.Number(node)
		}
	}
	return node
}

func conformObject(object map[string]any, t reflect.Type, path string, missing *[]string) map[string]any {
	known := map[string]any{}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		fieldPath := strings.TrimPrefix(path+"."+name, ".")
		if value := conform(object[name], field.Type, fieldPath, missing); value != nil {
			known[name] = value
		} else if slices.Contains(strings.Split(field.Tag.Get("protobuf"), ","), "req") {
			*missing = append(*missing, fieldPath)
		}
	}
	return known
}

func encodeJSON(event Message) ([]byte, error) {
	data, err := json.Marshal(event)
	if err != nil || !bytes.Contains(data, []byte("null")) {
		return data, err
	}
	tree, err := parseTree(data)
	if err != nil {
		return nil, err
	}
	dropNulls(tree)
	return json.Marshal(tree)
}

func dropNulls(node any) {
	switch node := node.(type) {
	case map[string]any:
		for key, value := range node {
			if value == nil {
				delete(node, key)
			}
			dropNulls(value)
		}
	case []any:
		for _, value := range node {
			dropNulls(value)
		}
	}
}
