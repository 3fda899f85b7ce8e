package store

import (
	"crypto/rand"
	"sync"

	"example.com/mesos-scheduler/internal/record"
)

const (
	// credentialsBucket has, by a worker's job, index and attempt, the SHA-256 of its credential.
	credentialsBucket = "credentials"
	// secretKey is in metaBucket.
	secretKey = "worker_secret"
)

// WorkerSecret returns what the channel's key and the workers' tokens are derived from. The first call makes it.
func (s *Store) WorkerSecret() (secret string, err error) {
	err = s.update(func(tx *transaction) error {
		if secret, err = decode[string](bucket(tx, metaBucket).Get([]byte(secretKey))); err != nil || secret != "" {
			return err
		}
		secret = rand.Text()
		return put(bucket(tx, metaBucket), []byte(secretKey), &secret)
	})
	return secret, err
}

// claims lets all workers that connect at about the same time share one commit.
type claims struct {
	mu      sync.Mutex
	waiting []*claim
	// committing is held by the caller who commits for the others.
	committing sync.Mutex
}

type claim struct {
	worker        record.AttemptID
	digest, first string
	err           error
}

// ClaimToken ties a worker's token to the digest of a credential, unless it is
// tied already. It reports whether the token is now tied to this one.
func (s *Store) ClaimToken(worker record.AttemptID, digest string) (bool, error) {
	mine := &claim{worker: worker, digest: digest}
	s.claims.mu.Lock()
	s.claims.waiting = append(s.claims.waiting, mine)
	s.claims.mu.Unlock()

	s.claims.committing.Lock()
	defer s.claims.committing.Unlock()
	s.claims.mu.Lock()
	batch := s.claims.waiting
	s.claims.waiting = nil
	s.claims.mu.Unlock()
	if len(batch) > 0 {
		err := s.update(func(tx *transaction) (err error) {
			each(&err, batch, func(c **claim) error { return (*c).write(tx) })
			return err
		})
		for _, c := range batch {
			c.err = err
		}
	}
	return mine.first == digest, mine.err
}

func (c *claim) write(tx *transaction) (err error) {
	credentials, key := bucket(tx, credentialsBucket), attemptKey(c.worker)
	c.first, err = decode[string](credentials.Get(key))
	if err != nil || c.first != "" || bucket(tx, jobsBucket).Get(jobKey(c.worker.Job)) == nil {
		return err
	}
	c.first = c.digest
	return put(credentials, key, &c.digest)
}
