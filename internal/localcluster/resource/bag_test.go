package resource

import (
	"math/rand/v2"
	"testing"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
)

// portsOf returns the ports whose bits are set.
func portsOf(bits uint16) Bag {
	var ranges []mesos.Value_Range
	for port := range uint64(16) {
		if bits&(1<<port) != 0 {
			ranges = append(ranges, mesos.Value_Range{Begin: port, End: port})
		}
	}
	return Bag{}.Plus(Ports(ranges...))
}

func TestRangesBehaveAsSets(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		x, y := uint16(random.Uint32()), uint16(random.Uint32()&random.Uint32()&random.Uint32())
		a, b := portsOf(x), portsOf(y)
		switch {
		case a.Plus(b...).Describe("") != portsOf(x|y).Describe(""):
			t.Fatalf("%v plus %v is %v", a, b, a.Plus(b...))
		case a.Minus(b).Describe("") != portsOf(x&^y).Describe(""):
			t.Fatalf("%v minus %v is %v", a, b, a.Minus(b))
		case a.Contains(b) != (x&y == y), a.Overlaps(b) != (x&y != 0):
			t.Fatalf("%v and %v: contains %v, overlaps %v", a, b, a.Contains(b), a.Overlaps(b))
		case a.Describe("") != portsOf(x).Describe(""):
			t.Fatalf("%v was changed in place", a)
		}
	}
}

func TestScalarsAreExact(t *testing.T) {
	bag, tenth := Bag{Scalar("cpus", 1)}, Bag{Scalar("cpus", 0.1)}
	for i := range 10 {
		if !bag.Contains(tenth) {
			t.Fatalf("only %d tenths fit", i)
		}
		bag = bag.Minus(tenth)
	}
	if len(bag) != 0 {
		t.Errorf("%v is left", bag)
	}
}

func TestParsedResourcesSurviveBothWireFormats(t *testing.T) {
	const want = "cpus(allocated: r):1.5; mem(allocated: r)(reservations: [(STATIC,r)]):64; ports(allocated: r):[1-4]; disks(allocated: r):{a, b}"
	items, err := Parse(" cpus: 1.5; mem(r):64;ports:[3-4, 1-2];disks:{b, a};gpus(*):0;")
	if err != nil {
		t.Fatal(err)
	}
	for _, refined := range []bool{true, false} {
		bag, err := FromProto(Bag{}.Plus(items...).Proto(nil, refined), "r")
		if got := bag.Describe("r"); err != nil || got != want {
			t.Errorf("got %s, %v\nwant %s", got, err, want)
		}
	}
}
