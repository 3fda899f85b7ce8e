// Package client uses a server that `scheduler serve` runs: it submits jobs with
// their input files, waits for them, follows their logs and downloads their outputs.
//
// Its errors wrap those of package scheduler, where ErrUnreachable and ErrRefused
// mean the server. All else that a server can do is in its HTTP API.
package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"strings"
	"time"

	"example.com/mesos-scheduler/artifacts"
	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/internal/follow"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// Config says which server a Client uses. It needs only Servers and Token.
type Config struct {
	// Servers has the URL of the server, such as http://127.0.0.1:64009, or those of all its peers.
	Servers []string
	// Token is asked before each request. [Token] makes one that never changes.
	Token func() (string, error)
	TLS   *tls.Config
	// Owner is the user for whom an admin submits.
	Owner string
	// Patience is how long the server may be away during a Wait, or while logs are followed. The default is 10 minutes.
	Patience time.Duration
	// HashIndexDir keeps the hashes of input files, so that unchanged ones are not read again.
	HashIndexDir string
	// Notify is told what a person may want to know meanwhile, such as a warning. It may be called from several goroutines.
	Notify func(line string)
}

// Token is for [Config.Token].
func Token(token string) func() (string, error) {
	return func() (string, error) { return token, nil }
}

// Client is safe for concurrent use.
type Client struct {
	api     *api.Client
	patient *follow.Patient
	hasher  artifacts.Hasher
	notify  func(string)
}

// New sends no request yet.
func New(config Config) *Client {
	if config.Token == nil {
		config.Token = Token("")
	}
	if config.Notify == nil {
		config.Notify = func(string) {}
	}
	c := &Client{api: api.NewClient(strings.Join(config.Servers, ","), config.Token, config.TLS), hasher: artifacts.Hasher{IndexDir: config.HashIndexDir}, notify: config.Notify}
	c.api.SubmitFor(config.Owner)
	c.patient = &follow.Patient{Client: c.api, Patience: job.Duration(cmp.Or(config.Patience, 10*time.Minute)), Say: c.notify}
	return c
}

// Close closes the connections that the client keeps.
func (c *Client) Close() { c.api.Close() }

// Submit uploads the input files that the server lacks, and submits all of the set or none. It fills in their hashes in set.
// With a key that is not empty, a later Submit with the same key changes nothing.
func (c *Client) Submit(ctx context.Context, key string, set job.Set) ([]status.Job, error) {
	uploaded, err := c.api.Upload(ctx, c.hasher, set.Jobs)
	if uploaded.Tell(c.notify, err); err != nil {
		return nil, err
	}
	return c.api.Submit(ctx, cmp.Or(key, rand.Text()), set)
}

// Job finds a job by its id, or the latest of a name.
func (c *Client) Job(ctx context.Context, nameOrID string) (status.Job, error) {
	return c.api.Job(ctx, nameOrID)
}

// Cancel kills a job's tasks and starts no more.
func (c *Client) Cancel(ctx context.Context, j *status.Job) (status.Job, error) {
	return c.api.Cancel(ctx, api.Ref(j))
}

// Wait returns once each job has ended, or as a service is healthy or has had its rollout stopped. A job that has
// failed is no error. It updates jobs in place, and after each look at one calls progress, if that is not nil, with its position.
func (c *Client) Wait(ctx context.Context, jobs []status.Job, progress func(current int)) error {
	looks := 0
	return follow.Jobs(ctx, c.patient, jobs, (*status.Job).Settled, func(current int) error {
		if progress != nil {
			progress(current)
		}
		// Look at one of the later jobs too, since it may end and be pruned before its turn.
		if later := jobs[current+1:]; len(later) > 0 {
			looks++
			other := &later[looks%len(later)]
			if latest, err := c.api.Job(ctx, api.Ref(other)); err == nil && latest.Submitted.Equal(other.Submitted) {
				*other = latest
			}
		}
		return nil
	})
}
