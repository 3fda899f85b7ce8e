package job

import (
	"cmp"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A decoder turns YAML into the jobs and routes of a Document. It checks what
// only the text can show, and leaves the rest to Normalize.
type decoder struct {
	doc         *Document
	bangs       bangs
	folds       folds
	dir         string
	defaultName string
	items       int
}

// document reads a job, a route, or a list of them, since JSON has no "---".
func (d *decoder) document(root *yaml.Node) error {
	nodes := []*yaml.Node{root}
	if root.Kind == yaml.SequenceNode {
		nodes = root.Content
	}
	for _, n := range nodes {
		v := value{node: follow(n), line: n.Line, name: "a job", lines: newLineIndex(n.Line), decoder: d}
		var err error
		switch {
		case v.isNull():
		case v.node.Kind != yaml.MappingNode:
			err = v.errorf(`a job must be a mapping, such as "command: echo hello", with a space after each colon`)
		case isRoute(v):
			err = d.route(v)
		default:
			err = d.job(v)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func isRoute(v value) bool {
	// An error here comes up again when the mapping is decoded.
	_ = v.pairs(func(string, value) error { return nil })
	has := func(key string) bool { return v.lines.keys[key] != 0 }
	return (has("model") || has("targets")) && !has("command") && !has("executor") && !has("image")
}

func (d *decoder) route(v value) error {
	var route Route
	err := v.decode(fields{
		"model":   into(&route.Model, text),
		"targets": into(&route.Targets, mapOf(parsed(parseInteger))),
	})
	d.doc.Routes = append(d.doc.Routes, route)
	d.doc.routeLines = append(d.doc.routeLines, v.lines)
	return err
}

func (d *decoder) job(v value) error {
	spec := Spec{Name: d.defaultName}
	var taskKeys []value
	makesTasks := func(set setter) setter {
		return func(v value) error {
			if taskKeys = append(taskKeys, v); len(taskKeys) > 1 {
				return v.errorf("%s cannot go with %s; keep one of them", v.name, taskKeys[0].name)
			}
			return set(v)
		}
	}
	err := v.decode(fields{
		"name":         into(&spec.Name, text),
		"command":      into(&spec.Command, command),
		"labels":       into(&spec.Labels, mapOf(verbatim)),
		"executor":     into(&spec.Executor, d.executor),
		"each":         makesTasks(into(&spec.Each, each)),
		"each_line":    makesTasks(into(&spec.Each, d.eachLine)),
		"each_file":    makesTasks(d.eachFile(&spec)),
		"each_row":     makesTasks(into(&spec.Table, d.eachRow)),
		"matrix":       makesTasks(into(&spec.Table, matrixTable)),
		"each_task":    makesTasks(into(&spec.EachTask, text)),
		"count":        makesTasks(into(&spec.Count, parsed(parseInteger))),
		"resources":    into(&spec.Resources, resources),
		"ports":        ports(&spec),
		"constraints":  into(&spec.Constraints, listOf(parsed(ParseConstraint))),
		"env":          into(&spec.Env, mapOf(verbatim)),
		"secrets":      into(&spec.Secrets, secrets),
		"files":        d.files(&spec),
		"outputs":      outputs(&spec),
		"keep_failed":  into(&spec.KeepFailed, listOf(text)),
		"cache":        into(&spec.Cache, parsed(parseBool)),
		"retry_on":     into(&spec.RetryOn, listOf(text)),
		"retries":      into(&spec.Retries, parsed(parseInteger)),
		"timeout":      into(&spec.Timeout, parsed(ParseDuration)),
		"max_failures": into(&spec.MaxFailures, parsed(parseInteger)),
		"max_running":  into(&spec.MaxRunning, parsed(parseInteger)),
		"on_lost":      into(&spec.OnLost, choice[OnLost]),
		"kill_grace":   into(&spec.KillGrace, wait),
		"preemptible":  into(&spec.Preemptible, parsed(parseBool)),
		"workers":      into(&spec.Workers, parsed(ParseWorkers)),
		"priority":     into(&spec.Priority, parsed(parseInteger)),
		"after":        after(&spec),
		"schedule":     into(&spec.Schedule, schedule),
		"service":      into(&spec.Service, service),

		"image":         into(&spec.Image, text),
		"args":          into(&spec.Args, listOf(verbatim)),
		"containerizer": into(&spec.Containerizer, choice[Containerizer]),
		"network":       into(&spec.Network, choice[Network]),
		"pull":          into(&spec.Pull, choice[Pull]),
		"workdir":       into(&spec.Workdir, choice[Workdir]),
		"docker":        into(&spec.Docker, docker),
		"user":          into(&spec.User, text),
		"env_alias":     into(&spec.EnvAlias, mapOf(text)),
		"volumes":       into(&spec.Volumes, listOf(parsed(parseVolume))),
	})
	if err != nil {
		return err
	}
	for _, key := range taskKeys {
		if spec.Service != nil {
			return key.errorf("a service cannot have %s: use service.instances", key.name)
		}
		if spec.Count == 0 && len(spec.Each) == 0 && spec.Table == nil && spec.EachTask == "" && spec.EachOutput == nil {
			spec.Each = []string{}
			key.warnf("job %s has no tasks, since %s gives none", quote(spec.Name), key.name)
		}
		// Checked as the lists come in, since many jobs may read one huge list.
		if d.items += len(spec.Each); d.items > maxTasks {
			return key.errorf("the jobs are over the limit of 10 million tasks together")
		}
	}
	if len(spec.RetryOn) > 0 && spec.Retries == 0 {
		v.line = v.lines.keys["retry_on"]
		v.warnf("retry_on has no effect without retries")
	}
	if spec.Schedule != nil && spec.Cache && !strings.Contains(fmt.Sprint(spec.Command), "SCHEDULED_TIME") {
		v.line = v.lines.keys["cache"]
		v.warnf("with cache, later firings run nothing unless the job's files mention SCHEDULED_TIME")
	}
	d.doc.Jobs = append(d.doc.Jobs, spec)
	d.doc.jobLines = append(d.doc.jobLines, v.lines)
	return nil
}

func command(v value) (c Command, err error) {
	if v.node.Kind == yaml.SequenceNode {
		c.Argv, err = listOf(verbatim)(v)
		return c, err
	}
	c.Shell, err = text(v)
	return c, err
}

func each(v value) ([]string, error) {
	if v.node.Kind != yaml.SequenceNode && !v.isNull() {
		return nil, v.errorf("each must be a list, such as [a, b]; for the lines of a file, use each_line")
	}
	return listOf(verbatim)(v)
}

func (d *decoder) eachLine(v value) ([]string, error) {
	items, err := parsed(func(name string) ([]string, error) { return ReadItems(resolve(d.dir, name)) })(v)
	if warning := ItemsWarning(items); warning != "" {
		v.warnf("%s", warning)
	}
	return items, err
}

func resources(v value) (r Resources, err error) {
	err = v.decode(fields{
		"cpus":    into(&r.CPUs, nonZero(parsed(parseNumber))),
		"mem":     into(&r.MemMiB, nonZero(parsed(ParseSize))),
		"max_mem": into(&r.MaxMemMiB, nonZero(parsed(ParseSize))),
		"disk":    into(&r.DiskMiB, parsed(ParseSize)),
		"gpus":    into(&r.GPUs, parsed(parseInteger)),
	})
	return r, err
}

func (d *decoder) executor(v value) (*File, error) {
	file, err := d.file(v)
	return &file, err
}

func (d *decoder) file(v value) (File, error) {
	if v.hasKey("stored") {
		return storedFile(v)
	}
	var (
		source, as, sha     string
		extract, executable bool
		err                 error
	)
	if v.node.Kind == yaml.MappingNode {
		err = v.decode(fields{
			"path":       into(&source, text),
			"as":         into(&as, text),
			"sha256":     into(&sha, text),
			"extract":    into(&extract, parsed(parseBool)),
			"executable": into(&executable, parsed(parseBool)),
		})
	} else {
		source, err = text(v)
	}
	if err != nil {
		return File{}, err
	}
	file, err := ParseFile(d.dir, source)
	if err != nil {
		return File{}, v.errorf("%w", err)
	}
	if sha != "" && file.URL == "" {
		return File{}, v.errorf("sha256 goes only with a URL; a local input is hashed when the job is submitted")
	}
	file.SHA256 = strings.TrimPrefix(strings.ToLower(sha), "sha256:") // as release pages show it
	file.Path, file.Extract, file.Executable = cmp.Or(as, file.Path), extract, executable
	return file, nil
}

func service(v value) (*Service, error) {
	s := &Service{Instances: 1}
	return s, v.decode(fields{
		"instances":       into(&s.Instances, parsed(parseInteger)),
		"health":          into(&s.Health, health),
		"metrics":         into(&s.Metrics, metrics),
		"models":          into(&s.Models, models),
		"autoscale":       into(&s.Autoscale, autoscale),
		"drain":           into(&s.Drain, wait),
		"max_extra":       into(&s.MaxExtra, optional(parsed(parseInteger))),
		"max_down":        into(&s.MaxDown, optional(parsed(parseInteger))),
		"rollout_timeout": into(&s.RolloutTimeout, nonZero(parsed(ParseDuration))),
	})
}

func health(v value) (*Health, error) {
	h := &Health{}
	return h, v.decode(fields{
		"command":  into(&h.Command, text),
		"port":     into(&h.Port, text),
		"path":     into(&h.Path, text),
		"interval": into(&h.Interval, nonZero(parsed(ParseDuration))),
		"timeout":  into(&h.Timeout, nonZero(parsed(ParseDuration))),
		"https":    into(&h.HTTPS, parsed(parseBool)),
		"grace":    into(&h.Grace, wait),
		"failures": into(&h.Failures, nonZero(parsed(parseInteger))),
	})
}

func metrics(v value) (*Metrics, error) {
	m := &Metrics{}
	return m, v.decode(fields{
		"port":     into(&m.Port, text),
		"path":     into(&m.Path, text),
		"interval": into(&m.Interval, nonZero(parsed(ParseDuration))),
	})
}

func models(v value) (*Models, error) {
	m := &Models{}
	return m, v.decode(fields{
		"port":       into(&m.Port, text),
		"names":      into(&m.Names, listOf(text)),
		"key_secret": into(&m.KeySecret, text),
	})
}

func autoscale(v value) (*Autoscale, error) {
	a := &Autoscale{Min: 1}
	return a, v.decode(fields{
		"min":      into(&a.Min, parsed(parseInteger)),
		"max":      into(&a.Max, nonZero(parsed(parseInteger))),
		"requests": into(&a.Requests, nonZero(parsed(parseInteger))),
		"idle":     into(&a.Idle, nonZero(parsed(ParseDuration))),
	})
}

// keyAdvice is the end of the message about an unknown key in the mapping at parent.
func keyAdvice(key, parent string, known []string) string {
	if parent == "" {
		switch key {
		case "cpus", "cpu", "mem", "memory", "max_mem", "disk", "gpus", "gpu":
			return "; it belongs under resources, as in resources: {cpus: 2, mem: 1GiB}"
		case "instances", "health", "metrics", "models", "autoscale", "drain", "rollout_timeout", "max_extra", "max_down":
			return "; it belongs under service"
		case "cron", "zone", "timezone", "overlap", "missed":
			return `; it belongs under schedule, as in schedule: {cron: "30 2 * * *", zone: Europe/Berlin}`
		case "privileged", "parameters":
			return "; it belongs under docker"
		case "when":
			return "; it belongs under after, as in after: [{job: build, when: failed}]"
		case "model", "targets":
			return `; a route is a document of its own, after a line "---"`
		}
	}
	if strings.Contains(key, ":") {
		return "; put a space after the colon"
	}
	return cmp.Or(didYouMean(key, known), "; the keys here are "+strings.Join(known, ", "))
}
