package importer

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"example.com/mesos-scheduler/internal/plain"
)

// keyOrder is the order of a job's keys in the file.
var keyOrder = []string{"name", "labels", "schedule", "after", "image", "containerizer", "pull", "network", "docker", "volumes",
	"command", "args", "workdir", "user", "resources", "ports", "constraints", "env", "env_alias", "secrets", "files",
	"retries", "timeout", "kill_grace", "priority", "service"}

// draft is one definition on its way to a job. One that cannot become a job has only notes.
type draft struct {
	// origin is the definition's own name, and system where it comes from.
	origin, system string
	source         *value
	name           string
	keys           map[string]*yaml.Node
	description    string

	ports     []port
	variables []variable
	// parents are as the definition names them. A Marathon group's id stands for all its apps.
	parents []string
	// mayFail is set if its children run whatever its result.
	mayFail bool

	notes []Note
	// unneeded are the fields that change nothing about what runs.
	unneeded []string
	invalid  bool
}

func (c *conversion) newDraft(system, origin string, source *value) *draft {
	d := &draft{system: system, origin: origin, source: source}
	c.drafts = append(c.drafts, d)
	return d
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

// jobName makes a name such as "/shop/web" into "shop-web".
func jobName(origin string) string {
	const maxBytes = 63
	name := strings.Trim(notInName.ReplaceAllString(origin, "-"), "-_.")
	if strings.Trim(name, "0123456789") == "" { // digits alone mean a job's id
		name = strings.TrimSuffix("job-"+name, "-")
	}
	if len(name) > maxBytes {
		name = withHash(name, origin)
	}
	return name
}

// withHash keeps the end of a name, which tells the most.
func withHash(name, origin string) string {
	const kept = 56
	sum := sha256.Sum256([]byte(origin))
	return fmt.Sprintf("%s-%x", strings.TrimLeft(name[max(0, len(name)-kept):], "-_."), sum[:3])
}

func (c *conversion) newJob(system, origin string, source *value) *draft {
	d := c.newDraft(system, origin, source)
	for d.name = jobName(origin); c.names[d.name]; {
		d.name = withHash(d.name, d.name+origin)
	}
	c.names[d.name], d.keys = true, map[string]*yaml.Node{"name": text(d.name)}
	return d
}

func (d *draft) isJob() bool { return d.keys != nil }

// note says something that leaves the job's behaviour as it was.
func (d *draft) note(format string, args ...any) {
	d.notes = append(d.notes, Note{Of: plain.Line(d.origin), Text: plain.Line(fmt.Sprintf(format, args...))})
}

// differs says how the job will not behave as the definition did.
func (d *draft) differs(format string, args ...any) {
	d.note(format, args...)
	d.notes[len(d.notes)-1].Differs = true
}

// leaveOut drops fields that report a state, or that change nothing about what runs.
func (d *draft) leaveOut(object *value, keys ...string) {
	for _, key := range keys {
		if object.get(key).take() && !slices.Contains(d.unneeded, key) {
			d.unneeded = append(d.unneeded, key)
		}
	}
}

// leaveOutIf drops a field that has one of the given values. With any other it makes a difference, for the given reason.
func (d *draft) leaveOutIf(object *value, key, reason string, harmless ...string) {
	field := object.get(key)
	given := strings.Join(field.texts(), ",")
	if number, err := strconv.ParseFloat(given, 64); err == nil {
		given = decimal(number)
	}
	if field.isEmpty() || slices.ContainsFunc(harmless, func(h string) bool { return strings.EqualFold(h, given) }) {
		d.leaveOut(object, key)
	} else {
		field.take()
		d.differs("%s is left out: %s", key, reason)
	}
}

func (d *draft) reportUnread() {
	if d.source != nil {
		d.source.eachUnread("", func(path string, v *value) {
			d.differs("%s (line %d) is left out: it is not known here, or not with such a value", path, v.line)
		})
	}
	if len(d.unneeded) > 0 {
		d.note("left out, since they change nothing about what runs: %s", strings.Join(d.unneeded, ", "))
	}
}

// check loads the job, so that its reader is not the first to find that it cannot be.
func (d *draft) check() {
	if !d.isJob() {
		return
	}
	var file bytes.Buffer
	if err := cmp.Or(d.write(&file), load(file.Bytes())); err != nil {
		d.invalid = true
		d.differs("the job needs editing before it can be submitted: %v", err)
	}
}

func (d *draft) write(file *bytes.Buffer) error {
	if !d.isJob() && len(d.notes) == 0 {
		return nil
	}
	if d.system != "" {
		writeComment(file, "From the "+d.system+" "+d.origin)
	}
	for line := range strings.Lines(d.description) {
		writeComment(file, strings.TrimSpace(line))
	}
	for _, note := range d.notes {
		mark := "Note"
		if note.Differs {
			mark = "DIFFERS"
		}
		writeComment(file, mark+": "+note.Text)
	}
	if !d.isJob() {
		return nil
	}
	if d.keys["image"] != nil && d.keys["command"] != nil {
		d.keys["workdir"] = text("image") // where all three systems start a command
	}
	job := &yaml.Node{Kind: yaml.MappingNode}
	for _, key := range keyOrder {
		put(job, key, d.keys[key])
	}
	encoder := yaml.NewEncoder(file)
	encoder.SetIndent(2)
	return cmp.Or(encoder.Encode(job), encoder.Close())
}

// writeComment keeps text within its comment: YAML also ends a line at Unicode's own separators.
func writeComment(file *bytes.Buffer, comment string) {
	printable := func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}
	fmt.Fprintf(file, "# %s\n", strings.Map(printable, comment))
}
