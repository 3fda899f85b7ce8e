package job

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
)

// Digest returns a SHA-256, in hexadecimal, that is equal for two specs that ask
// for the same work, in any release. It covers the items, and the content of
// local files once the artifact store has filled in their hashes. It takes
// defaults as applied, and does not change s.
func (s *Spec) Digest() string {
	head := s.cloneForDefaults()
	head.applyDefaults()
	// The items are streamed below. Slicing keeps an empty list, which means no tasks, different from nil.
	head.Each = s.Each[:0]

	// A new field must be omitted from JSON when unset, or every stored digest changes.
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(head); err != nil {
		fmt.Fprint(hash, err) // Only a number that is not finite, which Normalize refuses.
	}
	var framed []byte
	for _, item := range s.Each {
		framed = append(binary.AppendUvarint(framed[:0], uint64(len(item))), item...)
		hash.Write(framed)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// cloneForDefaults copies as much of s as applyDefaults writes to.
func (s *Spec) cloneForDefaults() *Spec {
	c := *s
	c.Constraints, c.Files = slices.Clone(s.Constraints), slices.Clone(s.Files)
	c.Executor, c.Service = clone(s.Executor), clone(s.Service)
	if service := c.Service; service != nil {
		service.Health, service.Metrics, service.Models = clone(service.Health), clone(service.Metrics), clone(service.Models)
		service.Autoscale = clone(service.Autoscale)
	}
	return &c
}

func clone[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}
