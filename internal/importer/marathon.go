package importer

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const marathonApp = "Marathon app"

// group is what an app gets from the groups around it.
type group struct {
	id      string
	parents []string
}

func (g group) resolve(id string) string {
	if strings.HasPrefix(id, "/") {
		return path.Clean(id)
	}
	return path.Join(g.id, id)
}

// withDependencies adds those of an app or a group that lies in g.
func (g group) withDependencies(object *value) []string {
	parents := slices.Clip(g.parents)
	for _, id := range object.get("dependencies").texts() {
		parents = append(parents, g.resolve(id))
	}
	return parents
}

func (c *conversion) addGroup(object *value, around group) {
	g := group{id: around.resolve(object.get("id").text()), parents: around.withDependencies(object)}
	d := c.newDraft("Marathon group", g.id, object)
	d.leaveOut(object, "version")
	for _, app := range object.get("apps").list() {
		c.addApp(app, g)
	}
	for _, pod := range object.get("pods").list() {
		c.addPod(pod, g)
	}
	for _, inner := range object.get("groups").list() {
		c.addGroup(inner, g)
	}
	for _, key := range []string{"apps", "pods", "groups"} {
		if members := object.get(key); members.isList() { // each reports for itself
			members.take()
		}
	}
}

func (c *conversion) addPod(pod *value, g group) {
	c.newDraft("Marathon pod", g.resolve(pod.get("id").text()), nil).
		differs("the pod is left out: there are no pods here; write a service for each of its containers")
}

func (c *conversion) addApp(app *value, g group) {
	id := g.resolve(app.get("id").text())
	d := c.newJob(marathonApp, id, app)
	d.parents = g.withDependencies(app)
	d.setLabels(app.get("labels").fields()...)

	container := app.get("container")
	docker, containerizer := container.get("docker"), "docker"
	if container.get("type").word() == "MESOS" {
		containerizer = "mesos"
	}
	d.setImage(docker.get("image").text(), containerizer, docker)
	d.addVolumes(container.get("volumes"))
	d.addPorts(app, d.setNetwork(cmp.Or(networkMode(app.get("networks")), docker.get("network").word(), userNetwork(app))))

	d.setCommand(app)
	d.keys["user"] = textIfAny(app.get("user").text())
	d.setResources(app, resources{cpus: 1, mem: 128})
	d.addConstraintLists(app.get("constraints"))
	d.addFetched(app.get("fetch"))
	if app.get("fetch").isEmpty() {
		d.addFetched(app.get("uris"))
	} else {
		d.leaveOut(app, "uris") // the answers of some versions list the same files both ways
	}
	if grace := app.get("taskKillGracePeriodSeconds"); grace != nil {
		d.keys["kill_grace"] = seconds(grace.number(0))
	}
	d.setService(app)
	d.setAppVariables(app, id)
	d.leaveOutOfApp(app)
}

// userNetwork reads the oldest spelling of a virtual network.
func userNetwork(app *value) string {
	if address := app.get("ipAddress"); address != nil {
		address.take()
		return "USER"
	}
	return ""
}

func (d *draft) setService(app *value) {
	instances, strategy := app.get("instances").whole(1), app.get("upgradeStrategy")
	// Marathon gives fractions of the instances, and allows one extra where they would allow no step at all.
	const roundingError = 1e-9
	extra := int(float64(instances)*strategy.get("maximumOverCapacity").number(1) + roundingError)
	down := max(0, instances-int(math.Ceil(float64(instances)*strategy.get("minimumHealthCapacity").number(1)-roundingError)))
	service := mapping(entry{"instances", bare(decimal(float64(instances)))}, entry{"health", d.health(app.get("healthChecks"))})
	if extra > 1 || down > 0 {
		put(service, "max_extra", bare(decimal(float64(extra))))
		put(service, "max_down", bare(decimal(float64(down))))
	}
	d.keys["service"] = service
}

// health takes the first check that can be expressed, since a service has one.
func (d *draft) health(checks *value) (health *yaml.Node) {
	for i, check := range checks.list() {
		if health != nil {
			check.take()
			d.differs("health check %d is left out: a service has one; join them in a command if all matter", i+1)
		} else if health = d.healthCheck(check); health == nil {
			check.take()
		}
	}
	return health
}

