package gateway

import (
	"fmt"
	"hash/maphash"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
)

// conversation has a system prompt that all share, and so many turns of its own. What is not prompt differs each time.
func conversation(number, turns int) string {
	body := fmt.Sprintf(`{"seed":%d,"model":"v1","messages":[{"role":"system","content":"%s"}`, rand.Int(), strings.Repeat("Be brief. ", 200))
	for turn := range turns {
		body += fmt.Sprintf(`,{"role":"user","content":"%s"}`, strings.Repeat(fmt.Sprintf("Turn %d of %d. ", turn, number), 50))
	}
	return body + "]}"
}

func TestConversationsSpreadOutAndThenStay(t *testing.T) {
	directory, seed := directoryOf(models{"v1": {"a", "b", "c", "d"}}), maphash.MakeSeed()
	b := balancerOf(&directory)
	send := func(number, turns int) *lease {
		found, _ := outlineJSON([]byte(conversation(number, turns)))
		return b.acquire("v1", found.prompt.prefixes(seed), nil)
	}
	var leases []*lease
	load := map[string]int{}
	for number := range 16 {
		leases = append(leases, send(number, 1))
		load[leases[number].address]++
	}
	if !maps.Equal(load, map[string]int{"a": 4, "b": 4, "c": 4, "d": 4}) {
		t.Errorf("a shared system prompt leads to the load %v", load)
	}
	for _, l := range leases {
		b.release(l)
	}
	for turns := 2; turns < 6; turns++ {
		for _, number := range rand.Perm(16) {
			l := send(number, turns)
			if b.release(l); l.address != leases[number].address {
				t.Fatalf("turn %d of conversation %d went to %s, and its first to %s", turns, number, l.address, leases[number].address)
			}
		}
	}

	var went []string
	for range 5 {
		went = append(went, send(0, 6).address)
	}
	if home := leases[0].address; slices.IndexFunc(went, func(address string) bool { return address != home }) != 4 {
		t.Errorf("requests at once went to %v; want the fifth to leave %s", went, home)
	}
}

func TestAffinityNeedsALongBeginningAndCanBeOff(t *testing.T) {
	named := func(name string) string {
		return serveInstance(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, name) })
	}
	directory := directoryOf(models{"v1": {named("a"), named("b")}})
	for _, test := range []struct {
		off  bool
		size int
		want string
	}{{false, 600, "aaaa"}, {false, 1 << 20, "aaaa"}, {false, 400, "abab"}, {true, 600, "abab"}} {
		r, got := start(t, Config{NoAffinity: test.off}, directory), ""
		for range 4 {
			got += r.post(bodyOf("v1", test.size)).body
			r.waitUntilIdle()
		}
		if got != test.want {
			t.Errorf("%+v: went to %s", test, got)
		}
	}
}
