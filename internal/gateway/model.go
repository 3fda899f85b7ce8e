package gateway

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// longestModelKey is "model" with every letter escaped.
	longestModelKey = len(`"\u006d\u006f\u0064\u0065\u006c"`)
	// longestModelValue is likewise for the longest name that a job file allows.
	longestModelValue = 255*len(`\u0000`) + len(`""`)
)

// modelField is the value of a body's key "model", and where it lies, with its quotes.
type modelField struct {
	name       string
	start, end int
}

// findModel checks that a body is a JSON object with one model, and decodes nothing else of it.
func findModel(body []byte) (modelField, *failure) {
	// What the other keys hold is for the instance to judge.
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if first, err := decoder.ReadToken(); err != nil || first.Kind() != '{' {
		return modelField{}, badRequest.errorf(`the body must be a JSON object in UTF-8, such as {"model": "NAME"}`)
	}
	var spelling string
	var value jsontext.Value
	var end int
	for decoder.PeekKind() != '}' {
		key, err := decoder.ReadValue()
		if err != nil {
			return modelField{}, notJSON(err)
		}
		spelled := spellingOfModel(key)
		next, err := decoder.ReadValue()
		switch {
		case err != nil:
			return modelField{}, notJSON(err)
		case spelled == "":
		case spelling != "":
			return modelField{}, badRequest.errorf("the body has two models, under %q and %q; send one", spelling, spelled)
		default:
			end = int(decoder.InputOffset())
			spelling, value = spelled, body[end-len(next):end]
		}
	}
	if _, err := decoder.ReadToken(); err != nil {
		return modelField{}, notJSON(err)
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return modelField{}, badRequest.errorf("the body is not JSON: more follows the end of its object")
	}
	switch {
	case spelling == "":
		return modelField{}, badRequest.errorf(`the body has no "model"; /v1/models lists those that there are`)
	case spelling != "model":
		return modelField{}, badRequest.errorf(`the body has %q but no "model"; write the key in lower case`, spelling)
	case value.Kind() != '"' || len(value) == len(`""`):
		return modelField{}, badRequest.errorf(`"model" must be a string that names a model`)
	case len(value) > longestModelValue:
		return modelField{}, unknownModel.errorf("no model has so long a name; /v1/models lists those that there are")
	}
	name, err := jsontext.AppendUnquote(nil, value)
	if err != nil {
		return modelField{}, notJSON(err)
	}
	return modelField{string(name), end - len(value), end}, nil
}

// spellingOfModel returns a key that reads "model" in any letter case, or else "".
// Servers written in Go ignore the case, so a second spelling could overrule the model that we chose.
func spellingOfModel(quotedKey jsontext.Value) string {
	if len(quotedKey) > longestModelKey {
		return ""
	}
	var buffer [longestModelKey]byte
	if key, err := jsontext.AppendUnquote(buffer[:0], quotedKey); err == nil && bytes.EqualFold(key, []byte("model")) {
		return string(key)
	}
	return ""
}

func notJSON(err error) *failure {
	// The error's own text has the path to the fault, which a client can make as long as the body.
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return badRequest.errorf("the body is not JSON: %.200v, at byte %d", syntax.Err, syntax.ByteOffset)
	}
	return badRequest.errorf("the body is not JSON: %.200v", err)
}

// rename changes the model in a body, and leaves every other byte as it is:
// encoding it anew would reorder tool schemas, and so defeat prompt caches.
func (m *modelField) rename(body []byte, name string) []byte {
	if name == m.name {
		return body
	}
	quoted, _ := jsontext.AppendQuote(nil, name) // it fails only on invalid UTF-8, which no declared name has
	body = slices.Replace(body, m.start, m.end, quoted...)
	m.name, m.end = name, m.start+len(quoted)
	return body
}
