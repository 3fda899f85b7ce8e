// Command bench measures the scheduler against a simulated master, beside
// mesos-go's example-scheduler (the peer) and a framework that does nothing but
// make the calls (the floor). docs/performance.md explains the cases.
//
// It is a module of its own because the peer needs an old Prometheus client.
// Run it from this folder, on Linux:
//
//	go run . [-repeats N] [-against COMMIT-OR-BINARY] [CASE]...
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
)

// bench is one run of the command.
type bench struct {
	repeats int
	// shrink divides the size of every case. Targets hold only at 1.
	shrink int
	// dir holds the programs, and each run's state.
	dir      string
	progress *log.Logger
	// against names another build, which run turns into other.
	against     string
	ours, other *build
	// master is the address of Apache Mesos, or empty.
	master string
}

// row is a line of the table.
type row struct {
	name, figures, result, target string
	met                           bool
}

func main() {
	b := &bench{progress: log.New(os.Stderr, "", log.Ltime)}
	flag.IntVar(&b.repeats, "repeats", 3, "runs of each contender, taken in turn; the table has their median")
	flag.IntVar(&b.shrink, "shrink", 1, "divide the size of each case by this, for a quick look")
	flag.StringVar(&b.against, "against", "", "compare with this `commit or binary` of the scheduler, in place of the peers and targets")
	flag.StringVar(&b.master, "master", "", "the `address` of an Apache Mesos master, for the case mesos")
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, "usage: go run . [flags] [CASE]...\ncases: %s\n", strings.Join(caseNames(), " "))
		flag.PrintDefaults()
	}
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.run(ctx, flag.Args(), os.Stdout)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// run measures the named cases, or all, and prints each one's rows as it ends.
func (b *bench) run(ctx context.Context, names []string, table io.Writer) (err error) {
	for _, name := range names {
		if !slices.Contains(caseNames(), name) {
			return fmt.Errorf("there is no case %q; choose from: %s", name, strings.Join(caseNames(), " "))
		}
	}
	if b.repeats < 1 || b.shrink < 1 {
		return errors.New("-repeats and -shrink must be at least 1")
	}
	if b.dir, err = os.MkdirTemp("", "scheduler-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if err := buildPrograms(ctx, b.dir); err != nil {
		return err
	}
	b.ours = &build{binary: b.program("scheduler"), source: ".."}
	if b.against != "" {
		if b.other, err = otherBuild(ctx, b.against, b.dir); err != nil {
			return err
		}
	}
	fmt.Fprintln(table, "| Case | Medians | Result | Target | Met |\n| --- | --- | --- | --- | --- |")
	for _, c := range cases() {
		if len(names) > 0 && !slices.Contains(names, c.name) {
			continue
		}
		b.progress.SetPrefix(c.name + " ")
		rows, err := b.rowsOf(ctx, c)
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		for _, r := range rows {
			met := map[bool]string{true: "yes", false: "**no**"}[r.met]
			if r.target == "" || b.shrink > 1 {
				met = ""
			}
			fmt.Fprintf(table, "| %s | %s | %s | %s | %s |\n", r.name, r.figures, r.result, r.target, met)
		}
	}
	return nil
}

func (b *bench) rowsOf(ctx context.Context, c benchCase) ([]row, error) {
	switch {
	case b.other == nil:
		return c.measure(b, ctx)
	case c.against == nil:
		return []row{{name: c.name, figures: "it does not compare builds"}}, nil
	}
	rows, err := c.against(b, ctx)
	for i := range rows {
		rows[i].name = c.name + ": " + rows[i].name
	}
	return rows, err
}

func (b *bench) size(full int) int { return max(1, full/b.shrink) }

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
