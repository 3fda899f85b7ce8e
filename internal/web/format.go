package web

import (
	"cmp"
	"html/template"
	"net/url"
	"regexp"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"example.com/mesos-scheduler/internal/web/chart"
	"example.com/mesos-scheduler/status"
)

const mebibyte = 1 << 20

// functions are what templates can call.
func functions() template.FuncMap {
	return template.FuncMap{
		"count":           count,
		"plural":          func(n int, noun string) string { return count(n) + " " + english.PluralWord(n, noun, "") },
		"number":          chart.Number.Format,
		"seconds":         chart.Seconds.Format,
		"bytes":           chart.Bytes.Format,
		"fileSize":        func(size int64) string { return humanize.IBytes(uint64(size)) },
		"mib":             mib,
		"resources":       resources,
		"elapsed":         elapsed,
		"since":           since,
		"stamp":           func(t time.Time) string { return t.Local().Format("2006-01-02 15:04:05 MST") },
		"clock":           func(t time.Time) string { return t.Local().Format(time.TimeOnly) },
		"inZone":          func(t time.Time) string { return t.Format("Mon 2006-01-02 15:04:05 -07:00") },
		"until":           until,
		"byState":         byState,
		"progress":        func(counts status.Counts) []chart.Segment { return stateBar(1, counts) },
		"meter":           meter,
		"tone":            attemptTone,
		"latest":          latestAttempt,
		"jobURL":          jobURL,
		"taskURL":         taskURL,
		"segment":         url.PathEscape,
		"modelURL":        func(name string) string { return "/models/" + url.PathEscape(name) },
		"agentURL":        agentURL,
		"health":          healthTone,
		"agentTone":       agentTone,
		"serviceTone":     serviceTone,
		"versionTone":     versionTone,
		"versions":        runningVersions,
		"inUse":           inUseOnActiveAgents,
		"capacityUnknown": capacityUnknown,
		"splitReason":     splitReason,
		"note":            jobNote,
		"done":            done,
		"ranFor":          ranFor,
		"took":            took,
		"duration":        func(d time.Duration) string { return chart.Seconds.Format(d.Seconds()) },
	}
}

func jobURL(id uint64) string { return "/jobs/" + strconv.FormatUint(id, 10) }

func taskURL(job uint64, index int) string { return jobURL(job) + "/tasks/" + strconv.Itoa(index) }

// agentURL has the id beside the hostname, which several agents can share.
func agentURL(hostname, id string) string {
	return "/agents/" + url.PathEscape(cmp.Or(hostname, id)) + "?id=" + url.QueryEscape(id)
}

// agentInReason finds the hostname in the reasons for waiting that name one.
var agentInReason = regexp.MustCompile(`(?s)^(.*\bagent )(\S+)( is (?:unreachable|being kept).*)$`)

// reasonParts is a reason for waiting, cut around the hostname in it. Without one, Before has it all.
type reasonParts struct{ Before, Hostname, After string }

func splitReason(reason string) reasonParts {
	if parts := agentInReason.FindStringSubmatch(reason); parts != nil {
		return reasonParts{parts[1], parts[2], parts[3]}
	}
	return reasonParts{Before: reason}
}

// done counts the tasks that ran to a result. A cancelled one has ended, but its work is not done.
func done(c status.Counts) int { return c.Succeeded + c.Failed }

func count(n int) string { return humanize.Comma(int64(n)) }

func mib(size float64) string { return chart.Bytes.Format(size * mebibyte) }

// resources words CPUs and memory, and whatever else there is.
func resources(r status.Resources) string {
	if r == (status.Resources{}) {
		return ""
	}
	text := humanize.Ftoa(r.CPUs) + " CPU · " + mib(r.MemMiB) + " memory"
	if r.DiskMiB > 0 {
		text += " · " + mib(r.DiskMiB) + " disk"
	}
	if r.GPUs > 0 {
		text += " · " + humanize.Ftoa(r.GPUs) + " GPU"
	}
	return text
}

