package job

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	maxSecrets         = 100
	maxSecretNameBytes = 128
)

// CheckSecretName says why a text cannot name a secret. Its error leaves the text out, which may be a value in the wrong place.
func CheckSecretName(name string) error {
	if len(name) > maxSecretNameBytes || (!nameSyntax.MatchString(name) && !variableSyntax.MatchString(name)) {
		return fmt.Errorf("the name of a secret has 1 to %d ASCII letters, digits, '-', '_' and '.', and starts with neither '-' nor '.'", maxSecretNameBytes)
	}
	return nil
}

// SecretNames returns the secrets that the job uses, sorted.
func (s *Spec) SecretNames() []string { return slices.Compact(slices.Sorted(maps.Values(s.Secrets))) }

// secrets reads {VARIABLE: secret-name}, or a list of such mappings and of names that are both.
func secrets(v value) (map[string]string, error) {
	entries := func(v value) (map[string]string, error) {
		if v.node.Kind == yaml.MappingNode {
			return mapOf(text)(v)
		}
		name, err := text(v)
		if err == nil && strings.Contains(name, "=") {
			err = v.errorf("secrets holds only names, as in [HF_TOKEN] or {HF_TOKEN: my-token}; a value is given to scheduler secret set")
		}
		return map[string]string{name: name}, err
	}
	if v.node.Kind == yaml.MappingNode {
		return entries(v)
	}
	list, err := listOf(entries)(v)
	if err != nil || len(list) == 0 {
		return nil, err
	}
	all := map[string]string{}
	for _, entry := range list {
		for variable, name := range entry {
			if other, twice := all[variable]; twice && other != name {
				return nil, v.errorf("secrets gives the variable %s two different secrets", quote(variable))
			}
			all[variable] = name
		}
	}
	return all, nil
}

// validateSecrets takes the variables that the scheduler sets.
func (s *Spec) validateSecrets(ours []string) *fault {
	if len(s.Secrets) == 0 {
		return nil
	}
	if f := atMost("secrets", len(s.Secrets), maxSecrets); f != nil {
		return f
	}
	for _, variable := range slices.Sorted(maps.Keys(s.Secrets)) {
		key := "secrets." + variable
		_, inEnv := s.Env[variable]
		switch err := CheckSecretName(s.Secrets[variable]); {
		case !variableSyntax.MatchString(variable):
			return faultf("secrets", "in secrets, %s cannot be a variable, which holds only ASCII letters, digits and '_'; name one, as in {API_KEY: api-key}", quote(variable))
		case err != nil:
			return faultf(key, "%s must name a secret, and not hold its value: %w", key, err)
		case slices.Contains(ours, variable) || variable == "MESOS_SANDBOX":
			return faultf(key, "secrets cannot set %s, which is set for each task", variable)
		case inEnv || s.EnvAlias[variable] != "":
			return faultf(key, "%s is set both by secrets and by env or env_alias; keep one", variable)
		}
	}
	switch {
	case s.Executor != nil:
		return faultf("secrets", "a job with an executor cannot have secrets, since its tasks have no process of their own to give them to")
	case s.RunsEntryPoint() || s.Docker.Sets("entrypoint"):
		return faultf("secrets", "a job with secrets needs a command, which is started once they have arrived; "+
			"write the image's entry point and its arguments as command: [...]")
	}
	return nil
}
