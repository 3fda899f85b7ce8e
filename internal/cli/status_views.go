package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"example.com/mesos-scheduler/status"
)

func (p *page) overview(server string, o *status.Overview) {
	cluster := "embedded in the server"
	switch {
	case o.Held != "":
		cluster = "HELD, since " + o.Held + "; see: scheduler take-over"
	case o.Master != "" && o.Connection.Connected:
		cluster = fmt.Sprintf("Mesos %s at %s", o.Connection.Version, o.Connection.Leader)
	case o.Master != "":
		cluster = "NOT CONNECTED: " + cmp.Or(o.Connection.Error, "no answer yet from "+o.Master)
	}
	if o.Agents > 0 {
		cluster += "; " + count(o.Agents, "agent") + " seen"
	}
	if o.AgentsAway > 0 {
		cluster += "; " + unlessZero(o.AgentsAway) + " more drained, silent or lost"
	}
	inUse := ""
	if o.Tasks.OnAgents() > 0 {
		inUse = resourcesText(o.InUse) + ", by " + count(o.Tasks.OnAgents(), "task")
	}
	if o.InUseAway != (status.Resources{}) {
		inUse += "; of that, " + resourcesText(o.InUseAway) + " on agents that are away"
	}
	p.facts([][]string{{"Server", server}, {"Cluster", cluster}, {"In use", inUse}, {"Workers", unlessZero(o.Workers)}, {"Gateway", o.Gateway}, {"Disk", o.ShortOfRoom}})
}

func (p *page) jobs(jobs []status.Job) {
	list(p, jobs, []string{"ID", "NAME", "STATE", "TASKS", "RUNNING", "FAILED", "SUBMITTED", "TIME", "NOTE"}, func(j *status.Job) []string {
		tasks := fmt.Sprintf("%s/%s succeeded", humanize.Comma(int64(j.Tasks.Succeeded)), humanize.Comma(int64(j.Tasks.Total)))
		if j.Tasks.Cached > 0 {
			tasks += ", " + unlessZero(j.Tasks.Cached) + " cached"
		}
		if j.Tasks.Saving > 0 {
			tasks += ", " + unlessZero(j.Tasks.Saving) + " saving"
		}
		note := cmp.Or(j.Message, j.Waiting)
		if j.Service != nil {
			tasks, note = fmt.Sprintf("%d/%d healthy", j.Service.Healthy, j.Service.Wanted), cmp.Or(j.Message, rolloutText(j.Service), j.Service.Trouble, j.Waiting, j.Service.Warning, asleepText(j.Service))
		} else if len(j.Failures) > 0 && !wentWell(j) {
			note = cmp.Or(note, failureText(&j.Failures[0]))
		}
		return []string{strconv.FormatUint(j.ID, 10), j.FullName(), string(j.State), tasks, unlessZero(j.Tasks.OnAgents()), unlessZero(j.Tasks.Failed),
			p.ago(j.Submitted), p.jobTook(j), shorten(note)}
	})
}

func (p *page) job(j *status.Job) {
	stopped := "Stopped"
	if j.State == status.Skipped || j.BehindParent {
		stopped = "Why"
	}
	rows := [][]string{{"Job", fmt.Sprintf("%s (id %d)", j.FullName(), j.ID)}, {"State", string(j.State)}, {stopped, j.Message}}
	if j.Service == nil {
		rows = append(rows, []string{"Tasks", taskTally(j.Tasks)}, []string{"Cache", cacheLine(j)})
	} else {
		rows = append(rows, []string{"Health", serviceHealth(j.Service)}, []string{"Autoscale", autoscaleText(j.Service)}, []string{"Trouble", j.Service.Trouble},
			[]string{"Version", versionText(j.Service)}, []string{"Rollout", strings.TrimPrefix(rolloutText(j.Service), "rollout ")})
	}
	p.facts(append(rows, [][]string{
		{"Waiting", j.Waiting},
		{"Outdated", j.Outdated},
		{"No retry", j.NoRetry},
		{"Hidden", hiddenText(j)},
		{"Labels", labelsText(j.Labels)},
		{"Command", shorten(strings.Join(strings.Fields(j.Command), " "))},
		{"Image", shorten(j.Container.String())},
		{"Secrets", shorten(strings.Join(j.Secrets, ", "))},
		{"User", j.User},
		{"Ports", portsText(j.Ports)},
		{"Each needs", resourcesText(j.Resources)},
		{"Each uses", usedText(j.Used)},
		{"Advice", cmp.Or(j.Used, &status.Usage{}).Advice},
		{"Workers", cmp.Or(unlessZero(j.Workers), noWorkersText(j))},
		{"Priority", unlessZero(j.Priority)},
		{"Preemptible", preemptibleText(j)},
		{"After", afterText(j)},
		{"Needed by", strings.Join(slices.Concat(j.CancelsToo, j.UsedBy), ", ")},
		{"Outputs", outputsText(j)},
		{"Keeps failed", strings.Join(j.KeepFailed, ", ")},
		{"Fired", firedText(j)},
		{"Submitted", j.Submitted.Local().Format(time.DateTime) + ", " + p.ago(j.Submitted)},
		{"Time", p.jobTook(j)},
		{"Run times", runTimesText(j.RunTime)},
	}...))
	if j.Service != nil {
		p.instances(j.Service.Instances)
		if j.Service.Warning != "" {
			p.paragraph("warning: " + j.Service.Warning)
		}
		if i := slices.IndexFunc(j.Service.Instances, func(i status.Instance) bool { return i.Warning != "" }); i >= 0 {
			p.paragraph(fmt.Sprintf("warning: instance %d %s", j.Service.Instances[i].Index, j.Service.Instances[i].Warning))
		}
	}
	list(p, j.LeftBehind, []string{"LEFT BEHIND", "WHY", "FIRST"}, func(left *status.LeftBehind) []string {
		return []string{unlessZero(left.Count), left.Reason, fmt.Sprintf("%s in task %d", shorten(left.Path), left.Task)}
	})
	list(p, j.RanBecause, []string{"NOT CACHED", "WHY", "TASKS"}, func(group *status.Failure) []string {
		return []string{unlessZero(group.Count), shorten(group.Cause), examplesText(j, group)}
	})
	p.failures(j)
}

