package job

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A fault is the reason that a Set is invalid, with the place that Load turns into a line.
type fault struct {
	// index is that of the job, or of the route.
	index int
	route bool
	// key is a dotted path, such as "service.health.port" or "files.2".
	key   string
	cause error
}

func faultf(key, format string, args ...any) *fault {
	return &fault{key: key, cause: fmt.Errorf(format, args...)}
}

func (f *fault) inJob(index int) *fault {
	f.index = index
	return f
}

func (f *fault) inRoute(index int) *fault {
	f.index, f.route = index, true
	return f
}

func entryKey(list string, index int) string { return list + "." + strconv.Itoa(index) }

// Normalize applies defaults in place and validates the set. It trusts nothing
// in it and does not touch the disk. A second call changes nothing. After may
// name a job outside the set.
func (s *Set) Normalize() error {
	if len(s.Jobs)+len(s.Routes) == 0 {
		return errors.New("there is no job and no route")
	}
	switch f := s.normalize(); {
	case f == nil:
		return nil
	case f.route:
		return fmt.Errorf("route %s: %w", quote(s.Routes[f.index].Model), f.cause)
	default:
		return fmt.Errorf("job %s: %w", quote(s.Jobs[f.index].Name), f.cause)
	}
}

func (s *Set) normalize() *fault {
	s.Routes = nilIfEmpty(s.Routes)
	if len(s.Jobs) > maxJobs {
		return faultf("", "over the limit of %d jobs at once", maxJobs).inJob(maxJobs)
	}
	if len(s.Routes) > maxJobs {
		return faultf("", "over the limit of %d routes at once", maxJobs).inRoute(maxJobs)
	}
	byName := make(map[string]int, len(s.Jobs))
	tasks := 0
	for i := range s.Jobs {
		spec := &s.Jobs[i]
		spec.applyDefaults()
		if f := spec.validate(); f != nil {
			return f.inJob(i)
		}
		if _, taken := byName[spec.Name]; taken {
			return faultf("name", "duplicate job name %q; give each job a name of its own", spec.Name).inJob(i)
		}
		byName[spec.Name] = i
		if tasks += spec.Tasks(); tasks > maxTasks {
			return faultf("count", "the jobs are over the limit of 10 million tasks together").inJob(i)
		}
	}
	for i := range s.Jobs {
		if f := cmp.Or(s.checkParents(&s.Jobs[i], byName), s.checkServiceVariables(&s.Jobs[i], byName)); f != nil {
			return f.inJob(i)
		}
	}
	models := map[string]bool{}
	for i, route := range s.Routes {
		if f := route.validate(); f != nil {
			return f.inRoute(i)
		}
		if models[route.Model] {
			return faultf("model", "duplicate route for model %q", route.Model).inRoute(i)
		}
		models[route.Model] = true
	}
	if f := s.findCycle(byName); f != nil {
		return f
	}
	_, f := s.findScheduled()
	return f
}

// checkServiceVariables makes sure that no address of a service hides another variable.
func (s *Set) checkServiceVariables(spec *Spec, byName map[string]int) *fault {
	owners := map[string]string{}
	for i, name := range spec.After {
		parent, known := byName[name]
		if !known || s.Jobs[parent].Service == nil {
			continue
		}
		for _, port := range s.Jobs[parent].Ports {
			variable := ServiceVariable(name, port)
			if _, set := spec.Env[variable]; set {
				return faultf("env."+variable, "env cannot set %s, which holds the addresses of service %q", variable, name)
			}
			if other, taken := owners[variable]; taken {
				return faultf(entryKey("after", i), "services %q and %q would both set %s; rename one", other, name, variable)
			}
			owners[variable] = name
		}
	}
	return nil
}

func (s *Set) findCycle(byName map[string]int) *fault {
	var (
		trail   []string
		entered = make([]bool, len(s.Jobs))
		cleared = make([]bool, len(s.Jobs))
		visit   func(index int) *fault
	)
	visit = func(index int) *fault {
		entered[index] = true
		trail = append(trail, s.Jobs[index].Name)
		for _, l := range s.Jobs[index].links() {
			parent, known := byName[l.job]
			if !known || cleared[parent] {
				continue
			}
			if entered[parent] {
				cycle := strings.Join(trail[slices.Index(trail, l.job):], " after ")
				return faultf(l.key, "%s makes a cycle, so no job in it could start: %s after %s", l.label, cycle, l.job).inJob(index)
			}
			if f := visit(parent); f != nil {
				return f
			}
		}
		trail = trail[:len(trail)-1]
		cleared[index] = true
		return nil
	}
	for index := range s.Jobs {
		if f := visit(index); f != nil {
			return f
		}
	}
	return nil
}
