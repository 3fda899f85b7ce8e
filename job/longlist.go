package job

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The YAML parser builds a whole document at once, at some 200 bytes for each
// value, so 16 MiB of short items would take gigabytes. Runs of simple
// entries are therefore folded: a placeholder stands for each run, and the run is
// parsed on its own when its list or mapping is read.

// The fewest and the most entries of one run.
const minRun, maxRun = 16, 1000

// maxMappingKeys stops a hopeless mapping early. Validation has the exact limits.
const maxMappingKeys = 100 * maxListEntries

// lineEnds are what YAML ends a line with, of the characters that a job file may hold.
const lineEnds = "\n\u2028\u2029"

// A run is a stretch of entries of a list or a mapping, each of them on one line:
// a scalar, or a key with a scalar.
type run struct {
	// start is the offset of text in the job file.
	start   int
	text    string
	entries int
	// scalarBytes leaves out the punctuation and indentation around the entries.
	scalarBytes int
	// flow is true for entries between commas, and false for those that each have a line.
	flow bool
}

// folds has the run that each placeholder stands for.
type folds map[string]run

// foldLists returns the text with its runs replaced. All else stays on its line.
func foldLists(text string) (string, folds) {
	runs, prefix := folds{}, rand.Text()
	for r := range findRuns(text) {
		runs[prefix+strconv.Itoa(r.start)] = r
	}
	// What looks like a run may be part of a comment or of a long command, and only
	// the parser can tell. The second pass leaves out those that the first has refused.
	for pass := 0; pass < 2 && len(runs) > 0; pass++ {
		folded := runs.replaceIn(text)
		confirmed := runs.confirmedIn(folded)
		if len(confirmed) == len(runs) {
			return folded, runs
		}
		runs = confirmed
	}
	return text, nil
}

func findRuns(text string) iter.Seq[run] {
	return func(yield func(run) bool) {
		for at := 0; at < len(text); {
			r, entryLength := run{start: at, flow: at > 0 && strings.ContainsAny(text[at-1:at], "[{,")}, blockEntryLength
			if r.flow {
				entryLength = flowEntryLength
			}
			for r.entries < maxRun && (r.flow || at == 0 || text[at-1] == '\n') {
				length := entryLength(text[at:])
				if length == 0 {
					break
				}
				r.scalarBytes += len(strings.Trim(text[at:at+length], "-,\"' \n"))
				at, r.entries = at+length, r.entries+1
			}
			if r.text = text[r.start:at]; r.entries >= minRun && !yield(r) {
				return
			}
			if r.entries == 0 { // go on to the next place where an entry can start
				skip := strings.IndexAny(text[at:], "[{,\n")
				if skip < 0 {
					return
				}
				at += skip + 1
			}
		}
	}
}

// flowEntryLength measures an entry and its comma at the start of text. It is 0 if there is none.
func flowEntryLength(text string) int {
	rest := strings.TrimLeft(text, " \n")
	length := cmp.Or(pairLength(rest, ","), scalarLength(rest, ","))
	rest, found := strings.CutPrefix(strings.TrimLeft(rest[length:], " "), ",")
	if length == 0 || !found {
		return 0
	}
	return len(text) - len(rest)
}

// blockEntryLength measures a line "- scalar" or "key: scalar" at the start of text. It is 0
// unless the next line starts an entry of the same kind, since the value might go on there.
func blockEntryLength(text string) int {
	rest := strings.TrimLeft(text, " ")
	indent, length := text[:len(text)-len(rest)], pairLength(rest, "")
	item, isItem := strings.CutPrefix(rest, "- ")
	if isItem {
		rest, length = item, scalarLength(item, "")
	}
	next, found := strings.CutPrefix(rest[length:], "\n")
	following, aligned := strings.CutPrefix(next, indent)
	if length == 0 || !found || !aligned || (isItem && !strings.HasPrefix(following, "- ")) || (!isItem && pairLength(following, "") == 0) {
		return 0
	}
	return len(text) - len(next)
}

// pairLength measures "key: scalar" or "key:" at the start of text. It is 0 if there is none.
func pairLength(text, ends string) int {
	if text == "" || strings.ContainsAny(text[:1], " -?.<%") {
		return 0
	}
	key := scalarLength(text, ":"+ends)
	rest, found := strings.CutPrefix(text[key:], ":")
	value := strings.TrimLeft(rest, " ")
	// Only after a quoted key, as in JSON, may the value touch the colon.
	if key == 0 || !found || (value == rest && text[0] != '"' && !strings.HasPrefix(rest, "\n")) {
		return 0
	}
	return len(text) - len(value) + scalarLength(value, ends)
}

