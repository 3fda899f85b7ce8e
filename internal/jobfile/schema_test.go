package jobfile_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"example.com/mesos-scheduler/internal/jobfile"
	"example.com/mesos-scheduler/job"
)

func compileSchema(t *testing.T) *jsonschema.Schema {
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(jobfile.Schema))
	compiler := jsonschema.NewCompiler()
	if err := errors.Join(err, compiler.AddResource("job.json", document)); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("job.json")
}

func validate(schema *jsonschema.Schema, text string) error {
	for stream := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document any // as the validator wants it
		if err := stream.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		asJSON, err := json.Marshal(document)
		if err == nil {
			document, err = jsonschema.UnmarshalJSON(strings.NewReader(string(asJSON)))
		}
		if err = errors.Join(err, schema.Validate(document)); err != nil {
			return err
		}
	}
}

func TestTheSchemaTakesEveryExample(t *testing.T) {
	schema := compileSchema(t)
	paths, _ := filepath.Glob("../../examples/*/*.yaml")
	if len(paths) < 5 {
		t.Fatalf("found only %q", paths)
	}
	for _, path := range append(paths, "testdata/every-key.yaml") {
		text, err := os.ReadFile(path)
		if err = errors.Join(err, validate(schema, string(text))); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestTheSchemaAndTheLoaderRefuseTheSameMistakes(t *testing.T) {
	schema := compileSchema(t)
	for _, text := range []string{"name: x", "{command: x, retrys: 1}", "{command: x, count: many}", "{command: x, count: -1}", "{command: x, on_lost: never}",
		"{command: x, resources: {cpus: 0}}", "{command: x, env: {A: [1]}}", "{command: x, each: a}", "{command: x, cache: maybe}", "{model: a, targets: {b: x}}"} {
		if _, err := job.Read(strings.NewReader(text), "job.yaml"); err == nil || validate(schema, text) == nil {
			t.Errorf("%s: the loader says %v, and the schema %v", text, err, validate(schema, text))
		}
	}
}

// The loader names its keys and its words when it meets one that is like none of them.
func TestTheSchemaHasTheLoadersKeysAndWords(t *testing.T) {
	refusal := func(text string) string {
		_, err := job.Read(strings.NewReader(text), "job.yaml")
		return fmt.Sprint(err)
	}
	mappings, words := 0, 0
	var walk func(s *jsonschema.Schema, around string)
	walk = func(s *jsonschema.Schema, around string) {
		for _, other := range append(slices.Clone(s.AnyOf), s.Ref, s.Then, s.Else) {
			if other != nil {
				walk(other, around)
			}
		}
		if s.Enum != nil && s.Enum.Values[0] != true {
			words++
			said := refusal(strings.Replace(fmt.Sprintf(around, "qqqqqqqq"), "{", "{image: x, ", 1))
			for _, word := range s.Enum.Values {
				if !regexp.MustCompile(fmt.Sprintf(`\b%v\b`, word)).MatchString(said) {
					t.Errorf("%s: the schema has %q, but the loader says: %s", around, word, said)
				}
			}
		}
		if s.Properties == nil {
			return
		}
		mappings++
		keys, required := slices.Sorted(maps.Keys(s.Properties)), ""
		for _, key := range s.Required {
			required += ", " + key + ": x"
		}
		if said := refusal(fmt.Sprintf(around, "{qqqqqqqqqqqqqqqq: 1"+required+"}")); !strings.HasSuffix(said, "the keys here are "+strings.Join(keys, ", ")) {
			t.Errorf("%s: the schema has %q, but the loader says: %s", around, keys, said)
		}
		for key, inner := range s.Properties {
			walk(inner, fmt.Sprintf(around, "{"+key+": %s"+strings.Replace(required, ", "+key+": x", "", 1)+"}"))
		}
	}
	if walk(compileSchema(t).Else, "%s"); mappings < 20 || words < 9 {
		t.Errorf("only %d mappings and %d choices of words were compared", mappings, words)
	}
}
