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

	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

func (p *page) overview(server string, o *status.Overview) {
	cluster := "embedded in the server"
	switch {
	case o.Master != "" && o.Connection.Connected:
		cluster = fmt.Sprintf("Mesos %s at %s", o.Connection.Version, o.Connection.Leader)
	case o.Master != "":
		cluster = "NOT CONNECTED: " + cmp.Or(o.Connection.Error, "no answer yet from "+o.Master)
	}
	if o.Agents > 0 {
		cluster += "; " + count(o.Agents, "agent") + " seen"
	}
	inUse := ""
	if o.Tasks.Running > 0 {
		inUse = resourcesText(o.InUse) + ", by " + count(o.Tasks.Running, "task")
	}
	p.facts([][]string{{"Server", server}, {"Cluster", cluster}, {"In use", inUse}, {"Disk", o.ShortOfRoom}})
}

func (p *page) jobs(jobs []status.Job) {
	list(p, jobs, []string{"ID", "NAME", "STATE", "TASKS", "RUNNING", "FAILED", "SUBMITTED", "TIME", "NOTE"}, func(j *status.Job) []string {
		tasks := fmt.Sprintf("%s/%s succeeded", humanize.Comma(int64(j.Tasks.Succeeded)), humanize.Comma(int64(j.Tasks.Total)))
		note := cmp.Or(j.Message, j.Waiting)
		if j.Service != nil {
			tasks, note = fmt.Sprintf("%d/%d healthy", j.Service.Healthy, j.Service.Wanted), cmp.Or(note, rolloutText(j.Service))
		}
		if len(j.Failures) > 0 && !wentWell(j) {
			note = cmp.Or(note, j.Failures[0].Cause)
		}
		return []string{strconv.FormatUint(j.ID, 10), j.Name, string(j.State), tasks, unlessZero(j.Tasks.Running), unlessZero(j.Tasks.Failed),
			p.ago(j.Submitted), p.took(j.Started, j.Ended), shorten(note)}
	})
}

func (p *page) job(j *status.Job) {
	rows := [][]string{{"Job", fmt.Sprintf("%s (id %d)", j.Name, j.ID)}, {"State", string(j.State)}, {"Stopped", j.Message}}
	if j.Service == nil {
		rows = append(rows, []string{"Tasks", taskTally(j.Tasks)})
	} else {
		rows = append(rows, []string{"Health", serviceHealth(j.Service)}, []string{"Version", strconv.Itoa(j.Service.Version)},
			[]string{"Rollout", strings.TrimPrefix(rolloutText(j.Service), "rollout ")})
	}
	p.facts(append(rows, [][]string{
		{"Waiting", j.Waiting},
		{"Command", shorten(strings.Join(strings.Fields(j.Command), " "))},
		{"Each needs", resourcesText(j.Resources)},
		{"Priority", unlessZero(j.Priority)},
		{"After", strings.Join(j.After, ", ")},
		{"Outputs", outputsText(j)},
		{"Submitted", j.Submitted.Local().Format(time.DateTime) + ", " + p.ago(j.Submitted)},
		{"Time", p.took(j.Started, j.Ended)},
		{"Run times", runTimesText(j.RunTime)},
	}...))
	if j.Service != nil {
		p.instances(j.Service.Instances)
	}
	list(p, j.LeftBehind, []string{"LEFT BEHIND", "WHY", "FIRST"}, func(left *status.LeftBehind) []string {
		return []string{unlessZero(left.Count), left.Reason, fmt.Sprintf("%s in task %d", shorten(left.Path), left.Task)}
	})
	p.failures(j)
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
	return fmt.Sprintf("p50 %v, p90 %v, p99 %v, max %v", of(t.P50), of(t.P90), of(t.P99), of(t.Max))
}

func (p *page) failures(j *status.Job) {
	var rows [][]string
	for _, f := range j.Failures {
		examples := make([]string, len(f.Examples))
		for i, index := range f.Examples {
			examples[i] = strconv.Itoa(index)
		}
		if f.Count > len(examples) && j.Service == nil {
			examples = append(examples, "…")
		}
		rows = append(rows, []string{unlessZero(f.Count), shorten(f.Cause), strings.Join(examples, ", ")})
		if f.LastLine != "" {
			rows = append(rows, []string{"", "| " + f.LastLine, ""})
		}
	}
	list(p, rows, []string{"FAILED", "CAUSE", "TASKS"}, func(row *[]string) []string { return *row })
	if len(j.Failures) > 0 && len(j.Failures[0].Examples) > 0 {
		p.paragraph(fmt.Sprintf("To see why: scheduler logs %d %d --stderr", j.ID, j.Failures[0].Examples[0]))
	}
}

