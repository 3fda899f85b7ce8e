package record

// Tasks are the one record that is written and read by the million, so they are
// packed, where all others are JSON. That takes a fifth of the time and half the room.

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"slices"
	"time"
)

// packedLayout starts a packed task. To add a field, raise it, and have older layouts skip the field.
const packedLayout = 1

var errBadPacking = errors.New("it is cut short, or has an unknown layout")

// Pack returns the task's stored form, which leaves out Job and Index.
func (t *Task) Pack() []byte {
	p := packer{data: append(make([]byte, 0, 320), packedLayout)}
	t.fields(&p)
	return p.data
}

// Unpack reads what Pack wrote, or the JSON of format 1.
func (t *Task) Unpack(data []byte) error {
	if len(data) == 0 || data[0] != packedLayout {
		return json.Unmarshal(data, t)
	}
	p := packer{data: data[1:], reading: true}
	if t.fields(&p); p.failed || len(p.data) > 0 {
		return errBadPacking
	}
	return nil
}

// fields is the layout, for writing and reading alike.
func (t *Task) fields(p *packer) {
	integers(p, &t.Version, &t.Launches, &t.Failures, &t.Losses)
	texts(p, (*string)(&t.Result), &t.Message, &t.RanBecause, &t.DiscoveryURL)
	fractions(p, &t.MemMiB)
	flags(p, &t.Cached, &t.Proven)
	times(p, &t.RetireAt)
	list(p, &t.Attempts, func(a *Attempt) { a.fields(p) })
}

func (a *Attempt) fields(p *packer) {
	integers(p, &a.Number)
	hasAgent := a.Agent != nil
	flags(p, &hasAgent, &a.Healthy, &a.WrittenOff, &a.SecondHand)
	if hasAgent {
		if p.reading {
			a.Agent = &Agent{}
		}
		texts(p, &a.Agent.ID, &a.Agent.Hostname, &a.Agent.IP)
		integers(p, &a.Agent.Port)
	}
	texts(p, &a.FrameworkID, &a.Worker, &a.ExecutorID, (*string)(&a.Outcome), &a.Cause, &a.Code, &a.Message, &a.DisplacedBy, &a.LastLine, &a.LastLineFrom)
	fractions(p, &a.CPUSeconds, &a.PeakMemMiB)
	integers(p, &a.Resources.CPUs, &a.Resources.Mem, &a.Resources.Disk, &a.Resources.GPUs)
	times(p, &a.Launched, &a.Started, &a.Ended, &a.GraceEnds)
	list(p, &a.UniqueKeys, func(key *string) { texts(p, key) })
	a.portFields(p)
}

func (a *Attempt) portFields(p *packer) {
	var names []string
	if len(a.Ports) > 0 {
		names = slices.Sorted(maps.Keys(a.Ports))
	}
	if list(p, &names, func(name *string) { texts(p, name) }); p.reading && names != nil {
		a.Ports = map[string]int{}
	}
	for _, name := range names {
		port := a.Ports[name]
		if integers(p, &port); p.reading {
			a.Ports[name] = port
		}
	}
}

// packer appends values to data or, if it is reading, sets them from the front of data.
// While it writes it changes no value, since records are shared.
type packer struct {
	data            []byte
	reading, failed bool
}

func integers[T int | int64](p *packer, values ...*T) {
	for _, v := range values {
		if !p.reading {
			p.data = binary.AppendVarint(p.data, int64(*v))
		} else if value, size := binary.Varint(p.data); size > 0 {
			*v, p.data = T(value), p.data[size:]
		} else {
			p.failed = true
		}
	}
}

// length passes the size of a text or a list, which cannot be more than the bytes that are left.
func length(p *packer, n int) int {
	if integers(p, &n); p.reading && (n < 0 || n > len(p.data)) {
		p.failed, n = true, 0
	}
	return n
}

func texts(p *packer, values ...*string) {
	for _, v := range values {
		if n := length(p, len(*v)); p.reading {
			*v, p.data = string(p.data[:n]), p.data[n:]
		} else {
			p.data = append(p.data, *v...)
		}
	}
}

func list[T any](p *packer, values *[]T, fields func(*T)) {
	if n := length(p, len(*values)); p.reading && n > 0 {
		*values = make([]T, n)
	}
	for i := range *values {
		fields(&(*values)[i])
	}
}

func flags(p *packer, values ...*bool) {
	bits := 0
	for i, v := range values {
		if *v {
			bits |= 1 << i
		}
	}
	if integers(p, &bits); p.reading {
		for i, v := range values {
			*v = bits&(1<<i) != 0
		}
	}
}

func fractions[T float32 | float64](p *packer, values ...*T) {
	for _, v := range values {
		bits := int64(math.Float64bits(float64(*v)))
		if integers(p, &bits); p.reading {
			*v = T(math.Float64frombits(uint64(bits)))
		}
	}
}

func times(p *packer, values ...*time.Time) {
	for _, v := range values {
		seconds, nanoseconds := v.Unix(), int64(v.Nanosecond())
		if integers(p, &seconds, &nanoseconds); p.reading {
			*v = time.Unix(seconds, nanoseconds).UTC()
		}
	}
}
