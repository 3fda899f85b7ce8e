package localcluster

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/localcluster/health"
	"example.com/mesos-scheduler/internal/localcluster/resource"
	"example.com/mesos-scheduler/internal/localcluster/wire"
)

// within says where an error, if there is one, was found.
func within(where string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", where, err)
}

func validateCall(call *scheduler.Call, principal string) error {
	present := true
	switch call.Type {
	case scheduler.Call_SUBSCRIBE:
		return validateSubscribe(call, principal)
	case scheduler.Call_TEARDOWN, scheduler.Call_REVIVE, scheduler.Call_SUPPRESS:
	case scheduler.Call_ACCEPT:
		present = call.Accept != nil
	case scheduler.Call_DECLINE:
		present = call.Decline != nil
	case scheduler.Call_ACCEPT_INVERSE_OFFERS:
		present = call.AcceptInverseOffers != nil
	case scheduler.Call_DECLINE_INVERSE_OFFERS:
		present = call.DeclineInverseOffers != nil
	case scheduler.Call_KILL:
		present = call.Kill != nil
	case scheduler.Call_SHUTDOWN:
		present = call.Shutdown != nil
	case scheduler.Call_ACKNOWLEDGE:
		present = call.Acknowledge != nil
	case scheduler.Call_ACKNOWLEDGE_OPERATION_STATUS:
		present = call.AcknowledgeOperationStatus != nil
	case scheduler.Call_RECONCILE:
		present = call.Reconcile != nil
	case scheduler.Call_RECONCILE_OPERATIONS:
		present = call.ReconcileOperations != nil
	case scheduler.Call_MESSAGE:
		present = call.Message != nil
	case scheduler.Call_REQUEST:
		present = call.Request != nil
	case scheduler.Call_UPDATE_FRAMEWORK:
		present = call.UpdateFramework != nil
	default:
		return wire.Refusef("Expecting 'type' to be present")
	}
	switch {
	case call.FrameworkID == nil:
		return wire.Refusef("Expecting 'framework_id' to be present")
	case !present:
		return wire.Refusef("Expecting '%s' to be present", strings.ToLower(call.Type.String()))
	case call.Type == scheduler.Call_ACKNOWLEDGE && len(call.Acknowledge.UUID) != 16:
		return wire.Refusef("Not a valid UUID")
	case call.Type == scheduler.Call_UPDATE_FRAMEWORK && !call.FrameworkID.Equal(call.UpdateFramework.FrameworkInfo.ID):
		return wire.Refusef("'framework_id' differs from 'update_framework.framework_info.id'")
	}
	return nil
}

func validateSubscribe(call *scheduler.Call, principal string) error {
	switch info := call.Subscribe.GetFrameworkInfo(); {
	case info == nil:
		return wire.Refusef("Expecting 'subscribe' to be present")
	case call.FrameworkID.GetValue() != info.ID.GetValue():
		return wire.Refusef("'framework_id' differs from 'subscribe.framework_info.id'")
	case principal != "" && info.Principal != nil && *info.Principal != principal:
		return wire.Refusef("Authenticated principal '%s' does not match principal '%s' set in `FrameworkInfo`", principal, *info.Principal)
	}
	return nil
}

func validateFramework(info *mesos.FrameworkInfo, suppressed []string) error {
	multiRole, roles := hasCapability(info, mesos.FrameworkInfo_Capability_MULTI_ROLE), rolesOf(info)
	switch {
	case multiRole && info.Role != nil:
		return wire.Refusef("'FrameworkInfo.role' must not be set when the framework is MULTI_ROLE capable")
	case !multiRole && len(info.Roles) > 0:
		return wire.Refusef("'FrameworkInfo.roles' must not be set when the framework is not MULTI_ROLE capable")
	case len(slices.Compact(slices.Sorted(slices.Values(roles)))) != len(roles):
		return wire.Refusef("'FrameworkInfo.roles' contains duplicate items: %v", roles)
	case !(math.Abs(info.GetFailoverTimeout()) < math.MaxInt64/1e9):
		return wire.Refusef("The framework failover_timeout (%v) is invalid", info.GetFailoverTimeout())
	}
	for _, role := range roles {
		if err := resource.ValidateRole(role); err != nil && multiRole {
			return within("'FrameworkInfo.roles' contains invalid role", err)
		} else if err != nil {
			return within("'FrameworkInfo.role' is not a valid role", err)
		}
	}
	for _, role := range suppressed {
		if !slices.Contains(roles, role) {
			return wire.Refusef("Suppressed roles { %s } are not contained in the set of roles", role)
		}
	}
	if id := info.ID.GetValue(); id != "" {
		return validateID(id)
	}
	return nil
}

// validateID keeps an id fit to be the name of a folder.
func validateID(id string) error {
	switch {
	case id == "":
		return wire.Refusef("ID must not be empty")
	case len(id) > 255:
		return wire.Refusef("ID must not be greater than 255 characters")
	case id == "." || id == "..":
		return wire.Refusef("'%s' is disallowed", id)
	case strings.ContainsFunc(id, func(r rune) bool { return r < ' ' || r == 0x7f || r == '/' || r == '\\' }):
		return wire.Refusef("'%s' contains invalid characters", id)
	}
	return nil
}