func rolloutText(service *status.Service) string {
	if service.Rollout == status.RolloutDone {
		return ""
	}
	return strings.TrimSuffix(fmt.Sprintf("rollout %s: %s", service.Rollout, service.RolloutMessage), ": ")
}

func (p *page) instances(instances []status.Instance) {
	list(p, instances, []string{"INSTANCE", "HEALTH", "VERSION", "RESTARTS", "AGENT", "ADDRESSES", "MODELS"}, func(i *status.Instance) []string {
		var addresses, models []string
		for _, port := range slices.Sorted(maps.Keys(i.Addresses)) {
			addresses = append(addresses, port+"="+i.Addresses[port])
		}
		if i.Models != nil {
			models = i.Models.Names
		}
		return []string{strconv.Itoa(i.Index), string(i.Health), strconv.Itoa(i.Version), strconv.Itoa(i.Restarts), i.Hostname,
			strings.Join(addresses, " "), shorten(strings.Join(models, ", "))}
	})
}

// routesTo keeps the routes that name a model of the service.
func routesTo(service *status.Service, routes []job.Route) []job.Route {
	return slices.DeleteFunc(routes, func(route job.Route) bool {
		return !slices.ContainsFunc(service.Instances, func(instance status.Instance) bool {
			return instance.Models != nil && slices.ContainsFunc(instance.Models.Names, func(model string) bool {
				_, named := route.Targets[model]
				return named
			})
		})
	})
}

func (p *page) routes(routes []job.Route) {
	list(p, routes, []string{"ROUTE", "TARGETS"}, func(route *job.Route) []string {
		total := 0
		for _, weight := range route.Targets {
			total += weight
		}
		var targets []string
		for _, model := range slices.Sorted(maps.Keys(route.Targets)) {
			targets = append(targets, fmt.Sprintf("%s %.3g%%", model, 100*float64(route.Targets[model])/float64(total)))
		}
		return []string{route.Model, strings.Join(targets, ", ")}
	})
}

func (p *page) tasks(tasks []status.Task) {
	list(p, tasks, []string{"TASK", "STATE", "ATTEMPTS", "AGENT", "TIME", "CAUSE", "ITEM"}, func(t *status.Task) []string {
		var last status.Attempt
		if len(t.Attempts) > 0 {
			last = t.Attempts[len(t.Attempts)-1]
		}
		return []string{strconv.Itoa(t.Index), string(t.State), unlessZero(last.Number), last.Hostname, p.took(last.Started, last.Ended), last.Cause, shorten(t.Item)}
	})
}

func (p *page) task(jobName string, t *status.Task, manifest status.Manifest) {
	lastLine := ""
	if len(t.Attempts) > 0 {
		lastLine = t.Attempts[len(t.Attempts)-1].LastLine
	}
	p.facts([][]string{{"Task", fmt.Sprintf("%s[%d]", jobName, t.Index)}, {"State", string(t.State)}, {"Item", t.Item}, {"Last line", lastLine}})
	list(p, t.Attempts, []string{"ATTEMPT", "STATE", "AGENT", "LAUNCHED", "TIME", "CAUSE", "MESOS SAYS"}, func(a *status.Attempt) []string {
		return []string{strconv.Itoa(a.Number), cmp.Or(string(a.Outcome), a.Phase), a.Hostname, p.ago(a.Launched), p.took(a.Started, a.Ended), a.Cause, shorten(a.Message)}
	})
	list(p, manifest.Outputs, []string{"OUTPUT", "SIZE"}, func(o *status.Output) []string { return []string{o.Path, humanize.IBytes(uint64(o.Size))} })
	list(p, manifest.LeftBehind, []string{"LEFT BEHIND", "WHY"}, func(o *status.Output) []string { return []string{o.Path, o.LeftBecause} })
}
