package importer

import (
	"path"
	"strings"
)

// sandboxInImage is where both containerizers put the sandbox.
const sandboxInImage = "/mnt/mesos/sandbox"

// setImage takes the image and the options that stand beside it.
func (d *draft) setImage(image, containerizer string, options *value) {
	if image == "" {
		return
	}
	d.keys["image"], d.keys["containerizer"] = text(image), text(containerizer)
	if options.get("forcePullImage").truth(false) || options.get("forcePull").truth(false) {
		d.keys["pull"] = text("always")
	}
	if login, secret := options.get("credential").take(), options.get("pullConfig").take(); login || secret {
		d.differs("the credentials for the registry are left out; give the job a login as the input .docker/config.json")
	}
	var parameters []string
	for _, parameter := range options.get("parameters").list() {
		key, value := parameter.get("key").text(), parameter.get("value").text()
		if key == "name" {
			d.differs("the Docker parameter name=%s is left out: Mesos names its containers itself", value)
		} else {
			parameters = append(parameters, key+"="+value)
		}
	}
	privileged := options.get("privileged").truth(false)
	switch {
	case len(parameters) == 0 && !privileged:
	case containerizer != "docker":
		d.differs("privileged and Docker's parameters are left out: only the Docker containerizer has them")
	default:
		d.keys["docker"] = mapping(entry{"parameters", textList(parameters)}, entry{"privileged", trueIf(privileged)})
		d.note("a server takes what is under docker only if its operator allows that")
	}
}

// setNetwork takes a mode in any of the three systems' spellings, and reports whether it is Docker's bridge.
func (d *draft) setNetwork(mode string) (bridge bool) {
	switch mode {
	case "", "HOST":
	case "BRIDGE", "CONTAINER/BRIDGE":
		if d.keys["image"] != nil {
			d.keys["network"] = text("bridge")
			return true
		}
		d.differs("bridge networking is left out: it needs an image")
	default:
		d.differs("the virtual network (%s) is left out: tasks use the agent's network, and get no address of their own", strings.ToLower(mode))
	}
	return false
}

// networkMode reads the newer spelling, a list of networks. The default there is a virtual one.
func networkMode(networks *value) (mode string) {
	for _, network := range networks.list() {
		if mode = network.get("mode").word(); mode == "" {
			mode = "CONTAINER"
		}
		if mode == "CONTAINER" {
			network.take()
		}
	}
	return mode
}

func (d *draft) addVolumes(volumes *value) {
	for _, volume := range volumes.list() {
		inside, outside, mode := volume.get("containerPath").text(), volume.get("hostPath").text(), volume.get("mode").word()
		switch {
		case volume.get("persistent").take():
			d.differs("the persistent volume at %s is left out: what a task writes there does not outlive it", inside)
		case volume.get("external").take():
			d.differs("the external volume at %s is left out: mount it on the agents, and list it under volumes", inside)
		case volume.get("secret").take():
			d.differs("the secret at %s is left out", inside)
		case d.keys["image"] != nil && outside != "" && !path.IsAbs(outside):
			d.differs("the volume at %s is left out: it comes from the sandbox, so the task finds it at %s", inside, path.Join(sandboxInImage, outside))
		case d.keys["image"] == nil || !path.IsAbs(outside):
			d.differs("the volume at %s is left out: a volume needs an image, and an absolute path on the agent", inside)
		default:
			if !path.IsAbs(inside) {
				inside = path.Join(sandboxInImage, inside)
			}
			if mode == "RO" {
				inside += ":ro"
			}
			d.add("volumes", text(outside+":"+inside))
		}
	}
}
