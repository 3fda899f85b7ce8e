// Package wire reads the calls and writes the event streams of Mesos's v1 HTTP
// APIs, in protobuf and JSON, and refuses what Mesos refuses.
package wire

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"
)

// Codec is a media type that the APIs speak.
type Codec string

// The two codecs.
const (
	JSON     Codec = "application/json"
	Protobuf Codec = "application/x-protobuf"
)

const maxCallBytes = 256 << 20

// Message is a generated call or event.
type Message interface {
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

// Answer is a plain HTTP response.
type Answer struct {
	Status int
	Body   string
}

// BadRequest returns an answer of 400.
func BadRequest(format string, args ...any) *Answer {
	return &Answer{http.StatusBadRequest, fmt.Sprintf(format, args...)}
}

// Write sends the answer.
func (a *Answer) Write(w http.ResponseWriter) {
	if a.Body != "" {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	}
	if a.Status == http.StatusMethodNotAllowed {
		w.Header().Set("Allow", http.MethodPost)
	}
	w.WriteHeader(a.Status)
	_, _ = io.WriteString(w, a.Body) // The client may have left.
}

// ReadCall decodes a request into call, or returns the answer that refuses it.
func ReadCall(w http.ResponseWriter, r *http.Request, call Message) *Answer {
	if r.Method != http.MethodPost {
		return &Answer{http.StatusMethodNotAllowed, "405 Method Not Allowed. Expecting one of { 'POST' }, but received '" + r.Method + "'."}
	}
	codec := Codec(r.Header.Get("Content-Type"))
	if codec == "" {
		return BadRequest("Expecting 'Content-Type' to be present")
	}
	if codec != JSON && codec != Protobuf {
		return &Answer{http.StatusUnsupportedMediaType, "Expecting 'Content-Type' of application/json or application/x-protobuf"}
	}
	body, err := readBody(w, r)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return &Answer{http.StatusRequestEntityTooLarge, "The local cluster takes calls of at most 256 MiB"}
	}
	if err != nil {
		return BadRequest("Failed to read body: %v", err)
	}
	if codec == JSON {
		return decodeJSON(body, call)
	}
	if err := call.Unmarshal(body); err != nil {
		return BadRequest("Failed to parse body into Call protobuf: %v", err)
	}
	return nil
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	body := r.Body
	if r.Header.Get("Content-Encoding") == "gzip" {
		var err error
		if body, err = gzip.NewReader(body); err != nil {
			return nil, err
		}
	}
	buf := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), 1<<20)+bytes.MinRead))
	_, err := buf.ReadFrom(http.MaxBytesReader(w, body, maxCallBytes))
	return buf.Bytes(), err
}

// Negotiate picks the codec of a stream. Like Mesos, it tries JSON first.
func Negotiate(r *http.Request) (Codec, *Answer) {
	header := strings.Join(r.Header.Values("Accept"), ",")
	if header == "" {
		return JSON, nil
	}
	allowed := map[string]bool{}
	for entry := range strings.SplitSeq(header, ",") {
		if mediaType, params, err := mime.ParseMediaType(entry); err == nil {
			allowed[mediaType] = params["q"] == "" || strings.Trim(params["q"], "0.") != ""
		}
	}
	for _, codec := range []Codec{JSON, Protobuf} {
		ok, named := allowed[string(codec)]
		if ok || !named && (allowed["application/*"] || allowed["*/*"]) {
			return codec, nil
		}
	}
	return "", &Answer{http.StatusNotAcceptable, "Expecting 'Accept' to allow 'application/x-protobuf' or 'application/json'"}
}

// Refusef returns an error that a framework gets to read. Unlike our own, such
// errors are worded and capitalised as Mesos has them.
func Refusef(format string, args ...any) error { return fmt.Errorf(format, args...) }
