package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"

	"example.com/mesos-scheduler/internal/access"
)

var (
	// ErrGone means that the sandbox itself is not there.
	ErrGone = errors.New("the sandbox is gone: the agent has deleted it, or never made it")
	// ErrNoFile means that the sandbox is there, but not the file.
	ErrNoFile = errors.New("the sandbox has no such file")
	// ErrUncollectable means that repeating Match cannot help: a pattern is
	// bad, or the sandbox has too many entries.
	ErrUncollectable = errors.New("the outputs cannot be collected")

	errNotFound = errors.New("not found")
	// errNotServed is a 400: a folder asked for as a file, or a link that leads
	// out of the sandbox.
	errNotServed = errors.New("the agent does not serve it")
	errStalled   = errors.New("the agent sent nothing for " + stallTimeout.String())
)

// Uncopyable is the error for one entry of a sandbox that no later try would bring home.
type Uncopyable struct{ Reason string }

func (u Uncopyable) Error() string { return u.Reason }

const (
	reasonUnreadable = "the agent may not read it"
	reasonLongPath   = "its path is too long"
	reasonManyLinks  = "its path leads through too many links"
	reasonOutside    = "it is a link that leads out of the sandbox"
	reasonVanished   = "it vanished after the task had ended"
	reasonSpecial    = "it is a pipe, a socket or a device"
)

// uncopyableIfLasting tells the faults of one entry from those of its agent. The
// agent gives the system's error only as text.
func uncopyableIfLasting(err error) error {
	answer, ok := errors.AsType[*agentError](err)
	says := func(words string) bool { return ok && strings.Contains(strings.ToLower(answer.words), words) }
	switch {
	case says("permission denied"):
		return Uncopyable{reasonUnreadable}
	case says("name too long"):
		return Uncopyable{reasonLongPath}
	case says("too many links"), says("too many levels of symbolic links"):
		return Uncopyable{reasonManyLinks}
	case errors.Is(err, errNotServed):
		return Uncopyable{reasonOutside}
	}
	return err
}

// agentError is a 400 or a 5xx, with the agent's words.
type agentError struct {
	status int
	words  string
}

func (e *agentError) Error() string {
	if e.status == http.StatusBadRequest {
		return fmt.Sprintf("%v: %.300q", errNotServed, e.words)
	}
	return fmt.Sprintf("%d %s: %.300q", e.status, http.StatusText(e.status), e.words)
}

// Is makes an embedded agent that has no file descriptor left look like the process that it is part of.
func (e *agentError) Is(target error) bool {
	return target == errNotServed && e.status == http.StatusBadRequest ||
		target == syscall.EMFILE && strings.Contains(strings.ToLower(e.words), syscall.EMFILE.Error())
}

func (c *Client) explainStatus(status int, body io.Reader) error {
	start, _ := io.ReadAll(io.LimitReader(body, 4*maxPath)) // the status counts even without its words
	words := strings.TrimSpace(string(start))
	answer := fmt.Sprintf("%d %s", status, http.StatusText(status))
	switch {
	case status == http.StatusNotFound:
		return errNotFound
	case (status == http.StatusUnauthorized || status == http.StatusForbidden) && c.config.Token != nil:
		return fmt.Errorf("%s; the token has expired, or may not read the agents' sandboxes", answer)
	case status == http.StatusUnauthorized:
		return fmt.Errorf("%s; give the agent's credentials with --agent-principal and --agent-secret-file, or a token with --agent-token-file", answer)
	case status == http.StatusForbidden:
		return fmt.Errorf("%s; the agent's ACLs must let the principal of --agent-principal and --agent-secret-file read sandboxes", answer)
	case status == http.StatusBadRequest && strings.Contains(words, "HTTPS") && c.config.Proxy != nil:
		return errors.New("the proxy uses TLS; write --agent-url with https://")
	case status == http.StatusBadRequest && strings.Contains(words, "HTTPS"):
		return errors.New("the agent uses TLS; add --agent-tls, and --agent-ca-file for a private CA")
	case status/100 == 3:
		return fmt.Errorf("%s; an agent does not redirect, so this was not followed", answer)
	}
	return &agentError{status, words}
}

func (c *Client) explainTransport(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) {
		return err
	}
	wording := access.Wording{CAFlag: "--agent-ca-file", WithoutTLS: "if the agent does not use TLS, leave out --agent-tls and --agent-ca-file"}
	if c.config.Proxy != nil {
		wording.WithoutTLS = "if the proxy does not use TLS, write --agent-url with http://"
	}
	if failed, ok := errors.AsType[*access.TLSError](err); ok {
		return fmt.Errorf("%w; %s", failed, failed.Cure(wording))
	}
	switch failed, ok := errors.AsType[*net.OpError](err); {
	case c.config.Proxy != nil:
		return fmt.Errorf("%w; check --agent-url", err)
	case ok && failed.Op == "dial":
		return fmt.Errorf("%w; this machine must be able to reach the agents, directly or by --agent-url", err)
	case c.config.TLS == nil:
		return fmt.Errorf("%w; if the agent uses TLS, add --agent-tls", err)
	}
	return err
}
