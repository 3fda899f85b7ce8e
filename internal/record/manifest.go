package record

// Manifest lists what was brought home from one attempt. An attempt that
// brought nothing has none.
type Manifest struct {
	Attempt AttemptID `json:"-"`
	// Failed marks the files of an attempt that did not succeed, which are not its task's outputs.
	Failed bool `json:"failed,omitempty"`
	// Logs is set for an attempt that ran in a worker, which keeps no sandbox for it.
	Logs *Logs `json:"logs,omitempty"`
	// Small has, by hash, the bytes of outputs that are stored by the same commit, and not as files.
	Small map[string][]byte `json:"-"`
	// Outputs are sorted by path. Each is a record of its own, so that one is found without reading all.
	Outputs []Output `json:"-"`
}

// Output is a file, a folder, or something that had to be left in the sandbox.
// The folders that lead to another output need not be listed.
type Output struct {
	// Path is relative to the sandbox. It may hold any bytes, so it is stored in the record's key.
	Path   string `json:"-"`
	Folder bool   `json:"folder,omitempty"`
	// LeftBecause, if set, says why it could not be copied.
	LeftBecause string `json:"left,omitempty"`

	Size       int64  `json:"size,omitempty"`
	SHA256     string `json:"sha256,omitempty"`
	Executable bool   `json:"executable,omitempty"`
	// Private is set for a file that other users may not read.
	Private bool `json:"private,omitempty"`
}

// IsFile reports whether the output has bytes.
func (o *Output) IsFile() bool { return !o.Folder && o.LeftBecause == "" }

// Logs are the whole logs of an attempt.
type Logs struct {
	Stdout Log `json:"stdout,omitzero"`
	Stderr Log `json:"stderr,omitzero"`
}

// Log has the Text of a short log, and the hash of a longer one.
type Log struct {
	Text   []byte `json:"text,omitempty"`
	SHA256 string `json:"sha256,omitempty"`
}
