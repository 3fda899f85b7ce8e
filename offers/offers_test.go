package offers_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/offers"
)

func scalar(name string, value float64) mesos.Resource {
	return mesos.Resource{Name: name, Type: mesos.SCALAR.Enum(), Scalar: &mesos.Value_Scalar{Value: value}}
}

func ports(begin, end uint64) mesos.Resource {
	return mesos.Resource{Name: "ports", Type: mesos.RANGES.Enum(),
		Ranges: &mesos.Value_Ranges{Range: []mesos.Value_Range{{Begin: begin, End: end}}}}
}

func reserved(r mesos.Resource) mesos.Resource {
	r.Reservations = []mesos.Resource_ReservationInfo{{Role: new("batch")}}
	return r
}

func poolOf(resources ...mesos.Resource) *offers.Pool {
	var pool offers.Pool
	pool.Add(&mesos.Offer{Resources: resources})
	return &pool
}

func needOf(t *testing.T, spec job.Spec, constraints ...string) *offers.Need {
	t.Helper()
	for _, text := range constraints {
		constraint, err := job.ParseConstraint(text)
		if err != nil {
			t.Fatal(err)
		}
		spec.Constraints = append(spec.Constraints, constraint)
	}
	need, err := offers.NeedOf(&spec)
	if err != nil {
		t.Fatal(err)
	}
	return &need
}

func TestTenthsFillAPoolExactly(t *testing.T) {
	pool := poolOf(scalar("cpus", 0.3))
	taken := 0
	for ; taken < 5; taken++ {
		if _, ok := pool.Take(offers.ResourcesOf(job.Resources{CPUs: 0.1})); !ok {
			break
		}
	}
	if taken != 3 || pool.Free().CPUs != 0 {
		t.Errorf("took %d tenths and left %v, want 3 and 0", taken, pool.Free().CPUs)
	}
}

func TestATaskSpansReservedThenUnreservedAcrossOffers(t *testing.T) {
	pool := poolOf(scalar("cpus", 2), ports(100, 101))
	pool.Add(&mesos.Offer{Resources: []mesos.Resource{reserved(scalar("cpus", 1)), reserved(ports(200, 200))}})

	got, _ := pool.Take(offers.Resources{CPUs: 1500})
	want := []mesos.Resource{reserved(scalar("cpus", 1)), scalar("cpus", 0.5)}
	if !slices.EqualFunc(got, want, func(a, b mesos.Resource) bool { return a.Equal(&b) }) {
		t.Errorf("took %v, want %v", got, want)
	}
	if port, resource, _ := pool.TakePort(1); port != 200 || len(resource.Reservations) != 1 {
		t.Errorf("took port %d as %v, want the reserved 200", port, resource)
	}
}

func TestSpecialResourcesAreNeverTaken(t *testing.T) {
	volume, mount, revocable, shared := scalar("disk", 10), scalar("disk", 10), scalar("cpus", 4), scalar("disk", 10)
	volume.Disk = &mesos.Resource_DiskInfo{Persistence: &mesos.Resource_DiskInfo_Persistence{ID: "data"}}
	mount.Disk = &mesos.Resource_DiskInfo{Source: &mesos.Resource_DiskInfo_Source{Type: mesos.Resource_DiskInfo_Source_MOUNT}}
	revocable.Revocable = &mesos.Resource_RevocableInfo{}
	shared.Shared = &mesos.Resource_SharedInfo{}
	pool := poolOf(volume, mount, revocable, shared, scalar("licences", 3), scalar("disk", 1))
	if want := (offers.Resources{Disk: 1000}); pool.Free() != want {
		t.Errorf("free is %+v, want %+v", pool.Free(), want)
	}
}

