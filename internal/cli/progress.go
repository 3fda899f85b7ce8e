package cli

import (
	"context"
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
	// rateWindow is how far back the rate, and so the time left, looks.
	rateWindow = 30 * time.Second
)

// watch shows progress until every job has ended. A service never does.
func (r *run) watch(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ended := make(chan error, 1)
	go func() { ended <- r.waitForBatchJobs(ctx) }()

	p := &progress{screen: r.screen, lastLine: time.Now(), waiting: map[string]time.Time{}, said: map[string]bool{}}
	ticker := time.NewTicker(refreshEvery)
	defer ticker.Stop()
	for tick := 0; ; tick++ {
		select {
		case err := <-ended:
			if err != nil {
				return err
			}
		case <-ticker.C:
		}
		overview, err := r.scheduler.Overview(ctx)
		if err != nil || overview.Jobs.Ended() == overview.Jobs.Total {
			return err
		}
		p.show(overview.Tasks)
		if tick%int(time.Second/refreshEvery) == 0 {
			jobs, err := r.statuses(ctx)
			if err != nil {
				return err
			}
			p.explain(jobs)
		}
	}
}

// waitForBatchJobs lets a run end the moment that its jobs do, and not at the next refresh.
func (r *run) waitForBatchJobs(ctx context.Context) error {
	for i := range r.set.Jobs {
		if spec := &r.set.Jobs[i]; spec.Service == nil {
			if _, err := r.scheduler.Wait(ctx, spec.Name); err != nil {
				return err
			}
		}
	}
	return nil
}

type progress struct {
	screen  *screen
	samples []sample

	lastLine   time.Time
	lastCounts status.Counts
	// waiting has the time since which each job has been seen waiting, and said what need not be said again.
	waiting map[string]time.Time
	said    map[string]bool
}

type sample struct {
	at    time.Time
	ended int
}

func (p *progress) show(tasks status.Counts) {
	now := time.Now()
	p.samples = append(slices.DeleteFunc(p.samples, func(s sample) bool { return now.Sub(s.at) > rateWindow }), sample{now, tasks.Ended()})
	caption := progressCaption(tasks, float64(tasks.Ended()-p.samples[0].ended)/max(now.Sub(p.samples[0].at).Seconds(), 1e-9))
	switch {
	case p.screen.terminal:
		p.screen.showBar(tasks.Ended(), tasks.Total, caption)
	case now.Sub(p.lastLine) >= plainEvery && tasks != p.lastCounts:
		p.lastLine, p.lastCounts = now, tasks
		p.screen.say("%s", caption)
	}
}

func progressCaption(tasks status.Counts, perSecond float64) string {
	comma := func(n int) string { return humanize.Comma(int64(n)) }
	caption := fmt.Sprintf("%s/%s done, %s running", comma(tasks.Ended()), comma(tasks.Total), comma(tasks.Running))
	if tasks.Failed > 0 {
		caption += ", " + comma(tasks.Failed) + " failed"
	}
	if perSecond > 0 {
		left := time.Duration(float64(tasks.Total-tasks.Ended()) / perSecond * float64(time.Second))
		caption += fmt.Sprintf(", %s/s, %v left", humanize.CommafWithDigits(perSecond, 1), left.Round(time.Second))
	}
	return caption
}

// figures change all the time in a reason that stays the same.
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
