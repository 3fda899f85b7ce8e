package importer

import "slices"

func (c *conversion) addChronosJob(object *value) {
	d := c.newJob("Chronos job", object.get("name").text(), object)
	d.description = object.get("description").text()
	d.parents, d.mayFail = object.get("parents").texts(), object.get("softError").truth(false)
	owners := slices.DeleteFunc([]*value{object.get("owner"), object.get("ownerName")}, (*value).isEmpty)
	if d.setLabels(owners...); !object.get("owner").isEmpty() {
		d.note("its owner gets no mail when it fails; use the alerts for that")
	}
	c.setChronosSchedule(d, object)

	container, containerizer := object.get("container"), "docker"
	if container.get("type").word() == "MESOS" {
		containerizer = "mesos"
	}
	d.setImage(container.get("image").text(), containerizer, container)
	d.setNetwork(container.get("network").word())
	d.addVolumes(container.get("volumes"))

	d.setChronosCommand(object, containerizer)
	d.keys["user"] = textIfAny(object.get("runAsUser").text())
	d.setResources(object, resources{cpus: 0.1, mem: 128, disk: 256})
	d.addConstraintLists(object.get("constraints"))
	d.addFetched(object.get("fetch"))
	d.addFetched(object.get("uris"))
	d.keys["retries"] = numberIfAny(min(object.get("retries").whole(2), mostRetries))
	if limit := object.get("maxCompletionTime").number(0); limit > 0 {
		d.keys["timeout"] = seconds(limit)
	}
	if object.get("highPriority").truth(false) {
		d.keys["priority"] = numberIfAny(1)
	}
	d.setChronosVariables(object)

	d.leaveOut(object, "successCount", "errorCount", "lastSuccess", "lastError", "errorsSinceLastSuccess", "dataProcessingJobType")
	d.leaveOutIf(object, "disabled", "it would run; pause it as soon as it is submitted", "false")
	d.leaveOutIf(object, "async", "a task has ended when its command has", "false")
	d.leaveOutIf(object, "concurrent", "a firing is skipped while the one before it runs", "false")
	d.leaveOutIf(object, "executor", "a custom executor is given as a file, and gets other data")
}

// mostRetries is the limit of retries.
const mostRetries = 100

func (d *draft) setChronosCommand(object *value, containerizer string) {
	command, arguments := object.get("command").text(), object.get("arguments").texts()
	switch {
	case object.get("shell").truth(true) && command != "":
		if d.keys["command"] = text(command); len(arguments) > 0 {
			d.note("arguments are left out, since Mesos ignores them for a shell line")
		}
	case d.keys["image"] != nil && command == "":
		d.keys["args"] = textList(arguments)
	case d.keys["image"] != nil && containerizer == "docker": // there the command follows the entry point too
		d.keys["args"] = textList(append([]string{command}, arguments...))
	default: // the first argument is the program's own name
		d.keys["command"] = textList(append([]string{command}, arguments[min(1, len(arguments)):]...))
	}
}

func (d *draft) setChronosVariables(object *value) {
	for _, given := range object.get("environmentVariables").list() {
		d.addVariable(given.get("name").text(), given.get("value"))
	}
	d.provide(variable{name: "CHRONOS_JOB_NAME", value: d.origin})
	d.provideIfMentioned(
		variable{name: "CHRONOS_JOB_OWNER", value: object.get("owner").text()},
		variable{name: "CHRONOS_JOB_RUN_TIME", aliasOf: "SCHEDULED_TIME"},
		variable{name: "CHRONOS_RESOURCE_CPU", aliasOf: "TASK_CPUS"},
		variable{name: "CHRONOS_RESOURCE_MEM", aliasOf: "TASK_MEM"},
		variable{name: "mesos_task_id", aliasOf: "TASK_ID"},
		variable{name: "HOST", aliasOf: "TASK_HOST"},
	)
	d.warnIfMentioned("CHRONOS_JOB_RUN_ATTEMPT", "CHRONOS_RESOURCE_DISK")
	d.writeVariables()
}
