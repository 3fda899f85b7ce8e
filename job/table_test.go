package job

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	encoding "golang.org/x/text/encoding/unicode"
)

func rowsOf(table *Table, err error) (rows []Row, _ error) {
	if err != nil {
		return nil, err
	}
	for row, err := range (&Spec{Table: table}).LocalRows() {
		if err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func TestEachFileMatchesAsAShellDoesInPathOrder(t *testing.T) {
	root := t.TempDir()
	dir := filepath.Join(root, "work")
	for _, name := range []string{"t/b.txt", "t/a/z.txt", "t/a.txt", "t/a/deep/y.txt", "t/.hidden.txt", "t/.git/x.txt", "t/c.md", "t/d.txt/e.md", "../data/o.txt"} {
		write(t, filepath.Join(dir, name), "")
	}
	equal(t, os.Symlink("..", filepath.Join(dir, "t/loop")), nil)
	equal(t, os.Symlink("c.md", filepath.Join(dir, "t/link.txt")), nil)
	for pattern, want := range map[string]string{
		"t/**/*.txt":         "t/a.txt t/a/deep/y.txt t/a/z.txt t/b.txt t/link.txt",
		"./t/?.{md,txt}":     "t/a.txt t/b.txt t/c.md",
		"t/.*.txt":           "t/.hidden.txt",
		"t/*/t/b.txt":        "t/loop/t/b.txt",
		"{t/a,t/a/deep}/*":   "t/a/deep/y.txt t/a/z.txt",
		"t/b.txt":            "t/b.txt",
		"../data/*":          "data/o.txt",
		root + "/data/*.txt": "data/o.txt",
	} {
		rows, err := rowsOf(EachFile(dir, pattern))
		var items []string
		for _, row := range rows {
			items = append(items, row.Item)
			equal(t, row.Files[0].Path, row.Item)
		}
		if got := strings.Join(items, " "); err != nil || got != want {
			t.Errorf("%s matches %q (%v), want %q", pattern, got, err, want)
		}
	}
}

func TestATableReadsAlikeHoweverItWasSaved(t *testing.T) {
	const clean = "id,Read count\n007,\"a,b;c\nd\"\n2,\" x \"\n"
	utf16, _ := encoding.UTF16(encoding.LittleEndian, encoding.UseBOM).NewEncoder().String("id\tRead count\r\n007\t\"a,b;c\r\nd\"\r\n2\t\" x \"\r\n")
	want := []Row{
		{Item: "007", Env: map[string]string{"ITEM_ID": "007", "ITEM_READ_COUNT": "a,b;c\nd"}},
		{Item: "2", Env: map[string]string{"ITEM_ID": "2", "ITEM_READ_COUNT": " x "}},
	}
	for name, content := range map[string]string{
		"clean":           clean,
		"byte-order mark": "\ufeff" + clean,
		"UTF-16 and tabs": utf16,
		"CR":              strings.ReplaceAll(clean, "\n", "\r"),
		"semicolons":      "ID;read, count\n007;\"a,b;c\nd\"\n2;\" x \"",
		"Excel's hint":    "sep=|\nid|read-count\n007|\"a,b;c\nd\"\n2|\" x \"",
		"empty cells":     "\n,,,\n,id,read_count,\n\n,007,\"a,b;c\nd\",,\n  \n,2,\" x \"\n,,,\n",
		"padding":         " Id , READ  COUNT \n 007 , \"a,b;c\nd\"\n2\u00a0, \" x \"\n",
	} {
		got, err := rowsOf(EachRow(".", write(t, filepath.Join(t.TempDir(), "t.csv"), content)))
		t.Run(name, func(t *testing.T) {
			equal(t, err, nil)
			equal(t, got, want)
		})
	}
}

func TestBadTables(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "x/same", "")
	write(t, "y/same", "")
	absolute := func(name string) string { path, _ := filepath.Abs(name); return path }
	for content, want := range map[string]string{
		"":                                       "1: the table is empty",
		"a,b\n1,\n\n\"3\n\"\n":                   "4: the row has 1 of the 2 cells that the header on line 1 has",
		"a,b\n1,\n1,2,3\n":                       "3: the row has 3 cells, but the header on line 1 has 2",
		"Samples\na;b\n1;2\n":                    "if line 1 is a title",
		"Samples,\n\na,b\n1,2\n":                 `3: column 2 holds "b", but has no name in the header on line 1; if line 1 is a title`,
		"\nRead 1,b,read_1\n":                    `2: the columns "Read 1" and "read_1" would both set ITEM_READ_1`,
		"a,b,名\n":                                `1: the column "名" needs an ASCII letter`,
		"a,b\n1,\n\ufeffa,b\n":                   "3: the row repeats the header",
		"a,b\n1,\n2,\"x\n3,y\n":                  "3: a quotation mark is out of place or not closed",
		"a,b\ncaf\xe9,\n":                        "2: the row is not valid UTF-8",
		"a,c\n1,2\n":                             `1: files names "b", which is not among the columns "a, c"`,
		"a,b\n1,nowhere\n":                       `2: column "b": input "nowhere" does not exist`,
		"a,b\n\"" + strings.Repeat("x\n", 1<<20): "2: the row is over the limit of 1 MiB",
		"a,b\n" + strings.Repeat("x", 64<<10) + ",\n":                      "2: command, env and the row are over the limit",
		"a,b,f\n1," + absolute("x/same") + "," + absolute("y/same") + "\n": `2: input "same" lands where another input does`,
	} {
		columns := []string{"b"}
		if strings.HasPrefix(content, "a,b,f") {
			columns = append(columns, " F")
		}
		if _, err := rowsOf(EachRow(".", write(t, "t.csv", content), columns...)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gave %v, want %s", content, err, want)
		}
	}
}

func TestMatrix(t *testing.T) {
	d := mustLoad(t, "command: x\nmatrix: {lr: [0.10, 1e-3], batch-size: [1, 2, 007]}")
	rows, err := rowsOf(d.Jobs[0].Table, nil)
	equal(t, err, nil)
	equal(t, d.Jobs[0].Tasks(), 6)
	equal(t, rows[2], Row{Item: "lr=0.10 batch-size=007", Env: map[string]string{"ITEM_LR": "0.10", "ITEM_BATCH_SIZE": "007"}})
	equal(t, rows[3].Item, "lr=1e-3 batch-size=1")
}

func TestBadItems(t *testing.T) {
	const ten = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]"
	for text, want := range map[string]string{
		"each_file: '*.png'":                `2: each_file: "*.png" matches no file`,
		"each_file: sub":                    `write "sub/**"`,
		"each_file: '['":                    `2: each_file: "[" is not a valid pattern`,
		"each_file: 'std*'":                 "would land on stdout",
		"each_file: a.txt\nexecutor: a.txt": "cannot have files of its own with executor",
		"each_row: none.csv":                "2: each_row: none.csv: no such file",
		"each_row: latin1.txt":              "2: each_row: latin1.txt:3: the row is not valid UTF-8",
		"each_row: {files: a}":              "2: each_row needs the path",
		"matrix:\n  a: [1]\n  b: []":        "4: matrix.b has no values",
		"matrix: {a-b: 1, A_B: 2}":          "would both set ITEM_A_B",
		"matrix: {}":                        "2: matrix needs at least one key",
		"matrix: {a: 1}\nservice: {}":       "2: a service cannot have matrix",
		"each_file: a.txt\nfiles: {path: sub/a.txt, as: a.txt}":                        `input "a.txt" lands where another input does`,
		"matrix: {a: &x " + ten + ", b: *x, c: *x, d: *x, e: *x, f: *x, g: *x, h: *x}": "over the limit of 10 million",
	} {
		if _, err := loadText(t, "command: x\n"+text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", text, err, want)
		}
	}
}
