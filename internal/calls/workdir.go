package calls

import (
	"path"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/job"
)

// EnterCommand is the hidden command of this program that runs its arguments in the sandbox.
const EnterCommand = "enter-sandbox"

// enterPath is where that program lands, among what is neither an input nor an output.
const enterPath = job.ArchiveFolder + "/enter"

// inSandbox makes a command leave the image's WORKDIR, for which the Mesos containerizer has no
// setting. An argument vector must not come to need a shell, since the image may have none.
func (b *Builder) inSandbox(info *mesos.CommandInfo, spec *job.Spec, command job.Command) job.Command {
	argv := slices.Clone(shellArgv(command))
	switch {
	case len(argv) > 2 && path.Base(argv[0]) == "sh" && argv[1] == "-c":
		argv[2] = `cd "$MESOS_SANDBOX" || exit;` + argv[2]
	case len(argv) > 1 && argv[1] == EnterCommand: // a worker, which has the program already
	case spec.UsesSandbox() && b.StaticBinary != nil && b.StaticBinary() != "":
		info.URIs = append(info.URIs, mesos.CommandInfo_URI{Value: b.StaticBinary(), OutputFile: new(enterPath), Executable: new(true), Extract: new(false), Cache: new(true)})
		argv = append([]string{path.Join(sandboxInImage, enterPath), EnterCommand}, argv...)
	case strings.Contains(argv[0], "/") && !path.IsAbs(argv[0]):
		argv[0] = path.Join(sandboxInImage, argv[0])
	}
	return job.Command{Argv: argv}
}
