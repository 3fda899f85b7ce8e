package store

import (
	bolt "go.etcd.io/bbolt"

	"example.com/mesos-scheduler/internal/record"
)

func secretID(secret *record.Secret) []byte { return []byte(secret.Owner + "/" + secret.Name) }

// Secrets returns those of all users.
func (s *Store) Secrets() (secrets []record.Secret, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		if bucket(tx, secretsBucket) == nil {
			return nil // the state has yet to be upgraded
		}
		return readAll(tx, secretsBucket, func(_ []byte, secret record.Secret) { secrets = append(secrets, secret) })
	})
	return secrets, err
}

// PutSecret adds or replaces a secret.
func (s *Store) PutSecret(secret record.Secret) error {
	return s.update(func(tx *bolt.Tx) error { return put(bucket(tx, secretsBucket), secretID(&secret), &secret) })
}

// DeleteSecrets forgets secrets, all or none.
func (s *Store) DeleteSecrets(secrets ...record.Secret) error {
	return s.update(func(tx *bolt.Tx) (err error) {
		each(&err, secrets, func(secret *record.Secret) error { return bucket(tx, secretsBucket).Delete(secretID(secret)) })
		return err
	})
}
