package process_test

import (
	"errors"
	"os"
	"syscall"
	"testing"

	"example.com/mesos-scheduler/internal/localcluster/process"
)

func TestDescendantsThatLeaveTheGroupEndWithIt(t *testing.T) {
	const stray = `sh -c 'trap "echo terminated" TERM; echo started; while :; do sleep 0.05; done 2>/dev/null'`
	for _, way := range []string{"setsid", "env -i setsid", "setsid timeout 600"} {
		for _, end := range []string{"release", "close"} {
			t.Run(way+"/"+end, func(t *testing.T) {
				t.Parallel()
				reaper, err := process.NewReaper()
				if err != nil {
					t.Fatal(err)
				}
				defer reaper.Close()
				start := func() (*process.Group, func(string), func()) {
					output, write := pipe(t)
					group, err := reaper.Start(process.Command{
						Shell: true, Value: way + " " + stray + " &", Env: map[string]string{"PATH": os.Getenv("PATH")}, Stdout: write, Stderr: write,
					})
					if err := errors.Join(err, write.Close()); err != nil {
						t.Fatal(err)
					}
					expect := func(want string) {
						if line, err := output.ReadString('\n'); line != want+"\n" {
							t.Fatalf("got %q, %v; want %q", line, err, want)
						}
					}
					expect("started")
					_, _ = group.Wait()
					return group, expect, func() { awaitEnd(t, output) }
				}
				first, _, awaitFirst := start()
				second, expectOfSecond, awaitSecond := start()
				first.Release(nil)
				awaitFirst()

				// Another command's stray was left alone.
				second.Signal(syscall.SIGTERM)
				expectOfSecond("terminated")
				if end == "release" {
					second.Release(nil)
				} else if err := reaper.Close(); err != nil {
					t.Error(err)
				}
				awaitSecond()
			})
		}
	}
}
