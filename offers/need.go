package offers

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"example.com/mesos-scheduler/job"
)

// Need is what one task of a job asks of an agent.
type Need struct {
	Resources Resources
	Ports     int
	hostPorts []int
	timeout   time.Duration
	rules     []rule
}

type rule struct {
	job.Constraint
	pattern *regexp.Regexp
}

// NeedOf prepares a job's demands for matching against many offers.
func NeedOf(spec *job.Spec) (Need, error) {
	need := Need{Resources: ResourcesOf(spec.Resources), Ports: len(spec.Ports), timeout: time.Duration(spec.Timeout)}
	for i, name := range spec.Ports {
		if port := spec.PortSettings[name].Host; port != 0 {
			need.hostPorts = append(append(need.hostPorts, make([]int, i-len(need.hostPorts))...), port)
		}
	}
	for _, constraint := range spec.Constraints {
		compiled := rule{Constraint: constraint}
		if constraint.Operator == job.Matches && len(constraint.Values) > 0 {
			pattern, err := regexp.Compile(`^(?:` + constraint.Values[0] + `)$`)
			if err != nil {
				return Need{}, fmt.Errorf("constraint %q: %w", constraint, err)
			}
			compiled.pattern = pattern
		}
		need.rules = append(need.rules, compiled)
	}
	return need, nil
}

// HostPorts returns the job's ports in their order, up to the last that is fixed: its number, or zero for any.
func (n *Need) HostPorts() []int { return n.hostPorts }

// Allows reports whether the task may run on host now, resources aside. Of a
// `unique` constraint it checks only that the host has the field.
func (n *Need) Allows(host *Host, now time.Time) bool {
	return n.brokenRule(host) == nil && !host.downWithin(now, n.timeout)
}

// Fits reports whether the task's resources and ports are within those given.
func (n *Need) Fits(free Resources, ports int) bool {
	return ports >= n.Ports && free.Covers(n.Resources)
}

// UniqueKeys returns a key for each `unique` constraint. No two running tasks
// of a job may share one.
func (n *Need) UniqueKeys(host *Host) []string {
	var keys []string
	for _, r := range n.rules {
		if r.Operator == job.Unique {
			value, _ := host.Field(r.Field)
			keys = append(keys, r.Field+"="+value)
		}
	}
	return keys
}

func (n *Need) brokenRule(host *Host) *rule {
	for i := range n.rules {
		if !n.rules[i].holds(host) {
			return &n.rules[i]
		}
	}
	return nil
}

func (r *rule) holds(host *Host) bool {
	switch r.Operator {
	case job.Equal, job.In, job.NotEqual:
		listed := slices.ContainsFunc(r.Values, func(want string) bool { return host.equals(r.Field, want) })
		return listed != (r.Operator == job.NotEqual)
	default:
		value, ok := host.Field(r.Field)
		return ok && (r.pattern == nil || r.pattern.MatchString(value))
	}
}