// validateTask returns what a valid task takes from the offer.
func (c *Cluster) validateTask(o *offer, r request) (resource.Bag, error) {
	f, info := o.client.framework, r.info
	if err := cmp.Or(validateID(info.TaskID.Value), validatePlace(o, info), validateTaskInfo(r), c.validateContainer(info.Container)); err != nil {
		return nil, err
	}
	needed := r.own
	if info.Executor != nil {
		known := f.executors[executorKey{o.agent, info.Executor.ExecutorID.Value}]
		if err := cmp.Or(validateExecutor(f, known, r), c.validateContainer(info.Executor.Container)); err != nil {
			return nil, err
		}
		if known == nil {
			needed = needed.Plus(r.forExecutor...)
		}
	}
	if !o.resources.Contains(needed) {
		return nil, wire.Refusef("Total resources %s required by task and its executor is more than available %s",
			needed.Describe(o.client.role), o.resources.Describe(o.client.role))
	}
	return needed, nil
}

func validatePlace(o *offer, info *mesos.TaskInfo) error {
	switch twin := o.client.framework.tasks[info.TaskID.Value]; {
	case twin != nil && twin.agent.link == unreachable:
		return wire.Refusef("Task reuses the ID of an unreachable task: %s", twin.id)
	case twin != nil:
		return wire.Refusef("Task has duplicate ID: %s", twin.id)
	case info.AgentID != o.agent.id:
		return wire.Refusef("Task uses invalid agent %s while agent %s is expected", info.AgentID.Value, o.agent.id.Value)
	}
	return nil
}

func validateTaskInfo(r request) error {
	info := r.info
	switch {
	case info.KillPolicy.GetGracePeriod().GetNanoseconds() < 0:
		return wire.Refusef("Task's 'kill_policy.grace_period' must be non-negative")
	case info.MaxCompletionTime.GetNanoseconds() < 0:
		return wire.Refusef("Task's `max_completion_time` must be non-negative")
	case len(info.Resources) == 0:
		return wire.Refusef("Task uses no resources")
	case r.own.Milli("gpus")%1000 != 0:
		return wire.Refusef("Task uses invalid resources: Invalid 'gpus' resource: The 'gpus' resource must be an unsigned integer")
	case (info.Command == nil) == (info.Executor == nil):
		return wire.Refusef("Task should have at least one (but not both) of CommandInfo or ExecutorInfo present")
	}
	for name, limit := range info.Limits {
		if name != "cpus" && name != "mem" {
			return wire.Refusef("Only cpus and mem may be included in a task's resource limits")
		}
		if !r.own.Has(name) || limit.Value < float64(r.own.Milli(name))/1000 {
			return wire.Refusef("The %s limit must be greater than or equal to the %[1]s request", name)
		}
	}
	if check := info.HealthCheck; check != nil {
		if err := cmp.Or(health.Validate(check), validateCommand(check.Command)); err != nil {
			return within("Task uses invalid health check", err)
		}
	}
	return within("Task's `CommandInfo` is invalid", validateCommand(info.Command))
}

func validateCommand(command *mesos.CommandInfo) error {
	for _, v := range command.GetEnvironment().GetVariables() {
		switch kind := v.GetType(); {
		case kind == mesos.Environment_Variable_SECRET && (v.Secret.GetValue() == nil || v.Value != nil):
			return wire.Refusef("Environment variable '%s' of type 'SECRET' must have a secret of type VALUE set, and no value", v.Name)
		case kind == mesos.Environment_Variable_VALUE && v.Value == nil:
			return wire.Refusef("Environment variable '%s' of type 'VALUE' must have a value set", v.Name)
		case kind == mesos.Environment_Variable_VALUE && v.Secret != nil:
			return wire.Refusef("Environment variable '%s' of type 'VALUE' must not have a secret set", v.Name)
		case kind == mesos.Environment_Variable_UNKNOWN:
			return wire.Refusef("Environment variable of type 'UNKNOWN' is not allowed")
		}
	}
	return nil
}

func (c *Cluster) validateContainer(info *mesos.ContainerInfo) error {
	switch {
	case info == nil:
	case info.GetType() == mesos.ContainerInfo_DOCKER && info.Docker == nil:
		return wire.Refusef("Task's `ContainerInfo` is invalid: DockerInfo 'docker' is not set for DOCKER typed ContainerInfo")
	case !c.cfg.Simulate && c.cfg.Images == nil && (info.Docker != nil || info.Mesos.GetImage() != nil || len(info.Volumes) > 0):
		return wire.Refusef("The local cluster cannot run images or mount volumes: run this task on Apache Mesos, or without its image")
	}
	return nil
}

// validateExecutor also fills in the framework's id, as the master does.
func validateExecutor(f *framework, known *executor, r request) error {
	info := r.info.Executor
	if info.FrameworkID == nil {
		info.FrameworkID = f.info.ID
	}
	switch {
	case info.FrameworkID.Value != f.id:
		return wire.Refusef("ExecutorInfo has an invalid FrameworkID (Actual: %s vs Expected: %s)", info.FrameworkID.Value, f.id)
	case info.Type == mesos.ExecutorInfo_DEFAULT:
		return wire.Refusef("'ExecutorInfo.type' must be 'CUSTOM'")
	case info.Command == nil:
		return wire.Refusef("'ExecutorInfo.command' must be set")
	case info.ShutdownGracePeriod.GetNanoseconds() < 0:
		return wire.Refusef("ExecutorInfo's 'shutdown_grace_period' must be non-negative")
	case known != nil && !known.is(r):
		return wire.Refusef("ExecutorInfo is not compatible with existing ExecutorInfo with same ExecutorID.")
	case r.own.Overlaps(r.forExecutor):
		return wire.Refusef("There are overlapping resources in the task resources and executor resources")
	}
	return cmp.Or(validateID(info.ExecutorID.Value), within("Executor's `CommandInfo` is invalid", validateCommand(info.Command)))
}
