package store

import (
	"example.com/mesos-scheduler/internal/record"
)

// Secrets returns those of all users.
func (s *Store) Secrets() (secrets []record.Secret, err error) {
	err = s.view(func(tx *transaction) error {
		if bucket(tx, secretsBucket) == nil {
			return nil // the state has yet to be upgraded
		}
		return readAll(tx, secretsBucket, func(_ []byte, secret record.Secret) { secrets = append(secrets, secret) })
	})
	return secrets, err
}

func putSecret(tx *transaction, secret *record.Secret) error {
	key := []byte(secret.Owner + "/" + secret.Name)
	if secret.Deleted() {
		return bucket(tx, secretsBucket).Delete(key)
	}
	return put(bucket(tx, secretsBucket), key, secret)
}

// ForgetSecrets deletes those of all users.
func (s *Store) ForgetSecrets() error {
	return s.update(func(tx *transaction) error {
		if err := tx.root().DeleteBucket([]byte(secretsBucket)); err != nil {
			return err
		}
		_, err := tx.root().CreateBucketIfNotExists([]byte(secretsBucket))
		return err
	})
}
