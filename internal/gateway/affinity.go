package gateway

import (
	"hash/maphash"
	"slices"
)

// This file sends a prompt to the instance that has had the most of its beginning, whose prompt cache is warm.

const (
	// shortestPrefix is about a hundred tokens. A shorter one saves less than an even load does.
	shortestPrefix = 512
	longestPrefix  = 256 << 10
	// rememberedPrefixes is for each instance. It is enough for a few hundred conversations.
	rememberedPrefixes = 8192
)

// promptKeys are those whose values make a prompt, in the order in which models read them.
var promptKeys = [...]string{`"system"`, `"instructions"`, `"tools"`, `"messages"`, `"input"`, `"input_prefix"`, `"prompt"`}

// promptParts are the values of promptKeys, as they are written in a body.
type promptParts [len(promptKeys)][]byte

func (p *promptParts) note(m member) {
	if i := slices.IndexFunc(promptKeys[:], func(key string) bool { return key == string(m.key) }); i >= 0 {
		p[i] = m.value
	}
}

// prefixes are hashes of ever longer beginnings of a prompt.
type prefixes []uint64

// prefixes steps by 256 bytes, or by an eighth if that is more. So there are at most 50, and a match is never much too short.
func (p *promptParts) prefixes(seed maphash.Seed) (hashes prefixes) {
	var hash maphash.Hash
	hash.SetSeed(seed)
	hashed, next := 0, shortestPrefix
	for _, part := range p {
		for len(part) > 0 && next <= longestPrefix {
			n, _ := hash.Write(part[:min(len(part), next-hashed)]) // it never fails
			if part, hashed = part[n:], hashed+n; hashed == next {
				hashes, next = append(hashes, hash.Sum64()), next+max(256, next/8)
			}
		}
	}
	return hashes
}

// warmth is the prefixes that an instance was sent. Each has one slot, in which it takes the place of an older one.
type warmth struct{ slots *[rememberedPrefixes]uint64 }

func (w *warmth) add(prompt prefixes) {
	for _, hash := range prompt {
		if w.slots == nil {
			w.slots = new([rememberedPrefixes]uint64)
		}
		w.slots[hash%rememberedPrefixes] = hash
	}
}

// depth is how far into a prompt its longest known prefix reaches.
func (w *warmth) depth(prompt prefixes) int {
	for n := len(prompt); n > 0 && w.slots != nil; n-- {
		if hash := prompt[n-1]; w.slots[hash%rememberedPrefixes] == hash {
			return n
		}
	}
	return 0
}

// warmest returns the instance that knows the most of a prompt, among those that are not much busier than the idlest.
func warmest(instances []*instance, usable func(*instance) bool, prompt prefixes) *instance {
	best := leastBusy(instances, usable)
	if best == nil || len(prompt) == 0 {
		return best
	}
	busiest, bestDepth := best.inFlight+max(3, best.inFlight/2), best.warmth.depth(prompt)
	for _, i := range instances {
		if i.inFlight > busiest || !usable(i) {
			continue
		}
		if depth := i.warmth.depth(prompt); depth > bestDepth || depth == bestDepth && i.idlerThan(best) {
			best, bestDepth = i, depth
		}
	}
	return best
}
