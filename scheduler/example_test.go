package scheduler_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
)

// A program runs a job of three tasks and reads their logs. With Master set in
// the Config, the same program runs them on Mesos.
func Example() {
	if err := greet(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// succeeded: 3 of 3
	// hello, Ada
	// hello, Brian
	// hello, Grace
}

func greet(ctx context.Context) error {
	stateDir, err := os.MkdirTemp("", "greet")
	if err != nil {
		return err
	}
	defer os.RemoveAll(stateDir)

	s, err := scheduler.Open(scheduler.Config{StateDir: stateDir})
	if err != nil {
		return err
	}
	defer s.Close()
	if err := s.Connect(ctx); err != nil {
		return err
	}

	_, err = s.Submit(ctx, job.Set{Jobs: []job.Spec{{
		Name:      "greet",
		Command:   job.Command{Shell: `echo "hello, $TASK_ITEM"`},
		Each:      []string{"Ada", "Brian", "Grace"},
		Resources: job.Resources{CPUs: 0.1},
	}}})
	if err != nil {
		return err
	}
	result, err := s.Wait(ctx, "greet")
	if err != nil {
		return err
	}
	fmt.Printf("%s: %d of %d\n", result.State, result.Tasks.Succeeded, result.Tasks.Total)
	for index := range result.Tasks.Total {
		if err := s.Logs(ctx, os.Stdout, "greet", index, scheduler.LogOptions{}); err != nil {
			return err
		}
	}
	return s.Teardown(ctx)
}
