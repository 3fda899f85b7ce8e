package gateway

import (
	"bytes"
	"cmp"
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
	// largestChecked is the largest body whose syntax is checked throughout. In a larger
	// one that would cost more than all else that we do, so what its values hold is left to the instance.
	largestChecked = 64 << 10
)

// outline is all that routing needs of a body.
type outline struct {
	model modelField
	// streams is set if it asks for a stream.
	streams bool
	prompt  promptParts
}

// modelField is a body's model, and where that is written.
type modelField struct {
	name       string
	start, end int
	// inForm is set for a field of a form, which has no quotes.
	inForm bool
}

// outlineJSON checks that a body is a JSON object with one model, and decodes nothing else of it.
func outlineJSON(body []byte) (outline, *failure) {
	var found outline
	var models []member
	skimmed := skimObject(body, func(m member) {
		if len(models) < 2 && spellingOfModel(m.key) != "" {
			models = append(models, m)
		} else if string(m.key) == `"stream"` {
			found.streams = string(m.value) != "false" && string(m.value) != "null"
		}
		found.prompt.note(m)
	})
	var err *failure
	if found.model, err = onlyModel(models); err != nil || !skimmed || len(body) <= largestChecked {
		err = cmp.Or(checkSyntax(body), err)
	}
	return found, err
}

func checkSyntax(body []byte) *failure {
	// What the other keys hold is for the instance to judge.
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if decoder.PeekKind() != '{' {
		return badRequest.errorf(`the body must be a JSON object in UTF-8, such as {"model": "NAME"}, or a multipart form`)
	}
	if _, err := decoder.ReadValue(); err != nil {
		return notJSON(err)
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return badRequest.errorf("the body is not JSON: more follows the end of its object")
	}
	return nil
}

// onlyModel takes the members whose key reads "model" in any letter case.
func onlyModel(models []member) (modelField, *failure) {
	if len(models) == 0 {
		return modelField{}, badRequest.errorf(`the body has no "model"; /v1/models lists those that there are`)
	}
	spelling, value, end := spellingOfModel(models[0].key), models[0].value, models[0].end
	switch {
	case len(models) > 1:
		return modelField{}, badRequest.errorf("the body has two models, under %q and %q; send one", spelling, spellingOfModel(models[1].key))
	case spelling != "model":
		return modelField{}, badRequest.errorf(`the body has %q but no "model"; write the key in lower case`, spelling)
	case value[0] != '"' || len(value) == len(`""`):
		return modelField{}, badRequest.errorf(`"model" must be a string that names a model`)
	case len(value) > longestModelValue:
		return modelField{}, nameTooLong()
	}
	name, err := jsontext.AppendUnquote(nil, value)
	if err != nil {
		return modelField{}, notJSON(err)
	}
	return modelField{name: string(name), start: end - len(value), end: end}, nil
}

func nameTooLong() *failure {
	return unknownModel.errorf("no model has so long a name; /v1/models lists those that there are")
}

// spellingOfModel returns a key that reads "model" in any letter case, or else "".
// Servers written in Go ignore the case, so a second spelling could overrule the model that we chose.
func spellingOfModel(quotedKey []byte) string {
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
	written := []byte(name)
	if !m.inForm {
		written, _ = jsontext.AppendQuote(nil, name) // it fails only on invalid UTF-8, which no declared name has
	}
	body = slices.Replace(body, m.start, m.end, written...)
	m.name, m.end = name, m.start+len(written)
	return body
}
