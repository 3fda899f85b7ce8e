package jobfile

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"example.com/mesos-scheduler/internal/plain"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// A service's history keeps its changes, so they have limits.
const (
	maxChanges    = 50
	maxValueRunes = 100
)

var wholeHash = regexp.MustCompile(`\b([0-9a-f]{12})[0-9a-f]{52}\b`)

// Diff returns the keys in which two normalized specs differ, sorted.
func Diff(from, to job.Spec) []status.Change {
	before, after := flatten(nodeOf(from)), flatten(nodeOf(to))
	changes := compare(before, after, flatten(nodeOf(Hide(from))), flatten(nodeOf(Hide(to))))
	if len(changes) == 0 && (!slices.Equal(paths(from.Files), paths(to.Files)) || !slices.Equal(from.JobFiles, to.JobFiles)) {
		return []status.Change{{Key: "files", Note: "in another order"}}
	}
	return changes
}

// DiffRoutes is Diff for routes.
func DiffRoutes(from, to job.Route) []status.Change {
	before, after := flatten(nodeOf(from)), flatten(nodeOf(to))
	return compare(before, after, before, after)
}

func paths(files []job.File) (paths []string) {
	for _, file := range files {
		paths = append(paths, file.Path)
	}
	return paths
}

// compare finds differences among the real values, and tells of them by those that may be shown.
func compare(before, after, shownBefore, shownAfter map[string]string) (changes []status.Change) {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(keys)
	keys = slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return before[key] == after[key] })
	for i, key := range keys {
		if i == maxChanges {
			return append(changes, status.Change{Key: "others", Note: fmt.Sprintf("%d more", len(keys)-i)})
		}
		if shownBefore[key] == shownAfter[key] {
			changes = append(changes, status.Change{Key: key, Note: "changed"})
			continue
		}
		short := plain.Shorten(maxValueRunes, wholeHash.ReplaceAllString(shownBefore[key], "$1"), wholeHash.ReplaceAllString(shownAfter[key], "$1"))
		changes = append(changes, status.Change{Key: key, From: short[0], To: short[1]})
	}
	return changes
}

// flatten returns each value as one line, which is never empty, under its dotted key. Each input has a key of its own.
func flatten(root *yaml.Node) map[string]string {
	flat := map[string]string{}
	var visit func(key string, n *yaml.Node)
	visit = func(key string, n *yaml.Node) {
		switch {
		case key == "files":
			for _, file := range n.Content {
				place := "files." + get(file, "as").Value
				remove(file, "as")
				flat[place] = strings.TrimSpace(flat[place] + " " + oneLine(file)) // archives may share a place
			}
		case n.Kind == yaml.MappingNode && len(n.Content) > 0:
			for entry := range slices.Chunk(n.Content, 2) {
				visit(strings.TrimPrefix(key+"."+entry[0].Value, "."), entry[1])
			}
		default:
			flat[key] = oneLine(n)
		}
	}
	visit("", root)
	return flat
}

func oneLine(n *yaml.Node) string {
	if n.Kind == yaml.ScalarNode {
		if strings.TrimSpace(n.Value) != n.Value || strings.ContainsAny(n.Value, "\n\"") || strings.HasPrefix(n.Value, "[") {
			return strconv.Quote(n.Value)
		}
		return cmp.Or(n.Value, `""`)
	}
	var parts []string
	for _, entry := range n.Content {
		part := oneLine(entry)
		if entry.Kind == yaml.ScalarNode && strings.Contains(part, ", ") {
			part = strconv.Quote(entry.Value)
		}
		parts = append(parts, part)
	}
	if n.Kind == yaml.SequenceNode {
		return "[" + strings.Join(parts, ", ") + "]"
	}
	var entries []string
	for entry := range slices.Chunk(parts, 2) {
		entries = append(entries, entry[0]+": "+entry[1])
	}
	return "{" + strings.Join(entries, ", ") + "}"
}
