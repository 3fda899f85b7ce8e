package calls

import (
	"slices"

	"example.com/mesos-scheduler/artifacts"
	"example.com/mesos-scheduler/job"
)

// checksumScript takes a hash, a path and a name for each file, then "--" and
// the command. macOS has only shasum, and a job's env may have changed PATH.
const checksumScript = `while [ "$1" != -- ]; do ` +
	`sum=$(PATH=$PATH:/usr/bin:/bin; if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi <"${MESOS_SANDBOX:-.}/$2") || ` +
	`{ printf 'scheduler: cannot check the sha256 of %s\n' "$3" >&2; exit 1; }; ` +
	`[ "${sum%% *}" = "$1" ] || { printf 'scheduler: the sha256 of %s is %s, not %s\n' "$3" "${sum%% *}" "$1" >&2; exit 1; }; ` +
	`shift 3; done; shift; exec "$@"`

// afterChecksums makes a command check the URLs that have a sha256 first, which Mesos's fetcher cannot do.
func afterChecksums(command job.Command, files []job.File) job.Command {
	var checks []string
	for _, file := range files {
		if file.URL != "" && file.SHA256 != "" {
			// An archive from a URL is not cached, so it is still there after it has been unpacked.
			checks = append(checks, file.SHA256, *artifacts.URI("", file).OutputFile, file.Path)
		}
	}
	if checks == nil {
		return command
	}
	return afterScript(command, checksumScript, append(checks, "--")...)
}

// afterScript hands a command to a script, as the last of its arguments.
func afterScript(command job.Command, script string, args ...string) job.Command {
	return job.Command{Argv: slices.Concat([]string{shell, "-c", script, "sh"}, args, shellArgv(command))}
}
