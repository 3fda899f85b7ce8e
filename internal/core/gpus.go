package core

import "example.com/mesos-scheduler/offers"

// strandsGPUs reports whether a task without GPUs would take the CPUs or memory
// that waiting tasks need in order to use the agent's free GPUs. Other tasks can
// run elsewhere, but the time of an idle GPU is lost.
func (c *Core) strandsGPUs(q *queue, a *agent) bool {
	free := a.left
	if a.bid != nil {
		free = a.bid.pool.Free()
	}
	if free.GPUs == 0 || q.need.Resources.GPUs > 0 || !free.Covers(q.need.Resources) {
		return false
	}
	left := free.Minus(q.need.Resources)
	for _, k := range c.gpuClasses {
		first := k.queues[0]
		need := first.need.Resources
		forFreeGPUs := offers.Resources{CPUs: need.CPUs * free.GPUs / need.GPUs, Mem: need.Mem * free.GPUs / need.GPUs}
		if first.Spec.Priority >= q.Spec.Priority && !left.Covers(forFreeGPUs) && c.fitsOnceBatchEnds(first, a, free) {
			return true
		}
	}
	return false
}

// fitsOnceBatchEnds keeps room from being saved for a task that services would keep out for ever.
func (c *Core) fitsOnceBatchEnds(q *queue, a *agent, free offers.Resources) bool {
	for _, t := range a.tasks {
		if !t.job.isService() {
			free = free.Plus(t.queue.need.Resources)
		}
	}
	return free.Covers(q.need.Resources) && q.need.Allows(&a.host, c.now) && c.barrier(q, a) == ""
}
