package job

import "strings"

// This file reads the inputs and tables that a job file names by their hash,
// since a server has them already. `scheduler show` writes them so.

func storedFile(v value) (file File, err error) {
	err = v.decode(fields{
		"stored":     into(&file.SHA256, hash),
		"as":         into(&file.Path, text),
		"folder":     into(&file.Folder, parsed(parseBool)),
		"extract":    into(&file.Extract, parsed(parseBool)),
		"executable": into(&file.Executable, parsed(parseBool)),
	})
	if err == nil && file.Path == "" {
		err = v.errorf("a stored input needs its place in the sandbox, as in {as: run.sh, stored: ...}")
	}
	return file, err
}

func storedTable(v value) (*Table, error) {
	table := &Table{}
	err := v.decode(fields{"stored": into(&table.SHA256, hash), "rows": into(&table.Rows, parsed(parseInteger))})
	if err == nil && !v.hasKey("rows") {
		err = v.errorf("a stored table needs its number of rows, as in {rows: 4, stored: ...}")
	}
	return table, err
}

func hash(v value) (string, error) {
	sha, err := text(v)
	if sha = strings.ToLower(sha); err == nil && !sha256Syntax.MatchString(sha) {
		err = v.errorf("%s must be a SHA-256 of 64 hexadecimal digits, as scheduler show prints it; for a file of yours, write path", v.name)
	}
	return sha, err
}
