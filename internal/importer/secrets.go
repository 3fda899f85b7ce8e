package importer

import (
	"cmp"
	"slices"

	"example.com/mesos-scheduler/job"
)

// addEnv takes Marathon's or Metronome's env, in which {"secret": KEY} points to an entry of secrets.
func (d *draft) addEnv(object *value) {
	declared := object.get("secrets")
	for _, given := range object.get("env").fields() {
		if given.isObject() && given.has("secret") {
			key := given.get("secret").text()
			d.addSecret(given.key, cmp.Or(declared.get(key).get("source").text(), key))
		} else {
			d.addVariable(given.key, given)
		}
	}
	for _, secret := range declared.fields() {
		secret.get("source").take() // the others are for volumes and registries, which say so themselves
	}
}

// addSecret names a secret after its path in the old store, so that jobs which shared one still do.
func (d *draft) addSecret(variableName, source string) {
	name := jobName(source)
	if err := try(job.Spec{Secrets: map[string]string{variableName: name}, Ports: d.portNames()}); err != nil {
		d.differs("the variable %s is left out: %v", variableName, err)
		return
	}
	d.variables = append(slices.DeleteFunc(d.variables, func(v variable) bool { return v.name == variableName }), variable{name: variableName, secret: name})
	d.note("%s needs the value of the secret %s, which no definition holds; set it with: scheduler secret set %s", variableName, source, name)
}
