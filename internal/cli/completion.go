package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"github.com/posener/complete"
	"github.com/willabides/kongplete"

	"example.com/mesos-scheduler/internal/plain"
	"example.com/mesos-scheduler/status"
)

// completeCommand is what the scripts run, with the line so far in COMP_LINE.
const completeCommand = "complete-line"

// completionScripts let the shell offer files where the program offers nothing.
var completionScripts = map[string]string{
	"bash": "complete -o default -C 'scheduler " + completeCommand + "' scheduler",
	"zsh":  "autoload -U +X bashcompinit && bashcompinit\ncomplete -o default -C 'scheduler " + completeCommand + "' scheduler",
	"fish": `complete -c scheduler -a '(env COMP_LINE=(commandline -cp) scheduler ` + completeCommand + `)'`,
}

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (*completionCmd) Help() string {
	return `It completes commands, flags, and the names of the server's latest jobs. Put one of these lines in the shell's start-up file, for zsh after compinit.

Examples:

  source <(scheduler completion bash)
  source <(scheduler completion zsh)
  scheduler completion fish | source`
}

func (c *completionCmd) Run() error {
	_, err := fmt.Println(completionScripts[c.Shell])
	return err
}

func completeLine(parser *kong.Kong) {
	kongplete.Complete(parser, kongplete.WithPredictor("job", complete.PredictFunc(jobNames)))
}

// jobNames offers none if the server does not answer at once, since someone is typing.
func jobNames(complete.Args) (names []string) {
	var given []string
	words := strings.Fields(strings.ReplaceAll(os.Getenv("COMP_LINE"), "=", " "))
	for i := 1; i < len(words); i++ {
		if slices.Contains([]string{"--server", "--token-file", "--server-ca-file"}, words[i-1]) {
			given = append(given, words[i-1], words[i])
		}
	}
	var flags clientFlags
	if _, err := kong.Must(&flags).Parse(given); err != nil {
		return nil
	}
	client, err := flags.client()
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	jobs, _ := client.Jobs(ctx, status.JobFilter{Limit: 1000})
	for i := range jobs {
		names = append(names, plain.Line(jobs[i].FullName()))
	}
	schedules, _ := client.Schedules(ctx, status.ScheduleFilter{Limit: 1000})
	for i := range schedules.Schedules {
		names = append(names, plain.Line(schedules.Schedules[i].FullName()))
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