func hiddenText(j *status.Job) string {
	if j.Redacted {
		return "its spec, items, logs and outputs, which are for " + j.Owner + " and admins"
	}
	return ""
}

func labelsText(labels map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, name+"="+shorten(labels[name]))
	}
	return strings.Join(pairs, ", ")
}

func preemptibleText(j *status.Job) string {
	switch {
	case j.Displaced > 0:
		return count(j.Displaced, "attempt") + " displaced"
	case j.Preemptible:
		return "yes"
	}
	return ""
}

func afterText(j *status.Job) string {
	parents := slices.Clone(j.After)
	for i, name := range parents {
		if when := j.When[name]; when != "" {
			parents[i] += fmt.Sprintf(" (when %s)", when)
		}
	}
	return strings.Join(parents, ", ")
}

func examplesText(j *status.Job, group *status.Failure) string {
	examples := make([]string, len(group.Examples))
	for i, index := range group.Examples {
		examples[i] = strconv.Itoa(index)
	}
	if group.Count > len(examples) && j.Service == nil {
		examples = append(examples, "…")
	}
	return strings.Join(examples, ", ")
}

func outputsText(j *status.Job) string {
	patterns := slices.Clone(j.Outputs)
	for i, pattern := range patterns {
		if n := j.Unmatched[pattern]; n > 0 {
			patterns[i] += fmt.Sprintf(" (matched nothing in %s)", count(n, "task"))
		}
	}
	return strings.Join(patterns, ", ")
}

func runTimesText(t *status.RunTime) string {
	if t == nil {
		return ""
	}
	of := func(seconds float64) time.Duration { return roughly(time.Duration(seconds * float64(time.Second))) }
	return fmt.Sprintf("p50 %v, p90 %v, p99 %v of the tasks that succeeded; max %v of all that ended", of(t.P50), of(t.P90), of(t.P99), of(t.Max))
}

func failureText(f *status.Failure) string { return strings.TrimSuffix(f.Cause+": "+f.LastLine, ": ") }

func (p *page) failures(j *status.Job) {
	heading := "FAILED"
	if failuresArePast(j) {
		heading = "FAILED EARLIER"
	}
	var rows [][]string
	for _, f := range j.Failures {
		rows = append(rows, []string{unlessZero(f.Count), shorten(f.Cause), examplesText(j, &f)})
		if f.LastLine != "" {
			rows = append(rows, []string{"", "| " + f.LastLine, ""})
		}
	}
	list(p, rows, []string{heading, "CAUSE", "TASKS"}, func(row *[]string) []string { return *row })
}

// failuresArePast is true of a service that has got over its failures.
func failuresArePast(j *status.Job) bool {
	return j.Service != nil && j.State != status.Failed && j.Service.Trouble == "" && j.Service.Rollout != status.RolloutStopped
}

// taskToLookAt returns the task whose log shows what is wrong now, and its attempt or zero for the latest.
func taskToLookAt(j *status.Job) (index, attempt int, found bool) {
	if failuresArePast(j) {
		return 0, 0, false
	}
	if service := j.Service; service != nil {
		if service.StoppedBy != nil {
			return *service.StoppedBy, 0, true
		}
		for _, i := range service.Instances {
			if i.LastEnd != nil && (i.Flapping || i.Health != status.HealthHealthy) {
				return i.Index, i.LastEnd.Attempt, true
			}
		}
	}
	if len(j.Failures) > 0 && len(j.Failures[0].Examples) > 0 {
		return j.Failures[0].Examples[0], 0, true
	}
	return 0, 0, false
}

// logHint names the command that shows why an attempt failed. Zero is the task's latest.
func (p *page) logHint(j *status.Job, t *status.Task, attempt int) {
	command, shown := fmt.Sprintf("scheduler logs %d %d", j.ID, t.Index), len(t.Attempts)-1
	if attempt != 0 {
		command += fmt.Sprintf(" --attempt %d", attempt)
		shown = slices.IndexFunc(t.Attempts, func(a status.Attempt) bool { return a.Number == attempt })
	}
	if shown < 0 {
		return
	}
	if t.Attempts[shown].LastLineFrom != "stdout" {
		command += " --stderr"
	}
	p.paragraph("To see why: " + command)
}
