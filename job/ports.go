package job

import "cmp"

// Port holds what a job says of one of its ports besides the name.
type Port struct {
	// Host is the port on the agent. Zero is any that is free.
	Host int `json:"host,omitempty"`
	// Container is the port that Host is forwarded to on a bridge. Zero is the same number.
	Container int      `json:"container,omitempty"`
	Protocol  Protocol `json:"protocol,omitempty"`
}

// Protocol is what a port speaks.
type Protocol string

// The choices for Protocol. The empty string means ProtocolTCP.
const (
	ProtocolTCP  Protocol = "tcp"
	ProtocolUDP  Protocol = "udp"
	ProtocolBoth Protocol = "tcp,udp"
)

const maxPortNumber = 65535

// applyPortDefaults makes a new map, so cloneForDefaults need not copy it.
func (s *Spec) applyPortDefaults() {
	given := s.PortSettings
	s.Ports, s.PortSettings = nilIfEmpty(s.Ports), nil
	for name, port := range given {
		switch port.Protocol {
		case ProtocolTCP:
			port.Protocol = ""
		case "udp,tcp":
			port.Protocol = ProtocolBoth
		}
		if port == (Port{}) {
			continue
		}
		if s.PortSettings == nil {
			s.PortSettings = map[string]Port{}
		}
		s.PortSettings[name] = port
	}
}

func (s *Spec) validatePorts() *fault {
	if f := atMost("ports", len(s.Ports), maxPorts); f != nil {
		return f
	}
	owners, settings := map[string]string{}, 0
	for i, name := range s.Ports {
		key, variable := entryKey("ports", i), PortVariable(name)
		if name != "" && onlyDigits(name) {
			return faultf(key, "ports takes names, such as http, not the number %s: the task finds the number that it was given in PORT_HTTP. For a fixed one, write {name: http, host: NUMBER}", quote(name))
		}
		if err := checkName(name); err != nil {
			return faultf(key, "port %w", err)
		}
		if other, taken := owners[variable]; taken {
			return faultf(key, "ports %q and %q would both set %s; rename one", other, name, variable)
		}
		owners[variable] = name
		if _, has := s.PortSettings[name]; has {
			settings++
			if f := s.validatePort(i); f != nil {
				return f
			}
		}
	}
	if settings < len(s.PortSettings) {
		return faultf("ports", "port_settings names a port that is not in ports")
	}
	return s.validateTCPPorts()
}

func (s *Spec) validatePort(index int) *fault {
	key, name := entryKey("ports", index), s.Ports[index]
	port := s.PortSettings[name]
	switch {
	case min(port.Host, port.Container) < 0 || max(port.Host, port.Container) > maxPortNumber:
		return faultf(key, "the numbers of port %s must be from 1 to %d", name, maxPortNumber)
	case port.Protocol != "" && port.Protocol != ProtocolUDP && port.Protocol != ProtocolBoth:
		return faultf(key, `the protocol of port %s must be tcp, udp or "tcp,udp", not %s`, name, quote(string(port.Protocol)))
	case port.Container != 0 && s.Network != NetworkBridge:
		return faultf(key, "port %s has a container port, which needs an image and network: bridge", name)
	case port.Host != 0 && s.Executor != nil:
		return faultf(key, "a fixed host port cannot go with executor")
	}
	for _, other := range s.Ports[:index] {
		if port.Host != 0 && s.PortSettings[other].Host == port.Host {
			return faultf(key, `ports %s and %s both have host port %d; for two protocols, write one port with protocol: "tcp,udp"`, other, name, port.Host)
		}
	}
	return nil
}

// validateTCPPorts checks the ports that are connected to.
func (s *Spec) validateTCPPorts() (f *fault) {
	check := func(key, name string) {
		if s.PortSettings[name].Protocol == ProtocolUDP {
			f = cmp.Or(f, faultf(key, "%s is %s, which has protocol udp; it needs tcp", key, name))
		}
	}
	service := cmp.Or(s.Service, &Service{})
	if service.Health != nil {
		check("service.health.port", service.Health.Port)
	}
	if service.Metrics != nil {
		check("service.metrics.port", service.Metrics.Port)
	}
	if service.Models != nil {
		check("service.models.port", service.Models.Port)
	}
	return f
}