func TestEveryPortIsTakenOnceWhateverThePicks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		offer := []mesos.Resource{ports(10, 14), ports(20, 20), reserved(ports(30, 32))}
		pool := poolOf(offer...)
		var got []int
		for pool.FreePorts() > 0 {
			port, _, _ := pool.TakePort(random.Uint64())
			got = append(got, port)
		}
		slices.Sort(got)
		if want := []int{10, 11, 12, 13, 14, 20, 30, 31, 32}; !slices.Equal(got, want) {
			t.Fatalf("took %v, want %v", got, want)
		}
		if _, _, ok := pool.TakePort(0); ok || offer[0].Ranges.Range[0].End != 14 {
			t.Fatal("an empty pool gave a port, or the offer was changed")
		}
	}
}

func TestConstraints(t *testing.T) {
	host := offers.Host{Hostname: "n7", Attributes: []mesos.Attribute{
		{Name: "rack", Text: &mesos.Value_Text{Value: "a"}},
		{Name: "cuda", Scalar: &mesos.Value_Scalar{Value: 12.1}},
		{Name: "slots", Ranges: &mesos.Value_Ranges{Range: []mesos.Value_Range{{Begin: 1, End: 4}}}},
	}}
	for constraint, want := range map[string]bool{
		"rack == a": true, "rack == b": false, "rack != a": false, "rack in a,b": true, "rack in b,c": false,
		"hostname != n7": false, "hostname =~ n[0-9]": true, "hostname =~ n": false, "hostname =~ x|7": false,
		"cuda == 12.10": true, "cuda != 12.10": false, "slots == 3": true, "slots == 5": false,
		"zone == a": false, "zone != a": true, "zone =~ .*": false, "unique zone": false, "unique rack": true,
	} {
		if got := needOf(t, job.Spec{}, constraint).Allows(&host, time.Time{}); got != want {
			t.Errorf("%s: got %v, want %v", constraint, got, want)
		}
	}
}

func TestMaintenanceWithinTheTimeoutRulesAnAgentOut(t *testing.T) {
	start := time.Unix(10_000, 0)
	host := offers.Host{Maintenance: &mesos.Unavailability{
		Start: mesos.TimeInfo{Nanoseconds: start.UnixNano()}, Duration: &mesos.DurationInfo{Nanoseconds: int64(time.Hour)}}}
	need := needOf(t, job.Spec{Timeout: job.Duration(10 * time.Minute)})
	for offset, want := range map[time.Duration]bool{-11 * time.Minute: true, -9 * time.Minute: false, time.Minute: false, 2 * time.Hour: true} {
		if got := need.Allows(&host, start.Add(offset)); got != want {
			t.Errorf("%v from the start: got %v, want %v", offset, got, want)
		}
	}
}

func TestShortfall(t *testing.T) {
	free := []offers.Resources{{CPUs: 8000, Mem: 1024_000}, {CPUs: 500, Mem: 31 * 1024_000}}
	for _, test := range []struct {
		resources   job.Resources
		constraints []string
		want        string
	}{
		{job.Resources{CPUs: 1, MemMiB: 128}, nil, ""},
		{job.Resources{CPUs: 1, MemMiB: 64 * 1024}, nil, "needs 64 GiB of memory; the largest of 2 offers had 31 GiB"},
		{job.Resources{CPUs: 9, GPUs: 1}, nil, "needs 1 GPU and 9 CPUs; the largest of 2 offers had 0 GPUs and 8 CPUs"},
		{job.Resources{CPUs: 2, MemMiB: 2048}, nil, "needs 2 CPUs and 2 GiB of memory on one agent; none of 2 offers had all of that"},
		{job.Resources{CPUs: 1}, []string{"hostname == b"}, `needs 1 CPU; the offer had 0.5 CPUs; the constraint "hostname == b" rules out 1 agent, with hostname a`},
	} {
		shortfall := needOf(t, job.Spec{Resources: test.resources}, test.constraints...).Shortfall(time.Time{})
		shortfall.Add(&offers.Host{Hostname: "a"}, free[0], 0)
		shortfall.Add(&offers.Host{Hostname: "b"}, free[1], 0)
		if got := shortfall.String(); got != test.want {
			t.Errorf("got  %q\nwant %q", got, test.want)
		}
	}
}
