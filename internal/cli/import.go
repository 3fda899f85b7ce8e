package cli

import (
	"fmt"
	"io"
	"os"
	"time"

	"example.com/mesos-scheduler/internal/importer"
)

type importCmd struct {
	File string `arg:"" name:"FILE" help:"The definitions, in JSON, or - for standard input."`
}

func (*importCmd) Help() string {
	return `It reads Marathon apps and groups, Chronos jobs and Metronome jobs, and prints a job file.
What cannot carry over is a comment there, and a line on standard error. The exit status
is 1 if a job would behave differently.

Example:

  curl -s http://marathon:8080/v2/apps | scheduler import - > apps.yaml`
}

func (c *importCmd) Run() error {
	input, name := io.Reader(os.Stdin), "standard input"
	if c.File != "-" {
		file, err := os.Open(c.File)
		if err != nil {
			return usageError{err}
		}
		defer file.Close()
		input, name = file, c.File
	}
	result, err := importer.Convert(input, time.Now())
	if err != nil {
		return usageError{fmt.Errorf("%s: %w", name, err)}
	}
	if _, err := os.Stdout.Write(result.JobFile); err != nil {
		return err
	}
	differences := 0
	for _, note := range result.Notes {
		mark := "note"
		if note.Differs {
			mark = "differs"
			differences++
		}
		fmt.Fprintf(os.Stderr, "%s: %s: %s\n", note.Of, mark, note.Text)
	}
	if differences > 0 {
		return fmt.Errorf("%s from the definitions; see the comments marked DIFFERS", count(differences, "difference"))
	}
	return nil
}
