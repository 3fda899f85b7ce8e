package web

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"example.com/mesos-scheduler/internal/web/chart"
	"example.com/mesos-scheduler/status"
)

// listedInstances is how many instances of each service the list of services shows.
const listedInstances = 8

type servicesPage struct {
	Search   string
	Services []serviceView
	Routes   []routeView
	Pager    pager
}

type serviceView struct {
	status.Job
	Table instanceTable
}

// instanceTable lists some instances of a service. Omitted counts the rest.
type instanceTable struct {
	Job uint64
	// Waiting is why the instances that are pending wait.
	Waiting   string
	Instances []status.Instance
	Omitted   int
}

// newInstanceTable leaves out steady, healthy instances first, since they need no one's attention.
func newInstanceTable(j status.Job, limit int) instanceTable {
	service := j.Service
	var healthy, others []status.Instance
	for _, instance := range service.Instances {
		if instance.Health == status.HealthHealthy && !instance.Flapping {
			healthy = append(healthy, instance)
		} else {
			others = append(others, instance)
		}
	}
	listed := slices.Concat(others, healthy)[:min(limit, len(service.Instances))]
	slices.SortFunc(listed, func(a, b status.Instance) int { return a.Index - b.Index })
	return instanceTable{j.ID, j.Waiting, listed, len(service.Instances) - len(listed)}
}

// services also lists those that have ended, since one that gave up is the one to look at.
func (d *Dashboard) services(r *http.Request) (p servicesPage, err error) {
	p.Search = strings.TrimSpace(r.FormValue("search"))
	found, err := d.scheduler.Jobs(r.Context(), status.JobFilter{Services: true, Search: p.Search})
	if err != nil {
		return p, err
	}
	rank := map[status.State]int{status.Failed: -1, status.Cancelled: 1, status.Skipped: 1}
	slices.SortFunc(found.Jobs, func(a, b status.Job) int { return cmp.Or(rank[a.State]-rank[b.State], cmp.Compare(a.Name, b.Name)) })
	found.Jobs, p.Pager, err = paginate(r, found.Jobs, pageRows)
	for _, j := range found.Jobs {
		p.Services = append(p.Services, serviceView{j, newInstanceTable(j, listedInstances)})
	}
	p.Routes = routeViews(d.scheduler.Directory())
	return p, err
}

// serviceTone is green only for a service that has all its instances and keeps them.
func serviceTone(j status.Job) string {
	switch s := j.Service; {
	case j.State.Ended():
		return string(j.State)
	case s.Healthy >= s.Wanted && s.Trouble == "":
		return string(status.Succeeded)
	case s.Healthy > 0:
		return troubled
	}
	return string(status.Failed)
}

// runningVersions names what the instances run, which after a stopped rollout is not the latest version.
func runningVersions(s *status.Service) string {
	if len(s.RunningVersions) == 0 {
		return "Nothing runs"
	}
	var numbers []string
	for _, version := range s.RunningVersions {
		numbers = append(numbers, strconv.Itoa(version))
	}
	return "Runs " + english.PluralWord(len(numbers), "version", "") + " " + english.WordSeries(numbers, "and")
}

type routeView struct {
	Model   string
	Targets []targetView
}

type targetView struct {
	Model   string
	Weight  int
	Percent float64
	Share   []chart.Segment
	Healthy int
	// Declared is false if no service names the model.
	Declared bool
}

func routeViews(directory *status.Directory) (routes []routeView) {
	healthy := healthyByModel(directory)
	for _, route := range directory.Routes {
		view, total := routeView{Model: route.Model}, 0.0
		for _, weight := range route.Targets {
			total += float64(weight)
		}
		for target, weight := range route.Targets {
			view.Targets = append(view.Targets, targetView{target, weight, 100 * float64(weight) / total, meter(float64(weight), total),
				healthy[target], slices.Contains(directory.Models, target)})
		}
		slices.SortFunc(view.Targets, func(a, b targetView) int { return cmp.Or(b.Weight-a.Weight, cmp.Compare(a.Model, b.Model)) })
		routes = append(routes, view)
	}
	return routes
}

// healthyByModel counts the instances that can take requests for each served model.
func healthyByModel(directory *status.Directory) map[string]int {
	healthy := map[string]int{}
	for _, service := range directory.Services {
		for _, instance := range service.Instances {
			if instance.Health == status.HealthHealthy && instance.Models != nil {
				for _, model := range instance.Models.Names {
					healthy[model]++
				}
			}
		}
	}
	return healthy
}
