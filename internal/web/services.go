package web

import (
	"cmp"
	"maps"
	"net/http"
	"slices"

	"example.com/mesos-scheduler/internal/web/chart"
	"example.com/mesos-scheduler/status"
)

// listedInstances is how many instances of each service the list of services shows.
const listedInstances = 8

type servicesPage struct {
	Services []serviceView
	Routes   []routeView
	Pager    pager
}

type serviceView struct {
	Name string
	status.Service
	Table instanceTable
}

// instanceTable lists some instances of the service that Ref names. Omitted counts the rest.
type instanceTable struct {
	Ref       string
	Instances []status.Instance
	Omitted   int
}

// newInstanceTable leaves out healthy instances first, since they need no one's attention.
func newInstanceTable(ref string, service *status.Service, limit int) instanceTable {
	var healthy, others []status.Instance
	for _, instance := range service.Instances {
		if instance.Health == status.HealthHealthy {
			healthy = append(healthy, instance)
		} else {
			others = append(others, instance)
		}
	}
	listed := slices.Concat(others, healthy)[:min(limit, len(service.Instances))]
	slices.SortFunc(listed, func(a, b status.Instance) int { return a.Index - b.Index })
	return instanceTable{ref, listed, len(service.Instances) - len(listed)}
}

func (d *Dashboard) services(r *http.Request) (p servicesPage, err error) {
	directory := d.scheduler.Directory()
	var names []string
	names, p.Pager, err = paginate(r, slices.Sorted(maps.Keys(directory.Services)), pageRows)
	for _, name := range names {
		service := directory.Services[name]
		p.Services = append(p.Services, serviceView{name, service, newInstanceTable(name, &service, listedInstances)})
	}
	p.Routes = routeViews(directory)
	return p, err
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
}

func routeViews(directory *status.Directory) (routes []routeView) {
	healthy := healthyByModel(directory)
	for _, route := range directory.Routes {
		view, total := routeView{Model: route.Model}, 0.0
		for _, weight := range route.Targets {
			total += float64(weight)
		}
		for target, weight := range route.Targets {
			view.Targets = append(view.Targets, targetView{target, weight, 100 * float64(weight) / total, meter(float64(weight), total), healthy[target]})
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
