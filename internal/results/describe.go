package results

import (
	"net/url"
	"strings"
	"unicode/utf8"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

// Describe returns a manifest as the API shows it.
func Describe(manifest *record.Manifest) status.Manifest {
	described := status.Manifest{Outputs: []status.Output{}}
	for _, o := range manifest.Outputs {
		output := status.Output{Path: o.Path, Size: o.Size, Executable: o.Executable, Private: o.Private, LeftBecause: o.LeftBecause}
		if !utf8.ValidString(o.Path) {
			output.EscapedPath = strings.ReplaceAll(url.PathEscape(o.Path), "%2F", "/")
		}
		switch {
		case o.LeftBecause != "":
			described.LeftBehind = append(described.LeftBehind, output)
		case o.Folder:
			described.Folders = append(described.Folders, output)
		default:
			described.Outputs = append(described.Outputs, output)
		}
	}
	return described
}

// ManifestOf is the inverse of Describe, but for the hashes, which the API does not show.
func ManifestOf(attempt record.AttemptID, described status.Manifest) *record.Manifest {
	manifest := &record.Manifest{Attempt: attempt}
	add := func(outputs []status.Output, folder bool) {
		for _, o := range outputs {
			manifest.Outputs = append(manifest.Outputs, record.Output{Path: o.Path, Folder: folder, LeftBecause: o.LeftBecause,
				Size: o.Size, Executable: o.Executable, Private: o.Private})
		}
	}
	add(described.Folders, true)
	add(described.Outputs, false)
	add(described.LeftBehind, false)
	return manifest
}
