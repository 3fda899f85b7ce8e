package secrets

import (
	"context"
	"crypto/hmac"
	"encoding/hex"
	"fmt"
	"net/http"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/secrets/launcher"
)

const (
	deliveryPrefix = "/secrets/"
	ticketBytes    = 16
)

// Delivery gives a running attempt its secrets.
//
// Mesos shows all that a task is launched with, so knowing the attempt's URL earns
// nothing but a ciphertext. That is made for a public key which we read from the
// attempt's sandbox, through its agent, and so only who can write there can open it.
type Delivery struct {
	Source Source
	// BaseURL is where agents reach the mux, and Key signs the URLs.
	BaseURL string
	Key     []byte
	// Find returns an attempt or a worker that is on the cluster. It is nil for any other.
	Find func(context.Context, record.AttemptID) (*core.Recipient, error)
	// ReadFile returns the end of a file in a sandbox.
	ReadFile func(ctx context.Context, at core.Sandbox, name string, maxBytes int) ([]byte, error)
}

// URL returns where an attempt asks for its secrets.
func (d *Delivery) URL(attempt record.AttemptID) string {
	return d.BaseURL + deliveryPrefix + attempt.String() + "/" + d.ticket(attempt.String())
}

// ticket cannot be foreseen, so no input can bring a key file of the right name into the sandbox.
func (d *Delivery) ticket(attempt string) string {
	return hex.EncodeToString(key(d.Key).derive("secrets " + attempt)[:ticketBytes])
}

// Route adds the delivery to what agents can reach.
func (d *Delivery) Route(mux *http.ServeMux) {
	mux.HandleFunc("GET "+deliveryPrefix+"{attempt}/{ticket}", func(w http.ResponseWriter, r *http.Request) {
		sealed, code, err := d.answer(r.Context(), r.PathValue("attempt"), r.PathValue("ticket"))
		if err != nil {
			http.Error(w, err.Error(), code)
			return
		}
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Header().Set("Cache-Control", "no-store")
		_, _ = w.Write(sealed) // fails only if the task has left
	})
}

// answer gives a code of 500 or more where asking again may help.
func (d *Delivery) answer(ctx context.Context, attempt, ticket string) (sealed []byte, code int, _ error) {
	id, named := record.ParseAttemptID(attempt)
	if !named || !hmac.Equal([]byte(ticket), []byte(d.ticket(attempt))) {
		return nil, http.StatusNotFound, fmt.Errorf("the scheduler at %s has not launched this task", d.BaseURL)
	}
	to, err := d.Find(ctx, id)
	if err != nil {
		return nil, http.StatusServiceUnavailable, err
	}
	if to == nil {
		return nil, http.StatusGone, fmt.Errorf("attempt %s is over", attempt)
	}
	publicKey, err := d.ReadFile(ctx, to.Sandbox, launcher.KeyFile(ticket), launcher.MaxKeyFileBytes)
	if err != nil {
		return nil, http.StatusBadGateway, fmt.Errorf("the scheduler cannot read the task's key in its sandbox: %w", err)
	}
	values, err := Values(d.Source, to.Owner, &to.Version.Spec)
	if err == nil {
		sealed, err = launcher.Seal(publicKey, values)
	}
	return sealed, http.StatusConflict, err
}
