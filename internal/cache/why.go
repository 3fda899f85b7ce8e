package cache

// This file explains a miss, by what differs from the entries that the same task has had.

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"example.com/mesos-scheduler/internal/blobs"
	"example.com/mesos-scheduler/job"
)

// historyLength is above one since jobs of different files may have one name.
const historyLength = 8

// The reasons for a miss that name no part of the key.
const (
	whyNew     = "new"
	whyPruned  = "not kept in the cache"
	whyDamaged = "damaged in the cache"
	whyRefresh = "--no-cache"
)

// history returns the keys that a task has had, the latest first.
func (f Folder) history(name string) []string {
	text, _ := os.ReadFile(f.path(name + historySuffix)) // without it a task is new
	return slices.DeleteFunc(strings.Fields(string(text)), func(hash string) bool { return !blobs.IsHash(hash) })
}

// remember makes a key the latest of its task. A failure costs only an explanation.
func (f Folder) remember(k key) {
	hashes := f.history(k.history)
	if len(hashes) > 0 && hashes[0] == k.hash {
		f.markUsed(k.history + historySuffix)
		return
	}
	hashes = append([]string{k.hash}, slices.DeleteFunc(hashes, func(hash string) bool { return hash == k.hash })...)
	_ = f.write(k.history+historySuffix, func(w io.Writer) error {
		_, err := fmt.Fprintln(w, strings.Join(hashes[:min(len(hashes), historyLength)], "\n"))
		return err
	})
}

// whyMissing compares a key with the most similar one that its task has had.
func (f Folder) whyMissing(k key) string {
	hashes := f.history(k.history)
	if len(hashes) == 0 {
		return whyNew
	}
	if slices.Contains(hashes, k.hash) {
		return whyPruned
	}
	var closest parts
	var differing []string
	for _, hash := range hashes {
		earlier, err := f.open(hash)
		if err != nil {
			continue
		}
		earlier.close()
		if names := differences(earlier.Parts, k.parts); closest == nil || len(names) < len(differing) {
			closest, differing = earlier.Parts, names
		}
	}
	if closest == nil {
		return whyPruned
	}
	return cmp.Or(describeChange(closest, k.parts), whyPruned)
}

// Change says how the work of all tasks differs between two specs, as in "count.sh changed". It is empty if it does not.
func Change(before, after *job.Spec) string {
	return describeChange(partsOfSpec(before), partsOfSpec(after))
}

func describeChange(before, after parts) string {
	differing := differences(before, after)
	switch count := len(differing); {
	case count == 0:
		return ""
	case count == 1 && before[differing[0]] == "":
		return differing[0] + " was added"
	case count == 1 && after[differing[0]] == "":
		return differing[0] + " was removed"
	case count <= 2:
		return strings.Join(differing, " and ") + " changed"
	}
	return fmt.Sprintf("%s and %d more changed", differing[0], len(differing)-1)
}

func differences(before, after parts) []string {
	both := maps.Clone(after)
	maps.Copy(both, before)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(name string) bool { return before[name] == after[name] })
}
