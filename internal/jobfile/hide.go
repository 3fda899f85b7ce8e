package jobfile

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"example.com/mesos-scheduler/job"
)

// hidden stands for a value that may be secret.
const hidden = "<hidden>"

// Hide returns a spec without the values of env and of Docker's parameters, and without the passwords and queries of URLs.
func Hide(spec job.Spec) job.Spec {
	return replaceSecrets(spec, func(s secret) string { return s.masked })
}

// Reveal undoes Hide with the values of an earlier spec, which may be nil. So
// what `show` printed can be edited and submitted, and no job runs with "<hidden>".
func Reveal(spec job.Spec, earlier *job.Spec) (_ job.Spec, err error) {
	known := map[secret]string{}
	if earlier != nil {
		replaceSecrets(*earlier, func(s secret) string {
			known[secret{s.key, s.masked, s.masked}] = s.value
			return s.value
		})
	}
	return replaceSecrets(spec, func(s secret) string {
		value, found := known[s]
		switch {
		case found:
			return value
		case err == nil && s.value == s.masked && strings.HasSuffix(s.value, hidden):
			err = fmt.Errorf("%s holds %s, and no unfinished or scheduled job of this name has a value to keep for it; write the real one", s.key, hidden)
		}
		return s.value
	}), err
}

// A secret is a text in a spec, and masked is that text as it may be shown.
type secret struct{ key, value, masked string }

// replaceSecrets is the one list of what is hidden. It changes nothing that the spec shares.
func replaceSecrets(spec job.Spec, replace func(secret) string) job.Spec {
	spec.Env = maps.Clone(spec.Env)
	for _, name := range slices.Sorted(maps.Keys(spec.Env)) {
		spec.Env[name] = replace(secret{"env." + name, spec.Env[name], hidden})
	}
	replaceURL := func(file *job.File) {
		file.URL = replace(secret{"the URL of " + file.Path, file.URL, maskURL(file.URL)})
	}
	spec.Files = slices.Clone(spec.Files)
	for i := range spec.Files {
		replaceURL(&spec.Files[i])
	}
	if spec.Executor != nil {
		spec.Executor = new(*spec.Executor)
		replaceURL(spec.Executor)
	}
	if spec.Docker != nil {
		spec.Docker = new(*spec.Docker)
		spec.Docker.Parameters = slices.Clone(spec.Docker.Parameters)
		for i, parameter := range spec.Docker.Parameters {
			name, _, _ := strings.Cut(parameter, "=")
			spec.Docker.Parameters[i] = replace(secret{fmt.Sprint("Docker parameter ", i+1), parameter, name + "=" + hidden})
		}
	}
	return spec
}

func maskURL(raw string) string {
	u, err := url.Parse(raw)
	if err != nil || (u.User == nil && u.RawQuery == "") {
		return raw
	}
	u.User, u.RawQuery, u.Fragment = nil, hidden, ""
	return u.String()
}
