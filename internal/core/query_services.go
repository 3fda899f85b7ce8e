package core

import (
	"fmt"
	"slices"

	"example.com/mesos-scheduler/status"
)

// Directory returns the services that have not ended, and the routes.
func (c *Core) Directory() *status.Directory {
	directory := &status.Directory{Recovered: c.recovery.recovered, Services: map[string]status.Service{}, Routes: c.sortedRoutes()}
	for _, j := range c.services {
		directory.Services[j.Name] = j.describeService()
		for _, q := range j.queues {
			if models := q.Spec.Service.Models; models != nil {
				directory.Models = append(directory.Models, models.Names...)
			}
		}
	}
	slices.Sort(directory.Models)
	directory.Models = slices.Compact(directory.Models)
	return directory
}

func (j *jobState) describeService() status.Service {
	service := status.Service{Wanted: j.Instances, Healthy: j.healthy, Version: j.Version, Rollout: status.RolloutDone, Instances: []status.Instance{}}
	fresh, old := j.instances()
	if j.Stalled != "" {
		service.Rollout, service.RolloutMessage = status.RolloutStopped, j.Stalled
	} else if !j.ended() && (j.rolling() || len(old) > 0) {
		service.Rollout = status.RolloutRunning
		service.RolloutMessage = fmt.Sprintf("%d of %d instances of version %d are healthy", countProven(fresh), j.Instances, j.Version)
	}
	for _, t := range j.openTasks() {
		declared := t.queue.Spec.Service
		instance := status.Instance{Index: t.Index, Version: t.Version, Health: t.health(), Restarts: max(0, t.Launches-1),
			Running: t.phase == running && t.unreachableSince.IsZero(), Metrics: declared.Metrics, Models: declared.Models}
		if t.live() {
			instance.AgentID, instance.Hostname, instance.Addresses = t.agent.record.ID, t.attempt().Agent.Hostname, t.addresses()
		}
		service.Instances = append(service.Instances, instance)
	}
	return service
}

func (t *task) health() status.Health {
	switch {
	case t.takesRequests():
		return status.HealthHealthy
	case t.killedFor > killStuck:
		return status.HealthDraining
	case !t.unreachableSince.IsZero():
		return status.HealthUnreachable
	case t.Failures >= crashLoop && t.phase < running:
		return status.HealthCrashLoop
	case t.phase == waiting:
		return status.HealthPending
	case t.failedCheck || t.phase == killing:
		return status.HealthUnhealthy
	}
	return status.HealthStarting
}
