package localcluster

import (
	"errors"
	"fmt"
	"slices"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/internal/localcluster/process"
	"example.com/mesos-scheduler/internal/localcluster/resource"
)

const (
	// enforceMemoryLabel asks for one task what Config.EnforceMemory does for all.
	enforceMemoryLabel = "mesos-scheduler/enforce-memory"
	memoryInterval     = 100 * time.Millisecond
	mebibyte           = 1 << 20
)

func (t *task) memory() int64 { return int64(float64(t.resources.Milli("mem")) / 1000 * mebibyte) }

// limitMemory starts to watch a running command's memory, if that is asked for.
func (c *Cluster) limitMemory(t *task, info *mesos.TaskInfo) {
	labelled := slices.ContainsFunc(info.Labels.GetLabels(), func(l mesos.Label) bool { return l.Key == enforceMemoryLabel })
	if (!c.cfg.EnforceMemory && !labelled) || t.command.group == nil || t.memory() == 0 {
		return
	}
	c.memoryLimited[t] = t.memory()
	if !c.sampling {
		c.sampling = true
		c.goroutines.Go(c.runMemorySampler)
	}
}

// runMemorySampler lasts while there are tasks to watch.
func (c *Cluster) runMemorySampler() {
	for sleep(c.ctx, memoryInterval) {
		limits := map[*process.Group]int64{}
		c.locked(func() {
			for t, limit := range c.memoryLimited {
				limits[t.command.group] = limit
			}
			c.sampling = len(limits) > 0
		})
		if len(limits) == 0 {
			return
		}
		over, err := process.OverMemory(limits)
		if err != nil {
			c.log.Warn("cannot measure the memory of tasks", "error", err)
		}
		c.locked(func() {
			for t := range c.memoryLimited {
				if used, ok := over[t.command.group]; ok {
					c.endForMemory(t, used)
				}
			}
		})
	}
}

// endForMemory does what Mesos's cgroups isolator does: no grace, and an update from the agent.
func (c *Cluster) endForMemory(t *task, used int64) {
	u := update{
		state: mesos.TASK_FAILED, fromAgent: true, reason: mesos.REASON_CONTAINER_LIMITATION_MEMORY.Enum(),
		message:    fmt.Sprintf("Memory limit exceeded: Requested: %s Maximum Used: %s\n", mesosBytes(t.memory()), mesosBytes(used)),
		limitation: &mesos.TaskResourceLimitation{Resources: resource.Bag{resource.Scalar("mem", float64(used)/mebibyte)}.Proto(nil, true)},
	}
	if t.command == nil {
		c.report(t, u)
		return
	}
	delete(c.memoryLimited, t)
	t.command.limitation = &u
	t.command.destroy()
}

// mesosBytes uses the largest unit that loses nothing, as Mesos does.
func mesosBytes(n int64) string {
	units := []string{"B", "KB", "MB", "GB", "TB"}
	for n > 0 && n%1024 == 0 && len(units) > 1 {
		n, units = n/1024, units[1:]
	}
	return fmt.Sprint(n, units[0])
}

func (c *Cluster) injectExceededMemory(fault Fault) error {
	err := errors.New("no such command task is running")
	for _, f := range c.frameworks {
		if fault.Framework != "" && fault.Framework != f.id && fault.Framework != f.info.Name {
			continue
		}
		for id, t := range f.tasks {
			if (fault.Task == "" || fault.Task == id) && t.state == mesos.TASK_RUNNING && t.executor == nil {
				c.endForMemory(t, t.memory())
				err = nil
			}
		}
	}
	return err
}
