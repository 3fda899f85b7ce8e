package job

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// hasKey tells apart the mappings that may stand in one place.
func (v value) hasKey(key string) (found bool) {
	// An error here comes up again when the mapping is decoded.
	_ = v.pairs(func(name string, _ value) error {
		found = found || name == key
		return nil
	})
	return found
}

// eachEntry is listOf for entries that do not all go to one list.
func eachEntry(set setter) setter {
	return func(v value) error {
		_, err := listOf(func(entry value) (struct{}, error) { return struct{}{}, set(entry) })(v)
		return err
	}
}

// files reads inputs, and sorts those that other jobs make from the rest.
func (d *decoder) files(spec *Spec) setter {
	return eachEntry(func(v value) error {
		if !v.hasKey("job") {
			v.lines.keys[entryKey("files", len(spec.Files))] = v.line
			file, err := d.file(v)
			spec.Files = append(spec.Files, file)
			return err
		}
		v.lines.keys[entryKey("job_files", len(spec.JobFiles))] = v.line
		var made OutputsOf
		err := v.decode(fields{"job": into(&made.Job, text), "match": into(&made.Match, text), "as": into(&made.As, text)})
		spec.JobFiles = append(spec.JobFiles, made)
		return err
	})
}

func (d *decoder) eachFile(spec *Spec) setter {
	return func(v value) (err error) {
		if v.node.Kind != yaml.MappingNode {
			spec.Table, err = parsed(func(pattern string) (*Table, error) { return EachFile(d.dir, pattern) })(v)
			return err
		}
		made := &OutputsOf{}
		spec.EachOutput = made
		return v.decode(fields{"job": into(&made.Job, text), "match": into(&made.Match, text)})
	}
}

func (d *decoder) eachRow(v value) (_ *Table, err error) {
	if v.hasKey("stored") {
		return storedTable(v)
	}
	var path string
	var fileColumns []string
	if v.node.Kind == yaml.MappingNode {
		err = v.decode(fields{"path": into(&path, text), "files": into(&fileColumns, listOf(text))})
	} else {
		path, err = text(v)
	}
	if err != nil {
		return nil, err
	}
	if path == "" {
		return nil, v.errorf("each_row needs the path of a table, as in {path: samples.csv, files: [reads]}")
	}
	return EachRow(d.dir, path, fileColumns...)
}

func outputs(spec *Spec) setter {
	return eachEntry(func(v value) (err error) {
		var pattern string
		var required bool
		if v.node.Kind == yaml.MappingNode {
			err = v.decode(fields{"path": into(&pattern, text), "required": into(&required, parsed(parseBool))})
		} else {
			pattern, err = text(v)
		}
		if spec.Outputs = append(spec.Outputs, pattern); required {
			spec.RequiredOutputs = append(spec.RequiredOutputs, pattern)
		}
		return err
	})
}

func after(spec *Spec) setter {
	return eachEntry(func(v value) (err error) {
		var name, when string
		if v.node.Kind == yaml.MappingNode {
			err = v.decode(fields{"job": into(&name, text), "when": into(&when, text)})
		} else {
			name, err = text(v)
		}
		if spec.After = append(spec.After, name); when != "" {
			if spec.When == nil {
				spec.When = map[string]When{}
			}
			spec.When[name] = When(strings.ToLower(when))
		}
		return err
	})
}
