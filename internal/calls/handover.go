package calls

import (
	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/inputs"
	"example.com/mesos-scheduler/job"
)

const unpackScript = `for archive in "${MESOS_SANDBOX:-.}"/` + inputs.PackedFolder + `/*.tar; do tar -xf "$archive" -C "${MESOS_SANDBOX:-.}" && rm "$archive" || ` +
	`{ echo "scheduler: inputs whose names are not ASCII need a working tar" >&2; exit 1; }; done; exec "$@"`

// handOver returns the URIs of the outputs that a task gets from other jobs, and
// its command, which may first have to unpack what Mesos's fetcher cannot.
func (b *Builder) handOver(launch *core.Launch, command job.Command) ([]mesos.CommandInfo_URI, job.Command, error) {
	if launch.Inputs == nil || launch.Inputs.Sources == nil {
		return nil, command, nil
	}
	uris, packed, err := b.Outputs.URIs(launch.Version, launch.Inputs, launch.Attempt.Index)
	if packed {
		command = afterScript(command, unpackScript)
	}
	return uris, command, err
}
