package importer

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"example.com/mesos-scheduler/job"
)

var notInVariable = regexp.MustCompile(`\W+`)

// port is one of an app's ports, in their order.
type port struct {
	name string
	// host is zero for any free port, and container zero for the same as the host's.
	host, container int
	// declared is the number by which Marathon named its variable.
	declared int
	protocol string
}

func (d *draft) portNames() (names []string) {
	for _, p := range d.ports {
		names = append(names, p.name)
	}
	return names
}

// addPorts reads the three spellings: mappings in a container, and on the agent's network definitions or plain numbers.
func (d *draft) addPorts(app *value, bridge bool) {
	container := app.get("container")
	mappings := cmp.Or(container.get("portMappings"), container.get("docker").get("portMappings"))
	fixed := app.get("requirePorts").truth(false)
	switch definitions := cmp.Or(app.get("portDefinitions"), app.get("ports")); {
	case bridge || (!mappings.isEmpty() && definitions.isEmpty()):
		for _, m := range mappings.list() {
			d.addMapping(m, bridge)
		}
		d.leaveOut(app, "portDefinitions", "ports") // here they only repeat the service ports
	case definitions == nil:
		d.addPort(port{}, nil) // Marathon's default
	default:
		for _, definition := range definitions.list() {
			d.addDefinition(definition, fixed)
		}
		if app.has("portDefinitions") {
			d.leaveOut(app, "ports")
		}
		d.leaveOut(container, "portMappings")
		d.leaveOut(container.get("docker"), "portMappings")
	}
	for _, p := range d.ports {
		if p.host == 0 && p.container == 0 && p.protocol == "" {
			d.add("ports", text(p.name))
		} else {
			d.add("ports", mapping(entry{"name", text(p.name)}, entry{"host", numberIfAny(p.host)},
				entry{"container", numberIfAny(p.container)}, entry{"protocol", textIfAny(p.protocol)}))
		}
	}
}

func (d *draft) addMapping(m *value, bridge bool) {
	inside := m.get("containerPort").whole(0)
	p := port{host: m.get("hostPort").whole(0), declared: inside}
	if bridge {
		p.container = inside
	}
	d.noteServicePort(m.get("servicePort").whole(0))
	d.addPort(p, m)
}

func (d *draft) addDefinition(definition *value, fixed bool) {
	number := definition
	if definition.isObject() {
		number = definition.get("port")
	}
	p := port{declared: number.whole(0)}
	if fixed {
		p.host = p.declared
	} else {
		d.noteServicePort(p.declared)
	}
	d.addPort(p, definition)
}

func (d *draft) noteServicePort(number int) {
	if number != 0 {
		d.note("the service port %d is left out: a load balancer finds instances by discovery instead", number)
	}
}

func (d *draft) addPort(p port, given *value) {
	p.name = given.get("name").text()
	if p.name == "" || try(job.Spec{Ports: append(d.portNames(), p.name)}) != nil {
		p.name = "port" + strconv.Itoa(len(d.ports))
	}
	switch protocol := strings.ToLower(strings.Join(given.get("protocol").texts(), ",")); protocol {
	case "", "tcp":
	case "udp,tcp":
		p.protocol = string(job.ProtocolBoth)
	default:
		p.protocol = protocol
	}
	if given.get("labels").take() {
		d.differs("the labels of the port %s are left out, and with them any virtual address", p.name)
	}
	d.leaveOut(given, "networkNames")
	d.ports = append(d.ports, p)
}

// checkedPort names the port of a health check, or returns "".
func (d *draft) checkedPort(check *value) string {
	index := check.get("portIndex").whole(0)
	if number := check.get("port").whole(0); number != 0 {
		index = slices.IndexFunc(d.ports, func(p port) bool { return p.host == number || p.container == number })
	}
	if index < 0 || index >= len(d.ports) {
		return ""
	}
	return d.ports[index].name
}

// providePorts gives tasks their host ports under Marathon's names.
func (d *draft) providePorts() {
	for i, p := range d.ports {
		ours := job.PortVariable(p.name)
		d.provide(variable{name: "PORT" + strconv.Itoa(i), aliasOf: ours})
		if i == 0 {
			d.provide(variable{name: "PORT", aliasOf: ours})
		}
		// An image's own command cannot be searched for the name.
		if byNumber := (variable{name: "PORT_" + strconv.Itoa(p.declared), aliasOf: ours}); p.container != 0 {
			d.provide(byNumber)
		} else if p.declared != 0 {
			d.provideIfMentioned(byNumber)
		}
		if len(d.ports) == 1 {
			d.provideIfMentioned(variable{name: "PORTS", aliasOf: ours})
		}
	}
}
