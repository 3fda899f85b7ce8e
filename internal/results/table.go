package results

// This file is tasks.csv, which has a row for each task of a job.

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"io"
	"iter"
	"path"
	"regexp"
	"strconv"

	"example.com/mesos-scheduler/internal/limits"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

// TableName is the table's file in a job's folder.
const TableName = "tasks.csv"

// Tasks yields tasks by index. An error ends it.
type Tasks = iter.Seq2[status.Task, error]

// TaskLister is a scheduler.
type TaskLister interface {
	Tasks(ctx context.Context, ref string, filter status.TaskFilter) (status.TaskPage, error)
}

// TasksOf reads a job's tasks a page at a time: those in a state, or with "" all.
func TasksOf(ctx context.Context, from TaskLister, ref string, state status.State) Tasks {
	return func(yield func(status.Task, error) bool) {
		for filter := (status.TaskFilter{State: state, Limit: limits.Page}); ; {
			page, err := from.Tasks(ctx, ref, filter)
			if err != nil {
				yield(status.Task{}, err)
				return
			}
			for _, task := range page.Tasks {
				if !yield(task, nil) {
					return
				}
			}
			if filter.From = page.Next; page.Next == 0 {
				return
			}
		}
	}
}

type cell struct{ column, value string }

// row describes a task by its last attempt. What is not known is empty.
func row(task *status.Task) []cell {
	var last status.Attempt
	if len(task.Attempts) > 0 {
		last = task.Attempts[len(task.Attempts)-1]
	}
	attempts := last.Number
	if task.Cached {
		last = status.Attempt{} // its results are not that attempt's
	}
	exitStatus, seconds := "", ""
	if last.ExitStatus != nil {
		exitStatus = strconv.Itoa(*last.ExitStatus)
	} else if task.State == status.Succeeded {
		exitStatus = "0"
	}
	if !last.Started.IsZero() && !last.Ended.IsZero() {
		seconds = strconv.FormatFloat(max(last.Ended.Sub(last.Started).Seconds(), 0), 'f', 3, 64)
	}
	measured := func(n float64) string {
		if last.Worker == "" || last.CPUSeconds+last.PeakMemMiB == 0 {
			return ""
		}
		return strconv.FormatFloat(n, 'f', 3, 64)
	}
	return []cell{
		{"index", strconv.Itoa(task.Index)}, {"item", asText(task.Item)}, {"state", string(task.State)},
		{"attempts", strconv.Itoa(attempts)}, {"exit_status", exitStatus}, {"seconds", seconds}, {"cached", strconv.FormatBool(task.Cached)},
		{"agent", asText(last.Hostname)}, {"mem_mib", unlessZero(last.Resources.MemMiB)},
		{"cpu_seconds", measured(last.CPUSeconds)}, {"peak_mem_mib", measured(last.PeakMemMiB)},
		{"cause", asText(cmp.Or(task.Message, last.Cause))}, {"last_line", asText(last.LastLine)},
	}
}

func unlessZero(n float64) string {
	if n == 0 {
		return ""
	}
	return strconv.FormatFloat(n, 'f', -1, 64)
}

var (
	formula        = regexp.MustCompile(`^([\t\r\n]|[\s\pZ]*[-=+@＝＋－＠])`)
	negativeNumber = regexp.MustCompile(`^-\d+(\.\d+)?([eE][-+]?\d+)?$`)
)

// asText puts an apostrophe before what a spreadsheet would take for a formula.
func asText(value string) string {
	if formula.MatchString(value) && !negativeNumber.MatchString(value) {
		return "'" + value
	}
	return value
}

// WriteTable writes a header, and a row for each task as it comes. If the first task is an error, it writes nothing.
func WriteTable(w io.Writer, tasks Tasks) error {
	table := csv.NewWriter(w) // it buffers the header, and keeps its first error
	var fields []string
	for _, c := range row(&status.Task{}) {
		fields = append(fields, c.column)
	}
	_ = table.Write(fields)
	for task, err := range tasks {
		if err != nil {
			return err
		}
		for i, c := range row(&task) {
			fields[i] = c.value
		}
		if err := table.Write(fields); err != nil {
			return err
		}
	}
	table.Flush()
	return table.Error()
}

// SaveTable replaces the table in the job's folder. One that the user has edited is moved aside.
func (f *Folder) SaveTable(ctx context.Context, tasks Tasks) error {
	const dir = "table"
	if err := f.makeStagingFolder(dir); err != nil {
		return f.describe(err)
	}
	defer func() { _ = f.arriving.RemoveAll(dir) }() // what stays is out of sight
	line, err := f.stageOne(ctx, dir, record.Output{Path: TableName}, func(_ context.Context, w io.Writer, _ record.Output) error {
		return WriteTable(w, tasks)
	})
	if err == nil {
		err = f.removeOwnTable()
	}
	if err == nil {
		_, err = f.ledger.Write(ledgerText(noTask, ".", []ledgerLine{line}))
	}
	if err == nil {
		err = f.root.MkdirAll(f.job, 0o777)
	}
	if err == nil {
		err = f.merge(path.Join(f.records, stagingName, dir, TableName), false, TableName)
	}
	return f.describe(err)
}

// removeOwnTable removes the table that this run has saved before, unless it has been edited.
func (f *Folder) removeOwnTable() error {
	if info, _ := f.root.Lstat(path.Join(f.job, TableName)); info == nil {
		return nil
	}
	ledger, err := f.root.Open(path.Join(f.records, ledgerName))
	if err != nil {
		return err
	}
	defer ledger.Close()
	return readLedger(ledger, func(line ledgerLine) (err error) {
		if line.task == noTask {
			_, err = f.clearAway(line, f.root.Remove)
		}
		return err
	})
}

// SaveTable saves the table of a job in the results folder, if there is one.
func (k *Keeper) SaveTable(ctx context.Context, id record.JobID, tasks Tasks) error {
	if k.config.ResultsDir == "" {
		return nil
	}
	folder, err := k.openFolder(ctx, id)
	if err != nil {
		return err
	}
	err = folder.SaveTable(ctx, tasks)
	if job, readErr := k.config.Store.Job(id); readErr == nil && !job.Ended.IsZero() {
		_, closeErr := k.releaseFolder(id) // its notes were given when the job ended
		err = errors.Join(err, closeErr)
	}
	return err
}
