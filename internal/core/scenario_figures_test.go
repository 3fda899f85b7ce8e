package core_test

import "example.com/mesos-scheduler/status"

func (s *script) showFigures(j status.Job) {
	s.say("took %v", j.Took(s.now))
	if t := j.RunTime; t != nil {
		s.say("p50 %v, p99 %v, max %v", t.P50, t.P99, t.Max)
	}
	if j.NeverFits {
		s.say("never fits")
	}
	if j.NoRetry != "" {
		s.say("no retry: %s", j.NoRetry)
	}
	if len(j.CancelsToo)+len(j.UsedBy) > 0 {
		s.say("a cancel takes along %v, and strands %v", j.CancelsToo, j.UsedBy)
	}
	if service := j.Service; service != nil {
		s.say("runs versions %v of %d, trouble %q", service.RunningVersions, service.Version, service.Trouble)
		if service.StoppedBy != nil {
			s.say("stopped by instance %d", *service.StoppedBy)
		}
	}
}

func (s *script) showAgents() {
	totals := s.core.Totals()
	s.say("%d active, %d away, %d unmeasured; %v of %v CPUs in use",
		totals.Agents, totals.AgentsAway, totals.AgentsUnmeasured, totals.InUse.CPUs-totals.InUseAway.CPUs, totals.Capacity.CPUs)
	for _, a := range s.core.Agents(status.AgentFilter{Order: status.ByName, Limit: 100}).Agents {
		s.say("%s on %s is %s, with %v CPUs", a.ID, a.Hostname, a.State, a.Capacity.CPUs)
	}
}
