package store

// Identity is how the scheduler last used this state. It holds no secret.
type Identity struct {
	// Master is empty for the embedded cluster.
	Master        string `json:"master,omitempty"`
	FrameworkName string `json:"framework_name"`
	Role          string `json:"role"`
	User          string `json:"user"`
	Principal     string `json:"principal,omitempty"`
	GPUs          bool   `json:"gpus,omitempty"`
	// ArtifactPort is kept so that the URLs in launched tasks survive a restart.
	ArtifactPort int `json:"artifact_port"`
	// Origin tells the state directory from a copy of it.
	Origin string `json:"origin,omitempty"`
	// ResultsDir is empty for a server, whose outputs live in the state directory.
	ResultsDir string `json:"results_dir,omitempty"`
}

// Identity returns the zero Identity for a new state.
func (s *Store) Identity() (identity Identity, err error) {
	err = s.view(func(tx *transaction) error {
		identity, err = decode[Identity](bucket(tx, metaBucket).Get([]byte(identityKey)))
		return err
	})
	return identity, err
}

// SetIdentity stores the identity.
func (s *Store) SetIdentity(identity Identity) error {
	return s.update(func(tx *transaction) error { return put(bucket(tx, metaBucket), []byte(identityKey), &identity) })
}
