package cli

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"example.com/mesos-scheduler/status"
)

const (
	refreshEvery = 200 * time.Millisecond
	// plainEvery is the time between progress lines where there is no bar.
	plainEvery = 5 * time.Second
	// explainAfter is how long tasks wait before the reason is shown.
	explainAfter = 5 * time.Second
	// maxBars is how many jobs have a bar at once.
	maxBars = 12
	// rateWindow is how far back the rate, and so the time left, looks.
	rateWindow = 30 * time.Second
)

// progress shows how far tasks have come, and why jobs wait.
type progress struct {
	screen  *screen
	samples map[string][]sample

	lastLine   time.Time
	lastCounts status.Counts
	// waiting has the time since which each job has been seen waiting.
	waiting map[string]time.Time
	// said has the lines that sayOnce has printed.
	said map[string]bool
}

type sample struct {
	at   time.Time
	done int
}

func newProgress(screen *screen) *progress {
	return &progress{screen: screen, samples: map[string][]sample{}, lastLine: time.Now(), waiting: map[string]time.Time{}, said: map[string]bool{}}
}

// forgetRate prepares for the tasks of another job.
func (p *progress) forgetRate() { clear(p.samples) }

// measure returns the bar of a job, or with "" that of all.
func (p *progress) measure(jobName string, tasks status.Counts) bar {
	now, ran := time.Now(), done(tasks)-tasks.Cached // the cache's pace says nothing of the rest
	samples := append(slices.DeleteFunc(p.samples[jobName], func(s sample) bool { return now.Sub(s.at) > rateWindow }), sample{now, ran})
	p.samples[jobName] = samples
	perSecond := float64(ran-samples[0].done) / max(now.Sub(samples[0].at).Seconds(), 1e-9)
	return bar{done(tasks), tasks.Total - tasks.Skipped, progressCaption(tasks, perSecond)}
}

// show gives each running job a bar on a terminal, above that of the total. Elsewhere it prints the total.
func (p *progress) show(total status.Counts, running ...status.Job) {
	all := p.measure("", total)
	if !p.screen.terminal {
		if time.Since(p.lastLine) >= plainEvery && total != p.lastCounts {
			p.lastLine, p.lastCounts = time.Now(), total
			p.screen.say("%s", all.caption)
		}
		return
	}
	p.screen.showBars(p.bars(all, running)...)
}

func (p *progress) bars(all bar, running []status.Job) (bars []bar) {
	if len(running) == 0 {
		return []bar{all}
	}
	const allJobs, longestName = "all jobs", 24
	width := len(allJobs)
	for i := range running {
		width = max(width, min(len(running[i].Name), longestName))
	}
	add := func(name string, b bar) {
		b.caption = fmt.Sprintf("%-*.*s  %s", width, width, name, b.caption)
		bars = append(bars, b)
	}
	for i := range running {
		if j := &running[i]; j.Service != nil {
			add(j.Name, bar{j.Service.Healthy, j.Service.Wanted, serviceHealth(j.Service)})
		} else {
			add(j.Name, p.measure(j.Name, j.Tasks))
		}
	}
	add(allJobs, all)
	return bars
}

// done leaves out cancelled tasks, which have ended without their work being done.
func done(tasks status.Counts) int { return tasks.Succeeded + tasks.Failed }

func progressCaption(tasks status.Counts, perSecond float64) string {
	comma := func(n int) string { return humanize.Comma(int64(n)) }
	caption := fmt.Sprintf("%s/%s done, %s running", comma(done(tasks)), comma(tasks.Total-tasks.Skipped), comma(tasks.OnAgents()))
	if tasks.Saving > 0 {
		caption += ", " + comma(tasks.Saving) + " saving"
	}
	if tasks.Cached > 0 {
		caption += ", " + comma(tasks.Cached) + " cached"
	}
	if tasks.Failed > 0 {
		caption += ", " + comma(tasks.Failed) + " failed"
	}
	if tasks.Cancelled > 0 {
		caption += ", " + comma(tasks.Cancelled) + " cancelled"
	}
	if perSecond > 0 {
		left := time.Duration(float64(tasks.Total-tasks.Ended()) / perSecond * float64(time.Second))
		caption += fmt.Sprintf(", %s/s, %v left", humanize.CommafWithDigits(perSecond, 1), left.Round(time.Second))
	}
	return caption
}

// figures matches the numbers in a reason for waiting. A reason is not said again when only those change.
var figures = regexp.MustCompile(`\d[\d.hms]*`)

func (p *progress) explain(jobs []status.Job) {
	for i := range jobs {
		j := &jobs[i]
		if since, seen := p.waiting[j.Name]; j.Waiting == "" {
			delete(p.waiting, j.Name)
		} else if !seen {
			p.waiting[j.Name] = time.Now()
		} else if time.Since(since) >= explainAfter-refreshEvery {
			p.sayOnce(j.Name+figures.ReplaceAllString(j.Waiting, ""), j.Name+" waits: "+j.Waiting)
		}
		if j.Service != nil {
			p.announce(j.Name, j.Service)
		}
	}
}

func (p *progress) announce(name string, service *status.Service) {
	for _, instance := range service.Instances {
		if instance.Health != status.HealthHealthy {
			continue
		}
		line := []string{fmt.Sprintf("%s[%d] is healthy", name, instance.Index)}
		for _, port := range slices.Sorted(maps.Keys(instance.Addresses)) {
			line = append(line, port+" on "+instance.Addresses[port])
		}
		p.sayOnce(strings.Join(line, ", "), strings.Join(line, ", "))
	}
}

func (p *progress) sayOnce(key, line string) {
	if !p.said[key] {
		p.said[key] = true
		p.screen.say("%s", line)
	}
}