func (d *draft) healthCheck(check *value) *yaml.Node {
	health := mapping()
	switch protocol := strings.TrimPrefix(cmp.Or(check.get("protocol").word(), "HTTP"), "MESOS_"); protocol {
	case "COMMAND":
		put(health, "command", text(cmp.Or(check.get("command").get("value").text(), check.get("command").text())))
		d.leaveOut(check, "path", "portIndex")
	case "HTTP", "HTTPS", "TCP":
		name := d.checkedPort(check)
		if name == "" {
			d.differs("a health check is left out: its port is none of the app's ports")
			return nil
		}
		put(health, "port", text(name))
		if urlPath := check.get("path").text(); protocol != "TCP" {
			put(health, "path", text("/"+strings.TrimPrefix(urlPath, "/")))
		}
		put(health, "https", trueIf(protocol == "HTTPS"))
	default:
		d.differs("a health check is left out: its protocol %s is not known here", protocol)
		return nil
	}
	failures := check.get("maxConsecutiveFailures").whole(3)
	if failures == 0 {
		failures = mostFailures
		d.differs("maxConsecutiveFailures of 0 never killed an instance; here it is killed after %d failed checks", failures)
	}
	put(health, "interval", seconds(cmp.Or(check.get("intervalSeconds").number(0), 60)))
	put(health, "timeout", seconds(cmp.Or(check.get("timeoutSeconds").number(0), 20)))
	put(health, "grace", seconds(check.get("gracePeriodSeconds").number(300)))
	put(health, "failures", numberIfAny(min(failures, mostFailures)))
	d.leaveOut(check, "delaySeconds", "ignoreHttp1xx")
	d.leaveOutIf(check, "ipProtocol", "checks use IPv4", "IPv4")
	return health
}

// mostFailures is the limit of health.failures.
const mostFailures = 1000

func (d *draft) setAppVariables(app *value, id string) {
	d.addEnv(app)
	d.provide(variable{name: "MARATHON_APP_ID", value: id})
	d.providePorts()
	d.provide(variable{name: "HOST", aliasOf: "TASK_HOST"})
	d.provideIfMentioned(
		variable{name: "MESOS_TASK_ID", aliasOf: "TASK_ID"},
		variable{name: "MARATHON_APP_RESOURCE_CPUS", aliasOf: "TASK_CPUS"},
		variable{name: "MARATHON_APP_RESOURCE_MEM", aliasOf: "TASK_MEM"},
		variable{name: "MARATHON_APP_RESOURCE_DISK", value: decimal(app.get("disk").number(0))},
		variable{name: "MARATHON_APP_RESOURCE_GPUS", value: decimal(app.get("gpus").number(0))},
		variable{name: "MARATHON_APP_DOCKER_IMAGE", value: app.get("container").get("docker").get("image").text()},
	)
	for _, label := range app.get("labels").fields() {
		d.provideIfMentioned(variable{name: "MARATHON_APP_LABEL_" + strings.ToUpper(notInVariable.ReplaceAllString(label.key, "_")), value: label.text()})
	}
	d.warnIfMentioned("PORTS", "MARATHON_APP_VERSION", "MARATHON_APP_LABELS")
	d.writeVariables()
}

func (d *draft) leaveOutOfApp(app *value) {
	d.leaveOut(app, "version", "versionInfo", "deployments", "tasks", "tasksRunning", "tasksStaged", "tasksHealthy", "tasksUnhealthy",
		"lastTaskFailure", "taskStats", "readinessCheckResults")
	const backOff = "an instance that ends waits 1 s, doubling up to 64 s"
	d.leaveOutIf(app, "backoffSeconds", backOff, "1")
	d.leaveOutIf(app, "backoffFactor", backOff, "1.15")
	d.leaveOutIf(app, "maxLaunchDelaySeconds", backOff, "300", "3600")
	d.leaveOutIf(app, "killSelection", "the unhealthy and then the youngest instances are stopped first", "YOUNGEST_FIRST", "YoungestFirst")
	const role = "all jobs of a server use its --role"
	d.leaveOutIf(app, "acceptedResourceRoles", role, "*")
	d.leaveOutIf(app, "role", role, "*", "slave_public")
	d.leaveOutIf(app, "executor", "a service cannot have a custom executor", "//cmd")
	d.leaveOutIf(app, "readinessChecks", "an instance takes requests once its health check has passed")
	d.leaveOutIf(app, "residency", "an instance is not tied to its agent")
	const grace = "an unreachable instance is replaced after the server's --unreachable-grace"
	if strategy := app.get("unreachableStrategy"); strategy.isObject() {
		d.leaveOutIf(strategy, "inactiveAfterSeconds", grace, "0", "300")
		d.leaveOut(strategy, "expungeAfterSeconds")
	} else {
		d.leaveOutIf(app, "unreachableStrategy", grace)
	}
}
