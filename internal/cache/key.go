package cache

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"sync"

	"example.com/mesos-scheduler/internal/inputs"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/secrets"
	"example.com/mesos-scheduler/job"
)

// keyFormat is in every key. It changes if the same parts come to mean other work.
const keyFormat = "1"

// Task names a task whose inputs are all there.
type Task struct {
	Version *record.Version
	Inputs  *record.Inputs
	Index   int
}

// Keys works out what the results of tasks depend on. It is safe for concurrent use.
type Keys struct {
	Finder *inputs.Finder
	// User is the Unix user of tasks.
	User string
	// OpenInput and OpenOutput give the bytes in which scripts are looked for.
	OpenInput  func(job.File) (io.ReadCloser, error)
	OpenOutput inputs.OutputOpener
	Secrets    secrets.Source

	mu sync.Mutex
	// searched remembers, by hash, what the inputs that tasks share mention.
	searched map[string]func() (mentions, error)
}

// key identifies a task's work.
type key struct {
	hash  string
	parts parts
	// history is the same for a task from run to run, whatever its work.
	history string
}

// parts are hashes, by a name that a user knows, such as "the command" or a file's path.
type parts map[string]string

// add keeps what the name already stands for, since a file may be called anything.
func (p parts) add(name string, values ...string) {
	p[name] = hashOf(append(values, p[name])...)
}

func hashOf(values ...string) string {
	hash := sha256.New()
	for _, value := range values {
		fmt.Fprintf(hash, "%d:%s", len(value), value)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func (k *Keys) of(t Task) (key, error) {
	spec := &t.Version.Spec
	own, err := k.Finder.Task(t.Version, t.Inputs, t.Index)
	if err != nil {
		return key{}, err
	}
	handover, err := k.Finder.Handover(t.Version, t.Inputs, t.Index)
	if err != nil {
		return key{}, err
	}
	hasItems := t.Version.HasItems || spec.Table != nil || t.Inputs != nil && (t.Inputs.Table != "" || t.Inputs.CopiedItems)
	mentioned, err := k.mentionsOf(spec, own)
	scheduledTime := inputs.ScheduledTime(spec, t.Inputs)
	if err == nil && ((hasItems && mentioned&mentionsIndex == 0) || (scheduledTime != "" && mentioned&mentionsTime == 0)) {
		var handed mentions
		handed, err = k.mentionsOfOutputs(handover)
		mentioned |= handed
	}
	if err != nil {
		return key{}, err
	}

	p := partsOfSpec(spec)
	p.add("the user", cmp.Or(spec.User, k.User))
	p.add("the item", own.Item)
	p.addVariables(own.Env)
	p.addFiles(own.Files)
	for variable, name := range spec.Secrets {
		p.add("the secret in "+variable, k.Secrets.Fingerprint(cmp.Or(t.Version.Owner, record.FirstAdmin), name))
	}
	for _, file := range handover.Files {
		p.add(file.Path, "output", file.SHA256, strconv.FormatBool(file.Executable))
	}
	for _, archive := range handover.Archives {
		p.add("the outputs of "+archive.Name, "archive", archive.Digest)
	}
	if !hasItems || mentioned&mentionsIndex != 0 {
		p.add("the index", strconv.Itoa(t.Index))
	}
	if mentioned&mentionsName != 0 {
		p.add("the job's name", spec.Name)
	}
	if scheduledTime != "" && mentioned&mentionsTime != 0 {
		p.add("the scheduled time", scheduledTime)
	}

	all := []string{record.FullName(t.Version.Owner, keyFormat)} // so each owner has keys of their own
	for _, name := range slices.Sorted(maps.Keys(p)) {
		all = append(all, name, p[name])
	}
	return key{hashOf(all...), p, historyOf(t, own.Item)}, nil
}

func historyOf(t Task, item string) string {
	return hashOf(record.FullName(t.Version.Owner, t.Version.Spec.Name), cmp.Or(item, strconv.Itoa(t.Index)))
}

func partsOfSpec(spec *job.Spec) parts {
	p := parts{}
	p.add("the command", append([]string{spec.Command.Shell}, spec.Command.Argv...)...)
	p.add("the list of outputs", slices.Sorted(slices.Values(spec.Outputs))...)
	p.add("the image", spec.Image)
	for _, volume := range spec.Volumes {
		p.add("the volume "+volume.Container, volume.Host, strconv.FormatBool(volume.ReadOnly))
	}
	p.add("the image's arguments", spec.Args...)
	docker := cmp.Or(spec.Docker, &job.Docker{})
	p.add("the container's settings", append([]string{string(spec.Containerizer), string(spec.Workdir), strconv.FormatBool(docker.Privileged)}, docker.Parameters...)...)
	for name, source := range spec.EnvAlias {
		p.add("the variable "+name, "alias", source)
	}
	p.addVariables(spec.Env)
	p.addFiles(spec.Files)
	return p
}

func (p parts) addVariables(env map[string]string) {
	for name, value := range env {
		p.add("the variable "+name, value)
	}
}

func (p parts) addFiles(files []job.File) {
	for _, file := range files {
		name := file.Path
		if name == "." {
			name = "the folder in the sandbox's root"
		}
		p.add(name, "input", file.URL, file.SHA256, fmt.Sprint(file.Executable, file.Folder, file.Extract))
	}
}
