// Package jobfile is the way back from a spec to a job file: it writes one,
// hides what may be secret in it, and says in its words how two specs differ.
package jobfile

import (
	"bytes"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// MaxItemBytes is the most text of items that is written, which leaves room for their quotes within a job file's limit.
const MaxItemBytes = 2 << 20

// Write returns a normalized spec, whose inputs have their hashes, as a job file that loads as the same spec.
func Write(shown *status.Spec) ([]byte, error) {
	var file bytes.Buffer
	if shown.Version > 0 {
		fmt.Fprintf(&file, "# Version %d\n", shown.Version)
	}
	encoder := yaml.NewEncoder(&file)
	encoder.SetIndent(2)
	for _, spec := range append([]job.Spec{shown.Spec}, shown.Followers...) {
		root := nodeOf(spec)
		if slices.Contains(shown.ItemsLeftOut, spec.Name) {
			set(root, "each_line", text("items.txt"))
			get(root, "each_line").LineComment = "too many items to list; scheduler status " + spec.Name + " --csv has them"
		}
		if err := encoder.Encode(root); err != nil {
			return nil, err
		}
	}
	err := encoder.Close()
	return file.Bytes(), err
}