// elapsed words the time from start to end, or to now if end is zero.
func elapsed(start, end time.Time) string {
	switch {
	case start.IsZero():
		return "–"
	case end.IsZero():
		return wholeSeconds(time.Since(start))
	}
	return chart.Seconds.Format(max(end.Sub(start), 0).Seconds())
}

// ranFor leaves out the fetching of an attempt's files, as a job's run times do.
func ranFor(a status.Attempt) string { return elapsed(a.Started, a.Ended) }

func took(j status.Job) string {
	if j.Ended.IsZero() {
		return wholeSeconds(j.Took(time.Now()))
	}
	return chart.Seconds.Format(j.Took(j.Ended).Seconds())
}

// since is coarser than elapsed, so that a page on a wall does not flicker.
func since(t time.Time) string {
	age := time.Since(t)
	if age > time.Minute {
		age = age.Truncate(time.Minute)
	}
	return wholeSeconds(age)
}

func wholeSeconds(d time.Duration) string {
	if d < time.Second {
		return "<1 s"
	}
	return chart.Seconds.Format(d.Truncate(time.Second).Seconds())
}

type stateCount struct {
	State status.State
	Count int
}

// byState lists counts in the order of a task's life.
func byState(c status.Counts) []stateCount {
	states := []stateCount{{status.Pending, c.Pending}, {status.Running, c.Running},
		{status.Succeeded, c.Succeeded}, {status.Failed, c.Failed}, {status.Cancelled, c.Cancelled}}
	if c.Skipped > 0 { // most users never meet this state
		states = append(states, stateCount{status.Skipped, c.Skipped})
	}
	return states
}

// cached is the class of the tasks that succeeded without running.
const cached = "cached"

// stateBar fills with what has ended, and leaves what is pending for last.
func stateBar(least chart.Percent, c status.Counts) []chart.Segment {
	part := func(state status.State, n int) chart.Part {
		return chart.Part{Class: string(state), Amount: float64(n)}
	}
	return chart.Bar(least, part(cached, c.Cached), part(status.Succeeded, c.Succeeded-c.Cached), part(status.Failed, c.Failed),
		part(status.Cancelled, c.Cancelled), part(status.Skipped, c.Skipped), part(status.Running, c.Running), part(status.Pending, c.Pending))
}

func meter(used, capacity float64) []chart.Segment {
	return chart.Bar(0, chart.Part{Class: "used", Amount: used}, chart.Part{Class: "pending", Amount: capacity - used})
}

// latestAttempt returns nil for a task that was never launched.
func latestAttempt(t status.Task) *status.Attempt {
	if len(t.Attempts) == 0 {
		return nil
	}
	return &t.Attempts[len(t.Attempts)-1]
}

// troubled is the one tone that is not also a state: wrong, but not by the task's fault or not for good.
const troubled = "troubled"

// attemptTone returns the class that gives an attempt its colour and shape.
func attemptTone(a status.Attempt) string {
	switch a.Outcome {
	case "":
		return string(status.Running)
	case status.OutcomeSucceeded:
		return string(status.Succeeded)
	case status.OutcomeFailed, status.OutcomeInvalid:
		return string(status.Failed)
	case status.OutcomeKilled:
		return string(status.Cancelled)
	}
	return troubled
}

// healthTone is attemptTone for an instance.
func healthTone(health status.Health) string {
	switch health {
	case status.HealthHealthy:
		return string(status.Succeeded)
	case status.HealthPending:
		return string(status.Pending)
	case status.HealthStarting:
		return string(status.Running)
	case status.HealthDraining:
		return string(status.Cancelled)
	case status.HealthUnreachable:
		return troubled
	}
	return string(status.Failed)
}

func agentTone(state status.AgentState) string {
	switch state {
	case status.AgentActive:
		return string(status.Succeeded)
	case status.AgentLost:
		return string(status.Failed)
	}
	return troubled
}
