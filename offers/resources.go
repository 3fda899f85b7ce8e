// Package offers does the arithmetic of what a Mesos cluster offers: which
// resources a task may use, whether it fits, and if not, why.
//
// Merge the offers of one agent into a [Pool], ask a [Need] whether it fits,
// and [Pool.Take] the resources to put in the task.
package offers

import (
	"math"
	"strconv"

	"example.com/mesos-scheduler/job"
)

// Amount is a scalar in thousandths. Mesos computes in the same fixed point,
// so ten tasks of 0.1 CPUs fill one CPU exactly, here and there.
type Amount int64

const unit Amount = 1000

// AmountOf rounds a scalar as Mesos does.
func AmountOf(value float64) Amount { return Amount(math.Round(value * float64(unit))) }

// Float returns the amount in whole units.
func (a Amount) Float() float64 { return float64(a) / float64(unit) }

// String prints the amount with no trailing zeros.
func (a Amount) String() string { return strconv.FormatFloat(a.Float(), 'f', -1, 64) }

// Resources are the scalars that tasks use. Mem and Disk are in MiB.
type Resources struct {
	CPUs, Mem, Disk, GPUs Amount
}

// ResourcesOf converts what a job asks for.
func ResourcesOf(r job.Resources) Resources {
	return Resources{AmountOf(r.CPUs), AmountOf(r.MemMiB), AmountOf(r.DiskMiB), Amount(r.GPUs) * unit}
}

// Plus returns the sum of r and other.
func (r Resources) Plus(other Resources) Resources {
	return Resources{r.CPUs + other.CPUs, r.Mem + other.Mem, r.Disk + other.Disk, r.GPUs + other.GPUs}
}

// Minus returns r less other.
func (r Resources) Minus(other Resources) Resources {
	return Resources{r.CPUs - other.CPUs, r.Mem - other.Mem, r.Disk - other.Disk, r.GPUs - other.GPUs}
}

// Max returns the larger of each scalar.
func (r Resources) Max(other Resources) Resources {
	return Resources{max(r.CPUs, other.CPUs), max(r.Mem, other.Mem), max(r.Disk, other.Disk), max(r.GPUs, other.GPUs)}
}

// Covers reports whether r has at least as much of each scalar as other.
func (r Resources) Covers(other Resources) bool {
	return r.CPUs >= other.CPUs && r.Mem >= other.Mem && r.Disk >= other.Disk && r.GPUs >= other.GPUs
}

// DominantShare returns the largest fraction that r takes of any scalar in total.
func (r Resources) DominantShare(total Resources) float64 {
	share := func(part, whole Amount) float64 { return float64(part) / float64(max(whole, 1)) }
	return max(share(r.CPUs, total.CPUs), share(r.Mem, total.Mem), share(r.Disk, total.Disk), share(r.GPUs, total.GPUs))
}

// named returns the scalar that Mesos calls name, or nil for one we never use.
func (r *Resources) named(name string) *Amount {
	switch name {
	case "cpus":
		return &r.CPUs
	case "mem":
		return &r.Mem
	case "disk":
		return &r.Disk
	case "gpus":
		return &r.GPUs
	}
	return nil
}
