package record

// Manifest lists the files that were brought home from one attempt.
type Manifest struct {
	Attempt AttemptID `json:"-"`
}
