// Package resource is the local cluster's resource arithmetic. It shares no
// code with the scheduler's, so that each can catch the other's mistakes.
package resource

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
)

// Item is an amount of one resource. Its slices are never changed in place, so
// copies of an item may share them.
type Item struct {
	Name   string
	Role   string // the role that it is reserved for, if any
	Type   mesos.Value_Type
	Milli  int64               // a scalar, in thousandths
	Ranges []mesos.Value_Range // sorted, and neither touching nor overlapping
	Set    []string            // sorted
}

// Bag holds at most one item of each name, role and type, and no empty one.
// Its methods leave it as it is.
type Bag []Item

// Scalar returns an unreserved scalar, rounded as Mesos rounds it.
func Scalar(name string, value float64) Item {
	return Item{Name: name, Type: mesos.SCALAR, Milli: int64(math.Round(value * 1000))}
}

// Ports returns unreserved ports.
func Ports(ranges ...mesos.Value_Range) Item {
	return Item{Name: "ports", Type: mesos.RANGES, Ranges: merged(ranges)}
}

func (it *Item) empty() bool { return it.Milli <= 0 && len(it.Ranges) == 0 && len(it.Set) == 0 }

func (it *Item) add(other *Item) {
	it.Milli += other.Milli
	if len(other.Ranges) > 0 {
		it.Ranges = merged(slices.Concat(it.Ranges, other.Ranges))
	}
	if len(other.Set) > 0 {
		it.Set = slices.Compact(slices.Sorted(slices.Values(slices.Concat(it.Set, other.Set))))
	}
}

func (it *Item) remove(other *Item) {
	it.Milli -= other.Milli
	for _, cut := range other.Ranges {
		it.Ranges = without(it.Ranges, cut)
	}
	if len(other.Set) > 0 {
		it.Set = slices.DeleteFunc(slices.Clone(it.Set), func(s string) bool { return slices.Contains(other.Set, s) })
	}
}

func (b Bag) index(like *Item) int {
	for i := range b {
		if b[i].Name == like.Name && b[i].Role == like.Role && b[i].Type == like.Type {
			return i
		}
	}
	return -1
}

// Plus returns the sum of the bag and the items.
func (b Bag) Plus(items ...Item) Bag {
	sum := append(make(Bag, 0, max(len(b), len(items))), b...)
	for i := range items {
		if at := sum.index(&items[i]); at >= 0 {
			sum[at].add(&items[i])
		} else if !items[i].empty() {
			sum = append(sum, items[i])
		}
	}
	return sum
}

// Minus returns what is left when other is taken away.
func (b Bag) Minus(other Bag) Bag {
	var rest Bag
	for _, it := range b {
		if at := other.index(&it); at >= 0 {
			it.remove(&other[at])
		}
		if !it.empty() {
			rest = append(slices.Grow(rest, len(b)-len(rest)), it)
		}
	}
	return rest
}

// Contains reports whether all of other is in the bag.
func (b Bag) Contains(other Bag) bool {
	for _, it := range other {
		if at := b.index(&it); at >= 0 {
			it.remove(&b[at])
		}
		if !it.empty() {
			return false
		}
	}
	return true
}

// Overlaps reports whether a port, or another member of a range or set, is in both bags.
func (b Bag) Overlaps(other Bag) bool {
	members := slices.DeleteFunc(slices.Clone(b), func(it Item) bool { return it.Type == mesos.SCALAR })
	return !members.Minus(other).Contains(members)
}

// Milli returns the thousandths of a scalar, reserved or not.
func (b Bag) Milli(name string) (total int64) {
	for i := range b {
		if b[i].Name == name {
			total += b[i].Milli
		}
	}
	return total
}

// Has reports whether any item has the name.
func (b Bag) Has(name string) bool {
	return slices.ContainsFunc(b, func(it Item) bool { return it.Name == name })
}

// UsableBy returns what is unreserved, or reserved for the role or an ancestor of it.
func (b Bag) UsableBy(role string) Bag {
	foreign := func(it Item) bool {
		return it.Role != "" && it.Role != role && !strings.HasPrefix(role, it.Role+"/")
	}
	if !slices.ContainsFunc(b, foreign) {
		return b
	}
	return slices.DeleteFunc(slices.Clone(b), foreign)
}

// Describe writes the bag as Mesos does in its messages.
func (b Bag) Describe(allocatedTo string) string {
	if len(b) == 0 {
		return "{}"
	}
	parts := make([]string, len(b))
	for i, it := range b {
		parts[i] = it.Name + "(allocated: " + allocatedTo + ")"
		if it.Role != "" {
			parts[i] += "(reservations: [(STATIC," + it.Role + ")])"
		}
		parts[i] += ":" + it.amount()
	}
	return strings.Join(parts, "; ")
}

func (it *Item) amount() string {
	switch it.Type {
	case mesos.RANGES:
		spans := make([]string, len(it.Ranges))
		for i, r := range it.Ranges {
			spans[i] = fmt.Sprintf("%d-%d", r.Begin, r.End)
		}
		return "[" + strings.Join(spans, ", ") + "]"
	case mesos.SET:
		return "{" + strings.Join(it.Set, ", ") + "}"
	default:
		return strconv.FormatFloat(float64(it.Milli)/1000, 'f', -1, 64)
	}
}

func sorted(ranges []mesos.Value_Range) []mesos.Value_Range {
	return slices.SortedFunc(slices.Values(ranges), func(a, b mesos.Value_Range) int { return cmp.Compare(a.Begin, b.Begin) })
}

func merged(ranges []mesos.Value_Range) (out []mesos.Value_Range) {
	for _, r := range sorted(ranges) {
		if last := len(out) - 1; last >= 0 && (r.Begin <= out[last].End || r.Begin-1 == out[last].End) {
			out[last].End = max(out[last].End, r.End)
		} else {
			out = append(out, r)
		}
	}
	return out
}

func without(ranges []mesos.Value_Range, cut mesos.Value_Range) (out []mesos.Value_Range) {
	for _, r := range ranges {
		if r.Begin < cut.Begin {
			out = append(out, mesos.Value_Range{Begin: r.Begin, End: min(r.End, cut.Begin-1)})
		}
		if r.End > cut.End {
			out = append(out, mesos.Value_Range{Begin: max(r.Begin, cut.End+1), End: r.End})
		}
	}
	return out
}
