package cli

import (
	"fmt"
	"runtime/debug"

	"example.com/mesos-scheduler/internal/store"
)

type versionCmd struct{}

func (versionCmd) Help() string { return "Example:\n\n  scheduler --version" }

func (versionCmd) Run() error {
	version, goVersion := "(unknown)", ""
	if info, ok := debug.ReadBuildInfo(); ok {
		version, goVersion = info.Main.Version, info.GoVersion
	}
	_, err := fmt.Printf("scheduler %s, state format %d, %s\n", version, store.Format, goVersion)
	return err
}
