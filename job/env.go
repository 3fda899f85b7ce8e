package job

import (
	"maps"
	"slices"
)

var (
	// reservedVariables are set for each task, and a job cannot replace them.
	reservedVariables = []string{"JOB_NAME", "TASK_INDEX", "TASK_ITEM", "TASK_ATTEMPT", "SCHEDULER_DISCOVERY_URL"}
	// defaultVariables are set unless the job's env has them.
	defaultVariables = []string{"TASK_HOST", "TASK_ID", "TASK_CPUS", "TASK_MEM", "SCHEDULED_TIME"}
)

// validateEnv never shows a value, since it may be a secret.
func (s *Spec) validateEnv() *fault {
	reserved := slices.Clone(reservedVariables)
	for _, port := range s.Ports {
		reserved = append(reserved, PortVariable(port))
	}
	if f := checkVariables("env", s.Env, reserved); f != nil {
		return f
	}
	ours := slices.Concat(reserved, defaultVariables)
	if f := checkVariables("env_alias", s.EnvAlias, ours); f != nil {
		return f
	}
	for _, name := range slices.Sorted(maps.Keys(s.EnvAlias)) {
		if source := s.EnvAlias[name]; !slices.Contains(ours, source) {
			return faultf("env_alias."+name, "env_alias.%s is %s, which is not a variable that the scheduler sets%s", name, quote(source), didYouMean(source, ours))
		}
	}
	return s.validateSecrets(ours)
}

func checkVariables(list string, variables map[string]string, reserved []string) *fault {
	if f := atMost(list, len(variables), maxListEntries); f != nil {
		return f
	}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		key := list + "." + name
		if !variableSyntax.MatchString(name) {
			return faultf(key, "%s name %s must hold only ASCII letters, digits and '_', and not start with a digit", list, quote(name))
		}
		if slices.Contains(reserved, name) {
			return faultf(key, "%s cannot set %s, which the scheduler sets for each task", list, name)
		}
		if err := checkText(variables[name]); err != nil {
			return faultf(key, "the value of %s %w", quote(name), err)
		}
	}
	return nil
}
