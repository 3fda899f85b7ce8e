package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"example.com/mesos-scheduler/status"
)

func taskState(t *status.Task) string {
	if t.Cached {
		return string(t.State) + " (cached)"
	}
	return string(t.State)
}

func (p *page) tasks(tasks []status.Task) {
	items := shortItems(tasks)
	list(p, tasks, []string{"TASK", "STATE", "ATTEMPTS", "AGENT", "TIME", "CAUSE", "ITEM", "LAST LINE"}, func(t *status.Task) []string {
		var last status.Attempt
		if len(t.Attempts) > 0 {
			last = t.Attempts[len(t.Attempts)-1]
		}
		return []string{strconv.Itoa(t.Index), taskState(t), unlessZero(last.Number), last.Hostname, p.took(last.Started, last.Ended),
			cmp.Or(t.Message, last.Cause), items[t.Index], shorten(last.LastLine)}
	})
}

func (p *page) task(jobName string, t *status.Task, manifest status.Manifest) {
	lastLine := ""
	if len(t.Attempts) > 0 {
		lastLine = t.Attempts[len(t.Attempts)-1].LastLine
	}
	p.facts([][]string{{"Task", fmt.Sprintf("%s[%d]", jobName, t.Index)}, {"State", taskState(t)}, {"Why", t.Message}, {"Item", t.Item},
		{"Not cached", t.RanBecause}, {"Last line", lastLine}})
	list(p, t.Attempts, []string{"ATTEMPT", "STATE", "AGENT", "WORKER", "HAD", "USED", "LAUNCHED", "TIME", "CAUSE", "MESOS SAYS"}, func(a *status.Attempt) []string {
		had, used := "", ""
		if a.PeakMemMiB > 0 {
			used = fmt.Sprintf("%.3f s of CPU, %.0f MiB", a.CPUSeconds, a.PeakMemMiB)
		}
		if a.Resources != (status.Resources{}) {
			had = resourcesText(a.Resources)
		}
		return []string{strconv.Itoa(a.Number), cmp.Or(string(a.Outcome), a.Phase), a.Hostname, a.Worker, had, used,
			p.ago(a.Launched), p.took(a.Started, a.Ended), a.Cause, shorten(a.Message)}
	})
	list(p, manifest.Outputs, []string{"OUTPUT", "SIZE"}, func(o *status.Output) []string { return []string{o.Path, humanize.IBytes(uint64(o.Size))} })
	list(p, manifest.LeftBehind, []string{"LEFT BEHIND", "WHY"}, func(o *status.Output) []string { return []string{o.Path, o.LeftBecause} })
}

func portsText(ports []status.Port) string {
	texts := make([]string, len(ports))
	for i, port := range ports {
		texts[i] = port.String()
	}
	return strings.Join(texts, ", ")
}
