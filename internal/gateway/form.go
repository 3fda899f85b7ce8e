package gateway

import (
	"bytes"
	"mime"
	"strings"
)

const (
	maxFormParts   = 1000
	maxPartHeaders = 8 << 10
)

// formBoundary returns that of a multipart form, as audio is sent in, and "" for any other type of content.
func formBoundary(contentType string) string {
	if kind, parameters, _ := mime.ParseMediaType(contentType); kind == "multipart/form-data" {
		return parameters["boundary"]
	}
	return ""
}

// outlineForm finds the field "model". It cannot use mime/multipart, which does not tell where a field lies.
func outlineForm(body []byte, boundary string) (outline, *failure) {
	var found outline
	delimiter := []byte("\r\n--" + boundary)
	// Text before the first part could be a JSON body of its own, to an instance that ignores Content-Type.
	rest, begins := bytes.CutPrefix(bytes.TrimLeft(body, "\r\n"), delimiter[len("\r\n"):])
	if !begins {
		return found, badRequest.errorf("the form does not start with the boundary that its Content-Type names")
	}
	for parts := 0; !bytes.HasPrefix(rest, []byte("--")); parts++ {
		part, after, ends := bytes.Cut(rest, delimiter)
		headers, value, hasValue := bytes.Cut(part, []byte("\r\n\r\n"))
		switch {
		case !ends || !hasValue:
			return found, badRequest.errorf("the form is cut short, or its lines do not end in CRLF")
		case parts == maxFormParts || len(headers) > maxPartHeaders:
			return found, badRequest.errorf("a form may have %d parts, each with %d KiB of headers", maxFormParts, maxPartHeaders>>10)
		}
		switch name := fieldName(string(headers)); {
		case name == "stream":
			found.streams = !bytes.EqualFold(value, []byte("false"))
		case name != "model":
		case found.model.inForm:
			return found, badRequest.errorf("the form has two models; send one")
		case len(value) > longestModelValue:
			return found, nameTooLong()
		default:
			end := len(body) - len(after) - len(delimiter)
			found.model = modelField{name: string(value), start: end - len(value), end: end, inForm: true}
		}
		rest = after
	}
	if found.model.name == "" {
		return found, badRequest.errorf(`the form has no field "model"; /v1/models lists those that there are`)
	}
	return found, nil
}

func fieldName(headers string) string {
	for line := range strings.SplitSeq(headers, "\r\n") {
		if name, value, _ := strings.Cut(line, ":"); strings.EqualFold(name, "Content-Disposition") {
			_, parameters, _ := mime.ParseMediaType(value)
			return parameters["name"]
		}
	}
	return ""
}
