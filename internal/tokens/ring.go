package tokens

import (
	"context"
	"errors"
	"sync"

	"example.com/mesos-scheduler/internal/caller"
	"example.com/mesos-scheduler/internal/record"
)

// The causes with which a holder's requests are ended.
var (
	ErrRevoked       = errors.New("the token has been replaced or revoked")
	ErrRightsChanged = errors.New("your rights have changed; ask again")
)

// Ring holds the tokens that are valid. Its zero value is empty, and it is safe for concurrent use.
type Ring struct {
	mu     sync.RWMutex
	byHash map[string]*Holder
	byName map[string]*Holder
}

// Holder is a user with a valid token.
type Holder struct {
	caller.Caller
	hash string
	// valid ends when the token or the user's rights change.
	valid context.Context
	end   context.CancelCauseFunc
}

// Find returns the user whose pass this is, or nil.
func (r *Ring) Find(pass string) *Holder {
	hash := hashOf(pass) // so the time of the look-up tells nothing of any pass
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.byHash[hash]
}

// Update follows users as they are stored.
func (r *Ring) Update(users []record.User) {
	if len(users) == 0 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byHash == nil {
		r.byHash, r.byName = map[string]*Holder{}, map[string]*Holder{}
	}
	for i := range users {
		r.update(&users[i])
	}
}

func (r *Ring) update(user *record.User) {
	who := caller.Caller{Name: user.Name, Admin: user.Admin}
	if old := r.byName[user.Name]; old != nil {
		switch {
		case old.hash != user.TokenHash:
			old.end(ErrRevoked)
		case old.Caller != who:
			old.end(ErrRightsChanged)
		default:
			return
		}
		delete(r.byHash, old.hash)
		delete(r.byName, old.Name)
	}
	if user.TokenHash != "" {
		h := &Holder{Caller: who, hash: user.TokenHash}
		h.valid, h.end = context.WithCancelCause(context.Background())
		r.byHash[h.hash], r.byName[h.Name] = h, h
	}
}

// Enter returns a context in which the holder asks. It ends with their token, and so does a log that they follow.
func (h *Holder) Enter(ctx context.Context) (_ context.Context, leave func()) {
	ctx, cancel := context.WithCancelCause(caller.With(ctx, h.Caller))
	stop := context.AfterFunc(h.valid, func() { cancel(context.Cause(h.valid)) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}
