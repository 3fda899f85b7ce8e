package importer

import "cmp"

func (c *conversion) addMetronomeJob(object *value) {
	d, run := c.newJob("Metronome job", object.get("id").text(), object), object.get("run")
	d.description = object.get("description").text()
	d.setLabels(object.get("labels").fields()...)
	for _, parent := range object.get("dependencies").list() {
		d.parents = append(d.parents, cmp.Or(parent.get("id").text(), parent.text()))
	}
	d.setMetronomeSchedule(object.get("schedules").list())

	d.setImage(run.get("docker").get("image").text(), "docker", run.get("docker"))
	image := run.get("ucr").get("image")
	d.setImage(image.get("id").text(), "mesos", image)
	d.leaveOutIf(image, "kind", "only Docker's images can be run", "docker")
	d.setNetwork(networkMode(run.get("networks")))
	d.addVolumes(run.get("volumes"))

	d.setCommand(run)
	d.keys["user"] = textIfAny(run.get("user").text())
	d.setResources(run, resources{cpus: 1, mem: 128})
	for _, constraint := range run.get("placement").get("constraints").list() {
		d.addConstraint(constraint.get("attribute").text(), constraint.get("operator").text(), constraint.get("value").text())
	}
	d.addFetched(run.get("artifacts"))
	if grace := run.get("taskKillGracePeriodSeconds"); grace != nil {
		d.keys["kill_grace"] = seconds(grace.number(0))
	}
	if restart := run.get("restart"); restart.get("policy").word() == "ON_FAILURE" {
		d.keys["retries"] = numberIfAny(mostRetries)
		d.leaveOutIf(restart, "activeDeadlineSeconds", "a task is retried up to its retries, however long that takes", "0")
	} else {
		d.leaveOut(restart, "activeDeadlineSeconds")
	}
	d.addEnv(run)
	d.provideIfMentioned(variable{name: "HOST", aliasOf: "TASK_HOST"}, variable{name: "MESOS_TASK_ID", aliasOf: "TASK_ID"})
	d.writeVariables()

	d.leaveOut(object, "activeRuns", "history", "historySummary")
	d.leaveOutIf(run, "maxLaunchDelay", "a task that failed waits 1 s, doubling up to 64 s", "3600")
}

func (d *draft) setMetronomeSchedule(schedules []*value) {
	if len(schedules) == 0 {
		if len(d.parents) == 0 {
			d.note("it has no schedule, so it runs once, when it is submitted")
		}
		return
	}
	for _, further := range schedules[1:] {
		further.take()
		d.differs("the schedule %q is left out: a job has one", further.get("cron").text())
	}
	first, overlap := schedules[0], ""
	switch first.get("concurrencyPolicy").word() {
	case "FORBID":
	case "REPLACE":
		overlap = "replace"
	default:
		overlap = "wait"
		d.differs("runs could overlap; here a firing waits for the one before it to end")
	}
	// A run that could not start within its deadline, 15 minutes by default, was not made up for.
	d.keys["schedule"] = schedule(first.get("cron").text(), d.zone(first.get("timezone").text()), overlap, true)
	d.leaveOut(first, "id", "nextRunAt", "startingDeadlineSeconds")
	if !first.get("enabled").truth(true) {
		d.differs("its schedule was disabled, but it would run; pause it as soon as it is submitted")
	}
}
