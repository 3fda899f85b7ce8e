package job

import (
	"maps"
	"slices"
	"strings"
	"unicode"
)

func (s *Spec) validateLabels() *fault {
	size := 0
	for _, name := range slices.Sorted(maps.Keys(s.Labels)) {
		key := "labels." + name
		if err := checkLine(name, maxLabelBytes); err != nil {
			return faultf(key, "the label %s %w", quote(name), err)
		}
		// A search is for name=value.
		if strings.Contains(name, "=") || strings.ContainsFunc(name, unicode.IsSpace) {
			return faultf(key, "the name of the label %s cannot hold = or white space; write labels as {team: search}", quote(name))
		}
		if err := checkText(s.Labels[name]); err != nil {
			return faultf(key, "the value of the label %s %w", quote(name), err)
		}
		if size += len(name) + len(s.Labels[name]); size > maxLabelsBytes {
			return faultf(key, "labels are over the limit of 64 KiB together")
		}
	}
	return atMost("labels", len(s.Labels), maxListEntries)
}
