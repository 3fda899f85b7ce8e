package record

import "time"

// Secret is a user's secret at rest.
type Secret struct {
	Owner string `json:"owner"`
	Name  string `json:"name"`
	// Sealed is a nonce and the value under AES-256-GCM, with owner and name as additional data.
	Sealed  []byte    `json:"sealed"`
	Changed time.Time `json:"changed"`
}

// Deleted reports whether it stands for the deletion of a secret, in [Writes].
func (s *Secret) Deleted() bool { return s.Sealed == nil }
