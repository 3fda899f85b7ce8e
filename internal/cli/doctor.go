package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"example.com/mesos-scheduler/internal/doctor"
	"example.com/mesos-scheduler/internal/plain"
	"example.com/mesos-scheduler/job"
)

type doctorCmd struct {
	Patience      job.Duration `default:"30s" placeholder:"TIME" help:"How long to wait for each check (default: ${default})."`
	Image         string       `placeholder:"IMAGE" help:"Also check that a task in this image gets an input and hands back an output."`
	RegistryLogin string       `type:"existingfile" placeholder:"FILE" help:"A Docker config.json with the login for that image."`
	clusterFlags  `embed:"" group:"Mesos"`
}

func (*doctorCmd) Help() string {
	return `It registers a framework, runs two tiny tasks, and stops at the first thing that does not work, saying what to change. It leaves no framework, task or local file behind.

Example:

  scheduler doctor --master 10.0.0.1:5050 --role batch`
}

func (c *doctorCmd) Run(ctx context.Context) error {
	config, err := c.config()
	if err != nil {
		return err
	}
	if config.Master == "" {
		return usagef("name the master to check with --master")
	}
	if c.RegistryLogin != "" && c.Image == "" {
		return usagef("--registry-login needs --image")
	}
	if c.Verbose {
		config.Logger = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelDebug}))
	}
	err = doctor.Examine(ctx, config, doctor.Image{Name: c.Image, Login: c.RegistryLogin}, time.Duration(c.Patience), func(check, finding string) {
		fmt.Printf("ok    %-12s %s\n", check, plain.Line(finding))
	})
	failure, failed := errors.AsType[*doctor.Failure](err)
	if !failed || ctx.Err() != nil {
		return errors.Join(ctx.Err(), err)
	}
	fmt.Printf("FAIL  %-12s %s\n", failure.Check, plain.Line(failure.Err.Error()))
	if failure.Cure != "" {
		fmt.Printf("      %-12s %s\n", "", failure.Cure)
	}
	return exitError(exitStatus(failure.Err))
}
