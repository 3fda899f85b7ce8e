package job

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// protocol takes "UDP, TCP" too.
func protocol(v value) (Protocol, error) {
	names, err := choice[Protocol](v)
	return Protocol(strings.ReplaceAll(string(names), " ", "")), err
}

func ports(spec *Spec) setter {
	return eachEntry(func(v value) (err error) {
		var name string
		var port Port
		if v.node.Kind == yaml.MappingNode {
			err = v.decode(fields{
				"name":      into(&name, text),
				"host":      into(&port.Host, parsed(parseInteger)),
				"container": into(&port.Container, parsed(parseInteger)),
				"protocol":  into(&port.Protocol, protocol),
			})
			if err == nil && name == "" {
				err = v.errorf("a port needs a name, as in {name: http, container: 80}")
			}
		} else {
			name, err = text(v)
		}
		if spec.Ports = append(spec.Ports, name); port != (Port{}) {
			if spec.PortSettings == nil {
				spec.PortSettings = map[string]Port{}
			}
			spec.PortSettings[name] = port
		}
		return err
	})
}

func docker(v value) (*Docker, error) {
	d := &Docker{}
	return d, v.decode(fields{
		"parameters": into(&d.Parameters, listOf(text)),
		"privileged": into(&d.Privileged, parsed(parseBool)),
	})
}

func parseVolume(s string) (Volume, error) {
	parts := strings.Split(s, ":")
	mode := "rw"
	if len(parts) == 3 {
		parts, mode = parts[:2], strings.ToLower(parts[2])
	}
	if len(parts) != 2 || mode != "ro" && mode != "rw" {
		return Volume{}, fmt.Errorf("%s is not of the form /on/agent:/in/image, with :ro or :rw after it if you like", quote(s))
	}
	return Volume{Host: parts[0], Container: parts[1], ReadOnly: mode == "ro"}, nil
}
