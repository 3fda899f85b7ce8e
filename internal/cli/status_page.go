package cli

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"example.com/mesos-scheduler/internal/plain"
	"example.com/mesos-scheduler/status"
)

// page lays out what status prints. All text goes through table, which makes it safe for a terminal.
type page struct {
	bytes.Buffer
	now time.Time
}

// table adds aligned rows as a block of their own.
func (p *page) table(rows [][]string) {
	if p.Len() > 0 {
		p.WriteByte('\n')
	}
	var aligned strings.Builder
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprint(columns, plain.Line(cell), "\t")
		}
		fmt.Fprintln(columns)
	}
	_ = columns.Flush() // a Builder cannot fail
	for line := range strings.Lines(aligned.String()) {
		p.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
}

func (p *page) paragraph(text string) { p.table([][]string{{text}}) }

// list adds a table with a row for each item, leaving out the columns that are empty throughout.
func list[Item any](p *page, items []Item, headings []string, row func(*Item) []string) {
	if len(items) == 0 {
		return
	}
	rows := [][]string{headings}
	for i := range items {
		rows = append(rows, row(&items[i]))
	}
	for column := len(headings) - 1; column >= 0; column-- {
		if !slices.ContainsFunc(rows[1:], func(row []string) bool { return row[column] != "" }) {
			for i := range rows {
				rows[i] = slices.Delete(rows[i], column, column+1)
			}
		}
	}
	p.table(rows)
}

// facts adds the labels that have a value.
func (p *page) facts(rows [][]string) {
	p.table(slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" }))
}

func (p *page) ago(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return humanize.RelTime(t, p.now, "ago", "from now")
}

// took is how long something ran, or has run so far.
func (p *page) took(started, ended time.Time) string {
	switch {
	case started.IsZero():
		return ""
	case ended.IsZero():
		return max(p.now.Sub(started), 0).Round(time.Second).String()
	}
	return roughly(ended.Sub(started)).String()
}

// jobTook leaves out the time that a job lay idle, before a retry or a resume.
func (p *page) jobTook(j *status.Job) string {
	if j.Started.IsZero() {
		return ""
	}
	return p.took(j.Started.Add(time.Duration(j.IdleSeconds*float64(time.Second))), j.Ended)
}

// unlessZero leaves a cell empty, so that the figures which matter stand out.
func unlessZero(n int) string {
	if n == 0 {
		return ""
	}
	return humanize.Comma(int64(n))
}

func resourcesText(r status.Resources) string {
	size := func(mib float64) string { return humanize.IBytes(uint64(mib * (1 << 20))) }
	units := func(n float64, noun string) string {
		if n != 1 {
			noun += "s"
		}
		return strconv.FormatFloat(n, 'f', -1, 64) + " " + noun
	}
	text := units(r.CPUs, "CPU") + ", " + size(r.MemMiB) + " of memory"
	if r.DiskMiB > 0 {
		text += ", " + size(r.DiskMiB) + " of disk"
	}
	if r.GPUs > 0 {
		text += ", " + units(r.GPUs, "GPU")
	}
	return text
}
