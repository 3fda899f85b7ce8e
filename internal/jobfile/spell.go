package jobfile

import (
	"math"
	"reflect"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"example.com/mesos-scheduler/job"
)

// This file has the places where a job file differs from the JSON of a spec.

// spell returns nil for a value that a job file has as its JSON does.
func spell(v reflect.Value) *yaml.Node {
	switch value := v.Interface().(type) {
	case job.Spec:
		return spellSpec(&value, fieldsOf(v))
	case job.Command:
		if value.Argv != nil {
			return inline(nodeOf(value.Argv))
		}
		return text(value.Shell)
	case job.Resources:
		return spellResources(value, fieldsOf(v))
	case job.File:
		return spellFile(value, fieldsOf(v))
	case job.Table:
		return pair("rows", nodeOf(value.Rows), "stored", text(value.SHA256))
	case job.Volume:
		mode := ""
		if value.ReadOnly {
			mode = ":ro"
		}
		return text(value.Host + ":" + value.Container + mode)
	case job.OutputsOf:
		return inline(fieldsOf(v))
	}
	return nil
}

func spellSpec(spec *job.Spec, m *yaml.Node) *yaml.Node {
	rename(m, "table", "each_row")
	rename(m, "each_output", "each_file")
	if spec.Files != nil && spec.JobFiles != nil {
		files := get(m, "files")
		files.Content = append(files.Content, get(m, "job_files").Content...)
		remove(m, "job_files")
	}
	rename(m, "job_files", "files")
	for i, pattern := range spec.Outputs {
		if slices.Contains(spec.RequiredOutputs, pattern) {
			get(m, "outputs").Content[i] = pair("path", text(pattern), "required", nodeOf(true))
		}
	}
	remove(m, "required_outputs")
	for i, name := range spec.After {
		if when := spec.When[name]; when != "" {
			get(m, "after").Content[i] = pair("job", text(name), "when", nodeOf(when))
		}
	}
	remove(m, "when")
	for i, name := range spec.Ports {
		if port, has := spec.PortSettings[name]; has {
			settings := inline(nodeOf(port))
			settings.Content = append([]*yaml.Node{text("name"), text(name)}, settings.Content...)
			get(m, "ports").Content[i] = settings
		}
	}
	remove(m, "port_settings")
	if spec.OnLost == job.OnLostRetry {
		remove(m, "on_lost")
	}
	return m
}

func spellResources(r job.Resources, m *yaml.Node) *yaml.Node {
	for key, mib := range map[string]float64{"mem": r.MemMiB, "disk": r.DiskMiB, "max_mem": r.MaxMemMiB} {
		if rename(m, key+"_mib", key); get(m, key) == nil {
			continue
		}
		unit := "MiB"
		if math.Mod(mib, 1024) == 0 {
			mib, unit = mib/1024, "GiB"
		}
		set(m, key, text(strconv.FormatFloat(mib, 'f', -1, 64)+unit))
	}
	return inline(m)
}

func spellFile(file job.File, m *yaml.Node) *yaml.Node {
	rename(m, "path", "as")
	rename(m, "url", "path")
	if file.URL == "" {
		rename(m, "sha256", "stored")
	}
	return inline(m)
}
