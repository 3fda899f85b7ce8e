package job

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
)

// randomJobFile has lists and mappings that are mostly simple, with a few entries that YAML reads in a way of its own.
func randomJobFile(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	entries := func(separator string) string {
		list := make([]string, 1+random.IntN(4*minRun))
		for i := range list {
			list[i] = pick("a", "007", "two words ", "http://h/p", "é", "~", "-x", `"q, \" ]"`, `'it''s, #'`, `""`)
			if random.IntN(60) == 0 {
				list[i] = pick("a # note, b", "&x y", "*x", "! not", "!!str 1", "k: v", "k:", "[n, m]", "'two\n    lines'", "on\n    and on", `"\q"`, `"\0"`,
					"\"a\\\n    b\"", "it's", "|\n    text", "|", "", " ", "a,b", "? a", "- a", "@a", "%a", "a?b", "---", "a\tb", `"a" b`, "\n  c", "a\u2028b")
			}
		}
		return strings.Join(list, separator)
	}
	list := func() string {
		if random.IntN(2) == 0 {
			return "[" + entries(pick(",", ", ", ",\n  ", ",\n")) + pick("]", ",]", "\n]")
		}
		dash := pick("\n- ", "\n  - ")
		return dash + entries(dash)
	}
	mapping := func() string {
		pairs := make([]string, 1+random.IntN(4*minRun))
		for i := range pairs {
			key, value := fmt.Sprint("K", i), pick("a", "007", "two words", "http://h/p", `"q, }"`, "''", "")
			pairs[i] = pick(key+": ", key+":  ", `"`+key+`": `, key+" : ") + value
			if random.IntN(60) == 0 {
				pairs[i] = pick(key, key+":", key+":a", `"`+key+`":"a"`, "K0: again", "<<: {M: m}", key+": |", key+": |\n    text", key+": on\n    and on", key+":\n  - a",
					key+": &x y", key+": *x", key+": ! not", key+": a: b", key+": - a", "# note", "? "+key, "- "+key+": a", key+": 'two\n  K: lines'", "  "+key+": a", "")
			}
		}
		if random.IntN(2) == 0 {
			return pick("{", "{", "{", "{<<: [") + strings.Join(pairs, pick(",", ", ", ",\n  ")) + pick("}", "}", ",}", "]}")
		}
		return "\n  " + strings.Join(pairs, "\n  ")
	}
	if random.IntN(2) == 0 {
		return "command: " + pick("x", "x", "|"+mapping()) + "\nenv: " + mapping()
	}
	command := pick("x", list(), "|\n  - "+entries("\n  - "), "echo "+entries(","), "x # "+entries(","), "'["+entries(", ")+"]'")
	return "command: " + command + "\neach: " + list() + "\n" + pick("", "", "retries: 101\n", "---\nname: b\ncommand: "+list())
}

func TestFoldingChangesNothing(t *testing.T) {
	random, foldedAndValid := rand.New(rand.NewPCG(1, 2)), 0
	for range 3000 {
		text := randomJobFile(random)
		folded, runs := foldLists(text)
		got, want := &Document{path: "a.yaml"}, &Document{path: "a.yaml"}
		gotErr, wantErr := got.decode(folded, runs, "a"), want.decode(text, nil, "a")
		// Of two faults in a file, either may be found first.
		if (gotErr == nil) != (wantErr == nil) || (wantErr == nil && !reflect.DeepEqual(got, want)) {
			t.Fatalf("folded: %+v, %v\nas it is: %+v, %v\n%s", got, gotErr, want, wantErr, text)
		}
		if len(runs) > 0 && wantErr == nil {
			foldedAndValid++
		}
	}
	if foldedAndValid < 300 {
		t.Errorf("only %d files were both folded and valid", foldedAndValid)
	}
}

func TestAFaultInALongListHasItsLine(t *testing.T) {
	for entry, want := range map[string]string{`"\0"`: "work.yaml:1503: the item of task 1500 holds a NUL", `"\q"`: "work.yaml:1503: not valid YAML"} {
		for _, layout := range []struct{ start, entry, end string }{{"", "- %s\n", ""}, {"[", " %s,\n", "]"}} {
			others := strings.Repeat(fmt.Sprintf(layout.entry, "a"), 1500)
			_, err := loadText(t, "command: x\neach: "+layout.start+"\n"+others+fmt.Sprintf(layout.entry, entry)+others+layout.end)
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}

func TestLongListsAndMappingsAreFolded(t *testing.T) {
	for _, list := range []string{
		"[" + strings.Repeat("a,", 5000) + "z]", "[\n" + strings.Repeat("  \"a\",\n", 5000) + "]", strings.Repeat("\n  - 'a'", 5000),
		"{" + strings.Repeat("a,", 5000) + "}", "{" + strings.Repeat(`"a":"b",`, 5000) + "}", strings.Repeat("\n  a: b", 5000),
	} {
		// The command looks like a list too, and must not keep the real one from being folded.
		folded, _ := foldLists("command: echo " + strings.Repeat("a,", 100) + "\neach: " + list)
		if left := len(strings.Join(strings.Fields(folded), "")); left > 1000 {
			t.Errorf("%.20q: %d bytes are left", list, left)
		}
	}
}

// BenchmarkLargestJobFile reports the memory that the process has taken from the system.
func BenchmarkLargestJobFile(b *testing.B) {
	path := write(b, filepath.Join(b.TempDir(), "job.yaml"), "command: x\neach: ["+strings.Repeat("a,", 8_000_000)+"z]")
	for b.Loop() {
		if _, err := Load(path); err != nil {
			b.Fatal(err)
		}
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.Sys>>20), "MiB")
}
