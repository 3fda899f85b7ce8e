package gateway

import (
	"mime/multipart"
	"net/http"
	"slices"
	"strings"
	"testing"
)

// formOf takes fields as names and values in turn.
func formOf(fields ...string) string {
	var form strings.Builder
	writer := multipart.NewWriter(&form)
	_ = writer.SetBoundary("edge") // a valid one, and writing to memory does not fail
	for pair := range slices.Chunk(fields, 2) {
		_ = writer.WriteField(pair[0], pair[1])
	}
	_ = writer.Close()
	return form.String()
}

func TestForms(t *testing.T) {
	r := start(t, Config{}, directoryOf(models{"org/whisper": {serveInstance(t, echo)}}, route("speech", map[string]int{"org/whisper": 1})))
	post := func(form string) reply {
		return r.do(http.MethodPost, "/v1/audio/transcriptions", strings.NewReader(form), "Content-Type", `Multipart/Form-Data; boundary="edge"`)
	}
	audio := strings.Repeat("\x00\xff\r\n--edg\r\nContent-Disposition: form-data; name=\"model\"\r\n\r\nspeech\r\n", 1<<12)
	post(formOf("file", audio, "model", "speech", "prompt", "")).want(t, formOf("file", audio, "model", "org/whisper", "prompt", ""))
	post(formOf("model", "speech", "file", audio)).want(t, formOf("model", "org/whisper", "file", audio))
	const unquoted = "\r\n--edge\r\ncontent-type: text/plain\r\ncontent-disposition:form-data;name=model\r\n\r\norg/whisper\r\n--edge--"
	post(unquoted).want(t, unquoted)

	whole := formOf("model", "speech", "file", "sound")
	for form, cause := range map[string]string{
		formOf("file", audio):                       `no field "model"`,
		formOf("model", "speech", "model", "x"):     "two models",
		whole[:len(whole)-8]:                        "cut short",
		strings.ReplaceAll(whole, "\r", ""):         "CRLF",
		`{"model":"other"}` + "\r\n" + whole:        "does not start with the boundary",
		formOf(make([]string, 2*maxFormParts+2)...): "1000 parts",
		formOf(strings.Repeat("n", 9<<10), ""):      "8 KiB",
	} {
		post(form).wantError(t, http.StatusBadRequest, cause)
	}
	post(formOf("model", "whisper")).wantError(t, http.StatusNotFound, `no model "whisper"`)
	if found, _ := outlineForm([]byte(formOf("model", "m", "stream", "true")), "edge"); !found.streams {
		t.Error("a form that asks for a stream is not known as such")
	}
}
