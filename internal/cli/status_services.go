package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

func autoscaleText(service *status.Service) string {
	if service.Autoscale == nil {
		return ""
	}
	return service.Autoscale.String()
}

func asleepText(service *status.Service) string {
	if service.Asleep() {
		return "asleep until a request comes"
	}
	return ""
}

// versionText names what the instances run, and the latest version only if that is another.
func versionText(service *status.Service) string {
	var running []string
	for _, version := range service.RunningVersions {
		running = append(running, strconv.Itoa(version))
	}
	text := cmp.Or(strings.Join(running, " and "), "none runs")
	if !slices.Contains(service.RunningVersions, service.Version) {
		text += fmt.Sprintf("; the latest submitted is %d", service.Version)
	}
	return text
}

func rolloutText(service *status.Service) string {
	if service.Rollout == status.RolloutDone {
		return ""
	}
	return strings.TrimSuffix(fmt.Sprintf("rollout %s: %s", service.Rollout, service.RolloutMessage), ": ")
}

func (p *page) instances(instances []status.Instance) {
	list(p, instances, []string{"INSTANCE", "HEALTH", "VERSION", "RESTARTS", "AGENT", "ADDRESSES", "MODELS", "LAST ENDED"}, func(i *status.Instance) []string {
		var addresses, models []string
		for _, port := range slices.Sorted(maps.Keys(i.Addresses)) {
			addresses = append(addresses, port+"="+i.Addresses[port])
		}
		if i.Models != nil {
			models = i.Models.Names
		}
		health, ended := string(i.Health), ""
		if i.Flapping && i.Health == status.HealthHealthy {
			health = "flapping"
		}
		if i.LastEnd != nil {
			ended = p.ago(i.LastEnd.At) + ": " + shorten(i.LastEnd.Cause)
		}
		return []string{strconv.Itoa(i.Index), health, strconv.Itoa(i.Version), strconv.Itoa(i.Restarts), i.Hostname,
			strings.Join(addresses, " "), shorten(strings.Join(models, ", ")), ended}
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
