package store

import (
	bolt "go.etcd.io/bbolt"

	"example.com/mesos-scheduler/internal/record"
)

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

func putSecret(tx *bolt.Tx, secret *record.Secret) error {
	key := []byte(secret.Owner + "/" + secret.Name)
	if secret.Deleted() {
		return bucket(tx, secretsBucket).Delete(key)
	}
	return put(bucket(tx, secretsBucket), key, secret)
}

// ForgetSecrets deletes those of all users.
func (s *Store) ForgetSecrets() error {
	return s.update(func(tx *bolt.Tx) error {
		if err := tx.DeleteBucket([]byte(secretsBucket)); err != nil {
			return err
		}
		_, err := tx.CreateBucket([]byte(secretsBucket))
		return err
	})
}
