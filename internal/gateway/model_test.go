package gateway

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
)

func TestOnlyTheModelChanges(t *testing.T) {
	r := start(t, Config{}, directoryOf(models{"org/v1": {serveInstance(t, echo)}}, route("chat", map[string]int{"org/v1": 1})))
	for name, template := range map[string]string{
		"alone":             `{"model":@}`,
		"order and spaces":  "\r\n{ \"z\" : 1.50e0 ,\t\"model\" :\r\n @ , \"a\": \"\\u00e9<>\" }\r\n\r\n",
		"nested models":     `{"tools":[{"model":"chat"}],"meta":{"model":"chat","model":1},"model":@}`,
		"in a string":       `{"prompt":"\",\"model\":\"chat\\","model":@}`,
		"as a value":        `{"about":"model","models":"chat","model":@}`,
		"an escaped key":    `{"mod\u0065l":@}`,
		"another key twice": `{"n":1,"model":@,"n":2}`,
		"half a surrogate":  `{"\ud83d":"\ud83d","model":@}`,
		"last of many":      `{"prompt":"` + strings.Repeat("long ", 1<<18) + `","model":@}`,
		"only skimmed":      `{"a":[` + strings.Repeat(`{"model":"]}\"\\"},`, 1<<13) + `1],"b":-1e3 ,"model":@,"c":null}`,
	} {
		t.Run(name, func(t *testing.T) {
			with := func(model string) string { return strings.Replace(template, "@", model, 1) }
			r.post(with(`"chat"`)).want(t, with(`"org/v1"`))
			r.post(with(`"ch\u0061t"`)).want(t, with(`"org/v1"`))
			r.post("\ufeff"+with(`"chat"`)).want(t, with(`"org/v1"`))
			r.post(with(`"org\/v1"`)).want(t, with(`"org\/v1"`))
		})
	}
}

var badBodies = map[string]struct{ body, cause string }{
	"empty":             {``, "must be a JSON object"},
	"a form":            {`model=v1`, "must be a JSON object"},
	"UTF-16":            {"\xff\xfe{\x00}\x00", "UTF-8"},
	"an array":          {`[{"model":"v1"}]`, "must be a JSON object"},
	"cut short":         {`{"model":"v1","prompt":"a`, "not JSON"},
	"not closed":        {`{"model":"v1"`, "not JSON"},
	"a last comma":      {`{"model":"v1",}`, "at byte 14"},
	"two objects":       {`{"model":"v1"}{"model":"v1"}`, "more follows"},
	"too deep":          {`{"model":"v1","a":` + strings.Repeat("[", 1<<20), "depth"},
	"a long bad key":    {`{"` + strings.Repeat("k", 1<<20) + `":nope}`, "not JSON"},
	"no model":          {`{}`, `no "model"`},
	"only a nested one": {`{"a":{"model":"v1"}}`, `no "model"`},
	"a capital":         {`{"Model":"v1"}`, "lower case"},
	"two":               {`{"model":"v1","model":"v1"}`, "two models"},
	"two, one escaped":  {`{"model":"v1","\u006d\u006f\u0064\u0065\u006c":"v2"}`, "two models"},
	"two, one capital":  {`{"model":"v1","MODEL":"v2"}`, "two models"},
	"null":              {`{"model":null}`, "must be a string"},
	"a list":            {`{"model":["v1"]}`, "must be a string"},
	"no name":           {`{"model":""}`, "must be a string"},
}

func TestBadBodies(t *testing.T) {
	r := start(t, Config{}, directoryOf(models{"v1": {serveInstance(t, func(http.ResponseWriter, *http.Request) {
		t.Error("a bad request reached an instance")
	})}}))
	for name, test := range badBodies {
		t.Run(name, func(t *testing.T) { r.post(test.body).wantError(t, http.StatusBadRequest, test.cause) })
	}
	for name, test := range badBodies {
		if large := strings.Replace(test.body, "{", "{"+strings.Repeat(" ", largestChecked), 1); !strings.Contains(test.cause, "at byte") {
			t.Run("large, "+name, func(t *testing.T) { r.post(large).wantError(t, http.StatusBadRequest, test.cause) })
		}
	}
	r.post(`{"model":"V1"}`).wantError(t, http.StatusNotFound, `no model "V1"`)
	r.post(`{"model":"`+strings.Repeat("m", 1<<20)+`"}`).wantError(t, http.StatusNotFound, "so long a name")
}

// FuzzFindModel holds skimming and rename against encoding/json.
func FuzzFindModel(f *testing.F) {
	f.Add(`{"a":[1,{"model":2}], "model" : "v\u0031" ,"b":null}`)
	for _, test := range badBodies {
		f.Add(test.body[:min(len(test.body), 100)])
	}
	f.Fuzz(func(t *testing.T, body string) {
		if isObject := checkSyntax([]byte(body)) == nil; isObject && !skimObject([]byte(body), func(member) {}) {
			t.Fatal("skimming refuses an object")
		}
		found, refusal := outlineJSON([]byte(body))
		field := found.model
		if refusal != nil {
			return
		}
		var decoded struct{ Model string }
		if err := json.Unmarshal([]byte(body), &decoded); err != nil || decoded.Model != field.name {
			t.Fatalf("found %q, but encoding/json finds %q, %v", field.name, decoded.Model, err)
		}
		before, after := body[:field.start], body[field.end:]
		// Twice, as when the first target cannot be reached.
		if got := field.rename(field.rename([]byte(body), "a longer name"), `"b"`); string(got) != before+`"\"b\""`+after {
			t.Fatalf("renamed to %s", got)
		}
	})
}
