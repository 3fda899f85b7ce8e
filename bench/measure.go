package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

// sample is what one run of a program cost.
type sample struct {
	seconds, cpuSeconds float64
	// The peaks of resident memory, in MiB. Mapped is the store's pages and the program's own.
	anonymous, mapped, resident float64
	// written is the MiB that it and its children wrote to files, pipes and sockets, as of the last look.
	written float64
	// These are by the master's account.
	callsPerTask, revives, mostRunning float64
}

// trial makes one run, and may keep files in dir.
type trial func(ctx context.Context, dir string) (sample, error)

// compare repeats the trials in turn, so that a slow minute hits them all, and returns their medians.
func (b *bench) compare(ctx context.Context, trials ...trial) ([]sample, error) {
	samples := make([][]sample, len(trials))
	for range b.repeats {
		for i, run := range trials {
			s, err := b.try(ctx, run)
			if err != nil {
				return nil, err
			}
			b.progress.Printf("contender %d: %.2f s, %.2f s of CPU, %.0f MiB anonymous, %.0f revives", i+1, s.seconds, s.cpuSeconds, s.anonymous, s.revives)
			samples[i] = append(samples[i], s)
		}
	}
	var medians []sample
	for _, runs := range samples {
		medians = append(medians, medianOf(runs))
	}
	return medians, nil
}

func (b *bench) try(ctx context.Context, run trial) (sample, error) {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Minute)
	defer cancel()
	dir, err := os.MkdirTemp(b.dir, "run")
	if err != nil {
		return sample{}, err
	}
	defer os.RemoveAll(dir)
	return run(ctx, dir)
}

func (s *sample) figures() []*float64 {
	return []*float64{&s.seconds, &s.cpuSeconds, &s.anonymous, &s.mapped, &s.resident, &s.written, &s.callsPerTask, &s.revives, &s.mostRunning}
}

func medianOf(runs []sample) (middle sample) {
	for i, figure := range middle.figures() {
		var values []float64
		for _, run := range runs {
			values = append(values, *run.figures()[i])
		}
		*figure = median(values)
	}
	return middle
}

// measure times a program from its start to its exit. If master is not nil, it watches that too.
func measure(cmd *exec.Cmd, master *cluster) (s sample, err error) {
	var output strings.Builder
	cmd.Stdout, cmd.Stderr = &output, &output
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return s, err
	}
	exited := make(chan error)
	go func() {
		err := cmd.Wait()
		s.seconds = time.Since(began).Seconds()
		exited <- err
	}()
	for tick := time.Tick(50 * time.Millisecond); ; {
		select {
		case <-tick:
			s.noteMemory(cmd.Process.Pid)
			s.noteWritten(cmd.Process.Pid)
			s.noteRunning(master)
		case err := <-exited:
			s.cpuSeconds = (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
			// The peer exits with status 1 even when it succeeds.
			if err != nil && !strings.Contains(output.String(), "mission accomplished") {
				return s, fmt.Errorf("%s: %w\n%s", cmd, err, &output)
			}
			return s, nil
		}
	}
}

func (s *sample) noteMemory(pid int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)) // it may have just exited
	peaks := map[string]*float64{"RssAnon:": &s.anonymous, "RssFile:": &s.mapped, "VmHWM:": &s.resident}
	for line := range strings.Lines(string(status)) {
		var name string
		var kibibytes float64
		if _, err := fmt.Sscan(line, &name, &kibibytes); err == nil && peaks[name] != nil {
			*peaks[name] = max(*peaks[name], kibibytes/1024)
		}
	}
}

func (s *sample) noteWritten(pid int) {
	account, _ := os.ReadFile(fmt.Sprintf("/proc/%d/io", pid)) // it may have just exited
	var read, written float64
	if _, err := fmt.Sscanf(string(account), "rchar: %g\nwchar: %g", &read, &written); err == nil {
		s.written = written / (1 << 20)
	}
}

func (s *sample) noteRunning(master *cluster) {
	if master == nil {
		return
	}
	if now, err := master.summary(); err == nil { // the summary after the run reports any fault
		s.mostRunning = max(s.mostRunning, float64(now.Launched-now.finished()))
	}
}

func (s sample) String() string {
	return fmt.Sprintf("%.2f s (%.2f calls per task)", s.seconds, s.callsPerTask)
}
