package sandbox

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
)

var (
	// ErrGone means that the sandbox itself is not there.
	ErrGone = errors.New("the sandbox is gone: the agent has deleted it, or never made it")
	// ErrNoFile means that the sandbox is there, but not the file.
	ErrNoFile = errors.New("the sandbox has no such file")
	// ErrUncollectable means that repeating Collect cannot help: a pattern is
	// bad, or the sandbox is past a limit or has a name that cannot be saved.
	ErrUncollectable = errors.New("the outputs cannot be collected")

	errNotFound = errors.New("not found")
	// errNotServed is a 400: a folder asked for as a file, or a link that leads
	// out of the sandbox.
	errNotServed = errors.New("the agent does not serve it")
	errStalled   = errors.New("the agent sent nothing for " + stallTimeout.String())
)

func explainStatus(status int, body io.Reader) error {
	start, _ := io.ReadAll(io.LimitReader(body, 4<<10)) // the status counts even without its words
	words := strings.TrimSpace(string(start))
	answer := fmt.Sprintf("%d %s", status, http.StatusText(status))
	switch {
	case status == http.StatusNotFound:
		return errNotFound
	case status == http.StatusUnauthorized:
		return fmt.Errorf("%s; give the agent's credentials with --agent-principal and --agent-secret-file", answer)
	case status == http.StatusForbidden:
		return fmt.Errorf("%s; the agent's ACLs must let the principal of --agent-principal and --agent-secret-file read sandboxes", answer)
	case status == http.StatusBadRequest && strings.Contains(words, "HTTPS"):
		return errors.New("the agent uses TLS; add --agent-tls, and --agent-ca-file for a private CA")
	case status == http.StatusBadRequest:
		return fmt.Errorf("%w: %.300q", errNotServed, words)
	case status/100 == 3:
		return fmt.Errorf("%s; an agent does not redirect, so this was not followed", answer)
	}
	return fmt.Errorf("%s: %.300q", answer, words)
}

func (c *Client) explainTransport(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
		return fmt.Errorf("%w; this machine must be able to reach the agents", err)
	}
	switch {
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return fmt.Errorf("%w; give the agents' CA with --agent-ca-file", err)
	case c.config.TLS != nil:
		return fmt.Errorf("%w; if the agent does not use TLS, leave out --agent-tls and --agent-ca-file", err)
	}
	return fmt.Errorf("%w; if the agent uses TLS, add --agent-tls", err)
}
