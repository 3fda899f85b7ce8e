package importer

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"example.com/mesos-scheduler/job"
)

// This file has what all three systems say alike about a task.

// resources are in CPUs and MiB.
type resources struct{ cpus, mem, disk float64 }

func (d *draft) setResources(object *value, byDefault resources) {
	d.keys["resources"] = mapping(
		entry{"cpus", numberIfAny(cmp.Or(object.get("cpus").number(0), byDefault.cpus))},
		entry{"mem", sizeIfAny(cmp.Or(object.get("mem").number(0), byDefault.mem))},
		entry{"disk", sizeIfAny(cmp.Or(object.get("disk").number(0), byDefault.disk))},
		entry{"gpus", numberIfAny(object.get("gpus").whole(0))},
	)
}

// setCommand follows Marathon and Metronome: args win over cmd, and go to an image's entry point.
func (d *draft) setCommand(object *value) {
	shell, args := object.get("cmd").text(), object.get("args").texts()
	switch {
	case len(args) == 0:
		d.keys["command"] = textIfAny(shell)
		return
	case d.keys["image"] != nil:
		d.keys["args"] = textList(args)
	default:
		d.keys["command"] = textList(args)
	}
	if shell != "" {
		d.differs("cmd is left out, since there are args too")
	}
}

func (d *draft) setLabels(labels ...*value) {
	d.keys["labels"] = mapping()
	for _, label := range labels {
		key, value := label.key, label.text()
		if err := try(job.Spec{Labels: map[string]string{key: value}}); err != nil {
			d.note("the label %q is left out: %v", key, err)
		} else if value != "" || label.kind == '"' {
			put(d.keys["labels"], key, text(value))
		}
	}
}

// try checks a part of a spec. Its error leaves out the name of the trial job.
func try(part job.Spec) error {
	part.Name, part.Command.Shell = "trial", "true"
	err := (&job.Set{Jobs: []job.Spec{part}}).Normalize()
	if err != nil {
		return trialError(strings.TrimPrefix(err.Error(), `job "trial": `))
	}
	return nil
}

type trialError string

func (e trialError) Error() string { return string(e) }

// variable has either a value, or the name of one of our variables or of a secret, whose value it gets.
type variable struct{ name, value, aliasOf, secret string }

func (d *draft) hasVariable(name string) bool {
	return slices.ContainsFunc(d.variables, func(v variable) bool { return v.name == name })
}

// addVariable takes one of the definition's own. Call it once the ports are known.
func (d *draft) addVariable(name string, given *value) {
	if given.isObject() {
		given.take()
		d.differs("the variable %s is left out: its value is not a text", name)
		return
	}
	if err := try(job.Spec{Env: map[string]string{name: given.text()}, Ports: d.portNames()}); err != nil {
		d.differs("the variable %s is left out: %v", name, err)
		return
	}
	d.variables = append(slices.DeleteFunc(d.variables, func(v variable) bool { return v.name == name }), variable{name: name, value: given.text()})
}

// provide adds a variable that the old system set, unless the definition sets it itself.
func (d *draft) provide(v variable) {
	if !d.hasVariable(v.name) && v.name != v.aliasOf {
		d.variables = append(d.variables, v)
	}
}

// provideIfMentioned keeps the job file short: a variable that few tasks use is added only if the job names it.
func (d *draft) provideIfMentioned(variables ...variable) {
	for _, v := range variables {
		if d.mentions(v.name) {
			d.provide(v)
		}
	}
}

var words = regexp.MustCompile(`\w+`)

func (d *draft) mentions(name string) bool {
	var in func(*yaml.Node) bool
	in = func(node *yaml.Node) bool {
		return node != nil && (slices.Contains(words.FindAllString(node.Value, -1), name) || slices.ContainsFunc(node.Content, in))
	}
	inValue := func(v variable) bool { return in(text(v.value)) }
	return in(d.keys["command"]) || in(d.keys["args"]) || in(d.keys["service"]) || slices.ContainsFunc(d.variables, inValue)
}

// warnIfMentioned is for the old system's variables that have no counterpart.
func (d *draft) warnIfMentioned(names ...string) {
	for _, name := range names {
		if d.mentions(name) && !d.hasVariable(name) {
			d.differs("the job uses %s, which is not set here", name)
		}
	}
}

