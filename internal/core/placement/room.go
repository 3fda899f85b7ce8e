package placement

import "example.com/mesos-scheduler/offers"

// room is an amount of all that a task can take up on an agent.
type room struct {
	offers.Resources
	ports int
}

func (r room) plus(other room) room { return room{r.Plus(other.Resources), r.ports + other.ports} }
func (r room) max(other room) room  { return room{r.Max(other.Resources), max(r.ports, other.ports)} }

// minus stops at zero.
func (r room) minus(other room) room {
	return room{r.Minus(other.Resources), r.ports - other.ports}.max(room{})
}

func (r room) times(count int) room {
	n := offers.Amount(count)
	return room{offers.Resources{CPUs: r.CPUs * n, Mem: r.Mem * n, Disk: r.Disk * n, GPUs: r.GPUs * n}, r.ports * count}
}
