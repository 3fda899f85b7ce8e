package resource

import (
	"math"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/internal/localcluster/wire"
)

// MaxScalar keeps sums of thousandths far from overflowing.
const MaxScalar = 1e12

// Proto returns the bag as a framework sees it. Allocation is nil for one that
// lacks MULTI_ROLE, and refined tells whether it has RESERVATION_REFINEMENT.
func (b Bag) Proto(allocation *mesos.Resource_AllocationInfo, refined bool) []mesos.Resource {
	out := make([]mesos.Resource, len(b))
	for i := range b {
		it, r := &b[i], &out[i]
		r.Name, r.Type, r.AllocationInfo = it.Name, &it.Type, allocation
		switch it.Type {
		case mesos.RANGES:
			r.Ranges = &mesos.Value_Ranges{Range: it.Ranges}
		case mesos.SET:
			r.Set = &mesos.Value_Set{Item: it.Set}
		default:
			r.Scalar = &mesos.Value_Scalar{Value: float64(it.Milli) / 1000}
		}
		switch {
		case refined && it.Role != "":
			r.Reservations = []mesos.Resource_ReservationInfo{{Type: mesos.Resource_ReservationInfo_STATIC.Enum(), Role: &it.Role}}
		case it.Role != "":
			r.Role = &it.Role
		case !refined:
			r.Role = new("*")
		}
	}
	return out
}

// FromProto reads the resources of a task or executor that is launched on an
// offer to role. Its errors have Mesos's words.
func FromProto(resources []mesos.Resource, role string) (Bag, error) {
	items := make([]Item, len(resources))
	for i := range resources {
		r := &resources[i]
		it, err := itemOf(r)
		if err != nil {
			return nil, wire.Refusef("Resource '%s:%s' is invalid: %v", r.Name, it.amount(), err)
		}
		it.Name += oddities(r, role)
		items[i] = it
	}
	return Bag(nil).Plus(items...), nil
}

// oddities marks what no local agent offers, so that such an item matches nothing.
func oddities(r *mesos.Resource, role string) (marks string) {
	if r.AllocationInfo != nil && r.AllocationInfo.GetRole() != role {
		marks += "(asked for as: " + r.AllocationInfo.GetRole() + ")"
	}
	if r.Reservation != nil || slices.ContainsFunc(r.Reservations, func(info mesos.Resource_ReservationInfo) bool {
		return info.GetType() != mesos.Resource_ReservationInfo_STATIC || info.Principal != nil || info.Labels != nil
	}) {
		marks += "(dynamically reserved)"
	}
	if r.Disk != nil || r.ProviderID != nil {
		marks += "[volume]"
	}
	if r.Revocable != nil {
		marks += "{REV}"
	}
	if r.Shared != nil {
		marks += "<SHARED>"
	}
	return marks
}

func itemOf(r *mesos.Resource) (Item, error) {
	it := Item{Name: r.Name, Type: r.GetType()}
	if n := len(r.Reservations); n > 0 {
		it.Role = r.Reservations[n-1].GetRole()
		if it.Role == "*" {
			return it, wire.Refusef(`Invalid reservation: role "*" cannot be reserved`)
		}
		if r.Role != nil && *r.Role != it.Role {
			return it, wire.Refusef("Invalid resource format: 'Resource.role' field does not match the role in 'Resource.reservations'")
		}
	} else if r.GetRole() != "*" {
		it.Role = r.GetRole()
	}
	if r.Name == "" {
		return it, wire.Refusef("Empty resource name")
	}
	switch {
	case it.Type == mesos.SCALAR && r.Scalar != nil && r.Ranges == nil && r.Set == nil:
		value := r.Scalar.Value
		if math.IsNaN(value) || math.Abs(value) > MaxScalar {
			return it, wire.Refusef("Invalid scalar resource: infinite, NaN or too large")
		}
		if it.Milli = Scalar("", value).Milli; value != 0 && it.Milli <= 0 {
			return it, wire.Refusef("Invalid scalar resource: value <= 0")
		}
	case it.Type == mesos.RANGES && r.Ranges != nil && r.Scalar == nil && r.Set == nil:
		it.Ranges = sorted(r.Ranges.Range)
		for i, span := range it.Ranges {
			if span.Begin > span.End {
				return it, wire.Refusef("Invalid ranges resource: begin > end")
			}
			if i > 0 && span.Begin <= it.Ranges[i-1].End {
				return it, wire.Refusef("Invalid ranges resource: overlapping ranges")
			}
		}
		it.Ranges = merged(it.Ranges)
	case it.Type == mesos.SET && r.Set != nil && r.Scalar == nil && r.Ranges == nil:
		if it.Set = slices.Compact(slices.Sorted(slices.Values(r.Set.Item))); len(it.Set) != len(r.Set.Item) {
			return it, wire.Refusef("Invalid set resource: duplicated elements")
		}
	default:
		return it, wire.Refusef("Invalid %s resource", strings.ToLower(it.Type.String()))
	}
	return it, nil
}