func (d *draft) writeVariables() {
	d.keys["env"], d.keys["env_alias"], d.keys["secrets"] = mapping(), mapping(), mapping()
	for _, v := range d.variables {
		switch {
		case v.secret != "":
			put(d.keys["secrets"], v.name, text(v.secret))
		case v.aliasOf != "":
			put(d.keys["env_alias"], v.name, text(v.aliasOf))
		default:
			put(d.keys["env"], v.name, text(v.value))
		}
	}
}

// addFetched takes a list of URIs, each a text or an object.
func (d *draft) addFetched(uris *value) {
	for _, item := range uris.list() {
		uri := cmp.Or(item.text(), item.get("uri").text())
		as := cmp.Or(item.get("destPath").text(), item.get("output_file").text())
		executable, extract := item.get("executable").truth(false), item.get("extract").truth(true)
		d.leaveOut(item, "cache")
		if !strings.Contains(uri, "://") || strings.HasPrefix(uri, "file:") {
			d.differs("%s is left out: it is a file on the agents; copy it beside the job file, and list it under files", uri)
			continue
		}
		file, err := job.ParseFile("", uri)
		if err != nil {
			d.differs("an input is left out: %v", err)
			continue
		}
		// Mesos goes by the end of the whole URI, in its own letter case, so a query keeps an archive packed.
		savedAs := cmp.Or(as, uri)
		suffix := job.File{Path: savedAs}.ArchiveSuffix()
		extract = extract && !executable && suffix != "" && strings.HasSuffix(savedAs, suffix)
		if as == "" && file.Path != path.Base(uri) {
			d.note("the input %s is saved under that name, where Mesos kept the query and the escapes of its URL", file.Path)
		}
		if as == "" && !extract && !executable {
			d.add("files", text(uri))
		} else {
			d.add("files", mapping(entry{"path", text(uri)}, entry{"as", textIfAny(as)}, entry{"extract", trueIf(extract)}, entry{"executable", trueIf(executable)}))
		}
	}
}

var plainChoices = regexp.MustCompile(`^\(?((?:[\w-]|\\\.)+(?:\|(?:[\w-]|\\\.)+)*)\)?$`)

func (d *draft) addConstraint(field, operator, argument string) {
	field = strings.Replace(field, "@hostname", "hostname", 1)
	var constraints []job.Constraint
	add := func(operator job.Operator, values ...string) {
		constraints = append(constraints, job.Constraint{Field: field, Operator: operator, Values: values})
	}
	switch operator = strings.ToUpper(operator); {
	case operator == "UNIQUE", operator == "MAX_PER" && argument == "1":
		add(job.Unique)
	case slices.Contains([]string{"CLUSTER", "IS", "EQ", "EQUALS"}, operator) && argument != "":
		add(job.Equal, argument)
	case operator == "LIKE":
		add(job.Matches, argument)
	case operator == "UNLIKE" && plainChoices.MatchString(argument):
		for choice := range strings.SplitSeq(plainChoices.FindStringSubmatch(argument)[1], "|") {
			add(job.NotEqual, strings.ReplaceAll(choice, `\.`, "."))
		}
	case operator == "GROUP_BY" && field == "hostname":
		d.note("the constraint hostname:GROUP_BY is left out, since instances are spread over agents anyway")
		return
	}
	written := strings.TrimSuffix(field+":"+operator+":"+argument, ":")
	if err := try(job.Spec{Constraints: constraints}); err != nil || constraints == nil {
		d.differs("the constraint %s is left out: %v", written, cmp.Or(err, error(trialError("there is none like it"))))
		return
	}
	for _, constraint := range constraints {
		d.add("constraints", text(constraint.String()))
	}
}

// addConstraintLists takes constraints written as [field, operator, argument].
func (d *draft) addConstraintLists(lists *value) {
	for _, list := range lists.list() {
		if parts := len(list.list()); parts == 2 || parts == 3 {
			texts := append(list.texts(), "")
			d.addConstraint(texts[0], texts[1], texts[2])
		}
	}
}
