package record

// BlobHome says where a state keeps its inputs, outputs and logs. The zero value is the state directory.
type BlobHome struct {
	// Location is a folder or a bucket, or empty for the state directory.
	Location string `json:"location,omitempty"`
	// State is a random name, which the place has in its mark.
	State string `json:"state,omitempty"`
	// Moves is also in the mark. It tells the place of today from one that the state has left.
	Moves int `json:"moves,omitempty"`
}
