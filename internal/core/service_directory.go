package core

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"example.com/mesos-scheduler/internal/core/attempt"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// Directory returns the services that have not ended, and the routes.
func (c *Core) Directory() *status.Directory {
	directory := &status.Directory{Recovered: c.reconciler.everInStep, Services: map[string]status.Service{}, ServiceOwners: map[string]string{},
		Routes: c.sortedRoutes(), RouteOwners: c.routeOwners()}
	for _, s := range c.jobs.services {
		directory.Services[s.name], directory.ServiceOwners[s.name] = s.status(), s.owner.Name
		for _, v := range s.versions {
			if models := v.Spec.Service.Models; models != nil {
				directory.Models = append(directory.Models, models.Names...)
			}
		}
	}
	slices.Sort(directory.Models)
	directory.Models = slices.Compact(directory.Models)
	return directory
}

func (s *service) describe(described *status.Job) {
	described.Service = new(s.status())
	s.describeLoad(described.Service.Autoscale)
}

func (s *service) status() status.Service {
	described := status.Service{Wanted: s.wanted, Healthy: s.healthy, Version: s.current.Number, Rollout: status.RolloutDone, Instances: []status.Instance{}}
	described.Autoscale = s.describeAutoscale()
	fresh, old := s.instances()
	if s.stalled != "" {
		described.Rollout, described.RolloutMessage, described.StoppedBy = status.RolloutStopped, s.stalled, s.stalledBy
	} else if !s.ended() && (s.rolling() || len(old) > 0) {
		described.Rollout = status.RolloutRunning
		described.RolloutMessage = fmt.Sprintf("%d of %d instances of version %d are healthy", countProven(fresh), s.wanted, s.current.Number)
		if s.restartBelow > 0 && s.stable == s.current.Number {
			described.RolloutMessage = fmt.Sprintf("%d of %d instances have been restarted and are healthy", countProven(fresh), s.wanted)
		}
	}
	instances := s.openTasks()
	described.Warning = s.discoveryWarning(instances)
	for _, t := range instances {
		declared := t.version.Spec.Service
		instance := status.Instance{Index: t.index, Version: t.version.Number, Health: t.health(), Restarts: max(0, t.launches-1),
			Metrics: declared.Metrics, Models: declared.Models}
		if check := declared.Health; check != nil && check.Command == "" {
			instance.Check = check
		}
		if a := t.current; a != nil {
			instance.Running = a.Progress() == attempt.Running && a.State() != attempt.Unreachable
			instance.AgentID, instance.Hostname, instance.Addresses = a.address.ID, a.address.Hostname, a.addresses()
			described.RunningVersions = append(described.RunningVersions, instance.Version)
		}
		t.describeEnds(&instance)
		described.Trouble = cmp.Or(described.Trouble, troubleOf(&instance))
		described.Instances = append(described.Instances, instance)
	}
	slices.Sort(described.RunningVersions)
	described.RunningVersions = slices.Compact(described.RunningVersions)
	return described
}

func (t *task) health() status.Health {
	switch a := t.current; {
	case t.takesRequests():
		return status.HealthHealthy
	case a != nil && a.StopReason() > attempt.StuckInStaging:
		return status.HealthDraining
	case a != nil && a.State() == attempt.Unreachable:
		return status.HealthUnreachable
	case t.failures >= crashLoop && (a == nil || a.Progress() < attempt.Running):
		return status.HealthCrashLoop
	case a == nil:
		return status.HealthPending
	case t.instance.failedCheck || a.Progress() == attempt.Killing:
		return status.HealthUnhealthy
	}
	return status.HealthStarting
}

// addresses prefer the agent's IP address, since its hostname need not resolve.
func (a *liveAttempt) addresses() map[string]string {
	addresses := map[string]string{}
	for name, port := range a.ports {
		addresses[name] = net.JoinHostPort(cmp.Or(a.address.IP, a.address.Hostname), strconv.Itoa(port))
	}
	return addresses
}

// servicesUsed names the version's parents that are services.
func (v *version) servicesUsed() []string {
	if v == v.job.current {
		return v.job.servicesUsed
	}
	_, services := v.job.core.jobs.parentsOf(v.job.owner.Name, &v.Spec)
	return services
}

// unavailableService names a service that the version uses and that has no address to give it, or returns "".
func (v *version) unavailableService() string {
	for _, name := range v.servicesUsed() {
		if s := v.job.core.jobs.service(name); s == nil || s.healthy == 0 {
			return name
		}
	}
	return ""
}

// serviceAddresses returns the variables that list the healthy instances of the services that the version uses.
func (v *version) serviceAddresses() map[string]string {
	services := v.servicesUsed()
	if len(services) == 0 {
		return nil
	}
	env := map[string]string{}
	for _, name := range services {
		for _, t := range v.job.core.jobs.service(name).openTasks() {
			if t.takesRequests() {
				for port, address := range t.current.addresses() {
					variable := job.ServiceVariable(name, port)
					env[variable] = strings.TrimPrefix(env[variable]+","+address, ",")
				}
			}
		}
	}
	return env
}