// scalarLength measures the scalar at the start of text, up to one of ends. It
// stops early at any character that may have a meaning to YAML.
func scalarLength(text, ends string) int {
	if text == "" || (text[0] != '"' && text[0] != '\'') {
		length := max(0, strings.IndexAny(text, "[]{}#&*!\"'\t"+lineEnds+ends))
		if plain := text[:length]; strings.Contains(plain, ": ") || strings.HasSuffix(plain, ":") {
			return 0
		}
		return length
	}
	for i := 1; i < len(text); i++ {
		switch {
		case text[0] == '"' && text[i] == '\\', text[0] == '\'' && strings.HasPrefix(text[i:], "''"):
			i++
		case text[i] == text[0] && strings.ContainsAny(text[:i], lineEnds):
			return 0
		case text[i] == text[0]:
			return i + 1
		}
	}
	return 0
}

func (f folds) replaceIn(text string) string {
	placeholders := slices.SortedFunc(maps.Keys(f), func(a, b string) int { return f[a].start - f[b].start })
	var folded strings.Builder
	copied := 0
	for _, placeholder := range placeholders {
		r := f[placeholder]
		folded.WriteString(text[copied:r.start])
		switch first := strings.TrimLeft(r.text, " "); {
		case r.flow:
			folded.WriteString(placeholder + ",")
		case strings.HasPrefix(first, "- "):
			folded.WriteString(strings.TrimSuffix(r.text, first) + "- " + placeholder)
		default:
			folded.WriteString(strings.TrimSuffix(r.text, first) + placeholder + ":")
		}
		folded.WriteString(strings.Repeat("\n", strings.Count(r.text, "\n")))
		copied = r.start + len(r.text)
	}
	return folded.String() + text[copied:]
}

// confirmedIn returns the runs whose placeholder the parser finds as an entry of a
// list or a key of a mapping, in the run's style. What is at the top of a document is never folded.
func (f folds) confirmedIn(folded string) folds {
	confirmed := folds{}
	var visit func(n *yaml.Node)
	visit = func(n *yaml.Node) {
		for i, child := range n.Content {
			isEntry := n.Kind == yaml.SequenceNode || (i%2 == 0)
			r, isPlaceholder := f[child.Value]
			if isPlaceholder && isEntry && child.Style == 0 && child.Anchor == "" && r.flow == (n.Style&yaml.FlowStyle != 0) {
				confirmed[child.Value] = r
			}
			visit(child)
		}
	}
	for stream := yaml.NewDecoder(strings.NewReader(folded)); ; {
		var root yaml.Node
		if stream.Decode(&root) != nil {
			return confirmed // Load reports an error when it gets there
		}
		for _, n := range root.Content[0].Content {
			visit(n)
		}
	}
}

// unfold takes one entry of a list, or one key and value of a mapping. For a
// placeholder it returns the nodes of its run, with their lines in the job file.
func (d *decoder) unfold(entry ...*yaml.Node) ([]*yaml.Node, error) {
	node, isPair := entry[0], len(entry) == 2
	r, isPlaceholder := d.folds[node.Value]
	if !isPlaceholder {
		return entry, nil
	}
	text := r.text
	if r.flow && isPair {
		text = "{" + text + "}"
	} else if r.flow {
		text = "[" + text + "]"
	}
	var root yaml.Node
	if yaml.Unmarshal([]byte(text), &root) != nil {
		text = strings.Repeat("\n", node.Line-1) + text // so that the error has the right line
		return nil, d.doc.syntaxError(text, yaml.Unmarshal([]byte(text), &root))
	}
	moveDown(&root, node.Line-1)
	return root.Content[0].Content, nil
}

// moveDown also drops the columns, which could match a "! " elsewhere on the line.
func moveDown(n *yaml.Node, lines int) {
	n.Line, n.Column = n.Line+lines, 0
	for _, child := range n.Content {
		moveDown(child, lines)
	}
}

// unfoldAll returns the nodes of a mapping, or of a list of mappings to merge, with
// no placeholder among them.
func (d *decoder) unfoldAll(n *yaml.Node) (all []*yaml.Node, _ error) {
	nodesPerEntry := 1
	if n.Kind == yaml.MappingNode {
		nodesPerEntry = 2
	}
	for entry := range slices.Chunk(n.Content, nodesPerEntry) {
		nodes, err := d.unfold(entry...)
		if err != nil {
			return nil, err
		}
		if all = append(all, nodes...); len(all) > 2*maxMappingKeys {
			return nil, d.doc.errorAt(n.Line, fmt.Errorf("a mapping is far over the limit of %d entries", maxListEntries))
		}
	}
	return all, nil
}

// countEntries returns the length of a list that may have placeholders.
func (f folds) countEntries(nodes []*yaml.Node) (entries int) {
	for _, n := range nodes {
		entries += max(1, f[n.Value].entries)
	}
	return entries
}
