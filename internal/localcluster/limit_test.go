package localcluster_test

import (
	"testing"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/internal/calls"
	"example.com/mesos-scheduler/internal/localcluster"
)

// hog has a child that holds 30 MB until the line `then` ends.
func hog(limitMiB float64, then string) mesos.TaskInfo {
	task := shellTask("t", "dd if=/dev/zero bs=30000k count=1 | { head -c 1 >/dev/null; "+then+"; }")
	memory := cpuResource(limitMiB)
	memory.Name = "mem"
	task.Resources = append(task.Resources, memory)
	return task
}

func TestMemoryIsEnforcedByOptionOrLabel(t *testing.T) {
	for name, everywhere := range map[string]bool{"option": true, "label": false} {
		t.Run(name, func(t *testing.T) {
			_, f, offer := begin(t, localcluster.Config{EnforceMemory: everywhere})
			task := hog(16, "sleep 600")
			if !everywhere {
				task.Labels = &mesos.Labels{Labels: []mesos.Label{{Key: calls.EnforceMemoryLabel}}}
			}
			f.launch(offer, task)
			end := f.expect(mesos.TASK_STARTING, mesos.TASK_RUNNING, mesos.TASK_FAILED)
			equal(t, "reason", *end.Reason, mesos.REASON_CONTAINER_LIMITATION_MEMORY)
			equal(t, "source", *end.Source, mesos.SOURCE_AGENT)
			contains(t, *end.Message, "Memory limit exceeded: Requested: 16MB Maximum Used: ")
			if used := end.Limitation.Resources[0]; used.Name != "mem" || used.Scalar.Value < 16 || used.Scalar.Value > 64 {
				t.Errorf("the limitation is %v", &used)
			}
		})
	}
}

func TestMemoryThatIsAllowed(t *testing.T) {
	for name, limit := range map[string]float64{"within the limit": 128, "not enforced": 16} {
		t.Run(name, func(t *testing.T) {
			_, f, offer := begin(t, localcluster.Config{EnforceMemory: limit == 128})
			f.launch(offer, hog(limit, "sleep 0.4"))
			f.expect(mesos.TASK_STARTING, mesos.TASK_RUNNING, mesos.TASK_FINISHED)
		})
	}
}

func TestMemoryIsExceededOnRequest(t *testing.T) {
	for name, cfg := range map[string]localcluster.Config{"real": {}, "simulated": {Simulate: true, TaskTime: 1 << 50}} {
		t.Run(name, func(t *testing.T) {
			cluster, f, offer := begin(t, cfg)
			f.launch(offer, hog(128, "sleep 600"))
			f.expect(mesos.TASK_STARTING, mesos.TASK_RUNNING)
			if cluster.Inject(localcluster.Fault{Type: localcluster.ExceedMemory, Task: "other"}) == nil {
				t.Error("a task that does not exist was accepted")
			}
			inject(t, cluster, localcluster.Fault{Type: localcluster.ExceedMemory, Task: "t"})
			equal(t, "reason", *f.expect(mesos.TASK_FAILED).Reason, mesos.REASON_CONTAINER_LIMITATION_MEMORY)
		})
	}
}
