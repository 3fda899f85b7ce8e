package master

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"unicode"

	"example.com/mesos-scheduler/internal/access"
)

var (
	// ErrTakenOver means that another scheduler has subscribed with our
	// framework id. Subscribing again would evict it, and so on for ever.
	ErrTakenOver = errors.New("another scheduler has taken over this framework (Framework failed over); run only one scheduler on a state directory and its copies")
	// ErrUnavailable means that a master answered, but with 503.
	ErrUnavailable = errors.New("no leader is ready yet")
	// ErrRemoved means that the framework id is dead and its tasks were killed.
	ErrRemoved = errors.New("the master has removed this framework and killed its tasks")

	errClosed = errors.New("the subscription was closed")
)

// RefusedError is a refusal that subscribing again cannot cure.
type RefusedError struct {
	Master string // host:port
	Reason string // the master's words, or what is wrong with its certificate
	Cure   string // what to change
}

func (e *RefusedError) Error() string {
	return fmt.Sprintf("cannot subscribe to the master at %s: %s; %s", e.Master, strings.TrimSuffix(e.Reason, "."), e.Cure)
}

// NotApplied reports whether the master surely did not apply the call that
// gave err. After any other error the outcome is unknown.
func NotApplied(err error) bool {
	if answer, ok := errors.AsType[*statusError](err); ok {
		return answer.notApplied()
	}
	return errors.As(err, new(unsent))
}

// unsent marks an error from before the first byte of a request.
type unsent struct{ error }

func (e unsent) Unwrap() error { return e.error }

// statusError is an HTTP answer other than success.
type statusError struct {
	status int
	words  string
	header http.Header
}

// readStatusError keeps the start of the body. Mesos's own are one short line.
func readStatusError(response *http.Response) *statusError {
	body, _ := io.ReadAll(io.LimitReader(response.Body, 4<<10)) // the status is enough if the body breaks off
	return &statusError{response.StatusCode, oneLine(string(body)), response.Header}
}

func (e *statusError) Error() string {
	status := fmt.Sprintf("%d %s", e.status, http.StatusText(e.status))
	// A page is not from Mesos, and may echo the request with its credentials.
	if e.words == "" || e.words == status+"." || strings.HasPrefix(e.words, "<") {
		return status
	}
	return status + ": " + e.words
}

func (e *statusError) Is(target error) bool {
	return target == ErrUnavailable && e.status == http.StatusServiceUnavailable
}

func (e *statusError) says(words string) bool { return strings.Contains(e.words, words) }

func (e *statusError) notApplied() bool {
	if e.status == http.StatusServiceUnavailable {
		// A proxy may say 503 after it has passed the call on.
		return e.says("No leader elected") || e.says("Master has not finished recovery")
	}
	return e.status == http.StatusTemporaryRedirect || e.status/100 == 4
}

// oneLine makes a peer's text safe for a terminal and a log.
func oneLine(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	return fmt.Sprintf("%.1000s", strings.Join(words, " "))
}

const (
	cureCredentials = "check --principal and --secret-file"
	cureNotAMaster  = "this does not look like a Mesos master: check the host, port and path in --master"
	cureToken       = "put a valid token in --master-token-file"
	cureUseTLS      = "if the master uses TLS, write its address with https://"
)

// explainStatus says what an answer to SUBSCRIBE means for the user.
func (c *Client) explainStatus(host string, answer *statusError) error {
	refuse := func(cure string) error { return &RefusedError{host, answer.Error(), cure} }
	switch answer.status {
	case http.StatusUnauthorized:
		if c.config.Token != nil && c.wasAccepted.Load() { // tokens expire, so this is worth trying again
			return fmt.Errorf("master at %s: %w; %s", host, answer, cureToken)
		}
		if c.config.Token != nil {
			return refuse(cureToken)
		}
		if challenge := strings.ToLower(answer.header.Get("WWW-Authenticate")); strings.HasPrefix(challenge, "bearer") || strings.HasSuffix(challenge, "jwt") {
			return refuse("it needs a token: give --master-token-file") // DC/OS asks for oauthjwt or acsjwt
		}
		if c.config.Secret == "" {
			return refuse("it needs credentials: give --principal and --secret-file, or --master-token-file")
		}
		if strings.Contains(c.config.Secret, ":") {
			return refuse(cureCredentials + " (Mesos accepts no secret that holds a colon)")
		}
		return refuse(cureCredentials)
	case http.StatusForbidden:
		if c.config.Token != nil {
			return refuse("check that the token's account may use the master, and register frameworks")
		}
		return refuse("check --principal, and that the master's ACLs let it register frameworks")
	case http.StatusBadRequest:
		switch {
		case answer.says("HTTPS"):
			return refuse(cureUseTLS)
		case answer.says("principal"):
			return refuse(cureCredentials)
		}
		return refuse("check --master and the framework's settings")
	case http.StatusServiceUnavailable:
		return fmt.Errorf("master at %s: %w (%w)", host, ErrUnavailable, answer)
	}
	if answer.status >= http.StatusInternalServerError {
		return fmt.Errorf("master at %s: %w", host, answer)
	}
	return fmt.Errorf("%s answered %w; %s", host, answer, cureNotAMaster)
}

// explainTransport says what a SUBSCRIBE without an answer means for the user.
func (c *Client) explainTransport(host string, err error) error {
	if failed, ok := errors.AsType[*access.TLSError](err); ok {
		cure := failed.Cure(access.Wording{CAFlag: "--ca-file", WithoutTLS: "if the master does not use TLS, write its address with http://"})
		if failed.Untrusted() {
			return unsent{&RefusedError{host, "its certificate is not trusted: " + oneLine(errors.Unwrap(failed.Unwrap()).Error()), cure}}
		}
		return fmt.Errorf("cannot reach the master at %s: %w; %s", host, err, cure)
	}
	cure := cureNotAMaster
	switch {
	case NotApplied(err), errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled):
		cure = "check --master (a master's port is 5050 by default), and that the master is running"
	case c.address.scheme == "http":
		cure = "check the port in --master; " + cureUseTLS
	}
	return fmt.Errorf("cannot reach the master at %s: %w; %s", host, err, cure)
}

// explainEvent turns an ERROR event into the error that ends its stream. Words
// that we do not know are a refusal in answer to SUBSCRIBE; later they are worth
// a new SUBSCRIBE, which a master that means them will refuse.
func (c *Client) explainEvent(host, message string, subscribed bool) error {
	message = oneLine(message)
	says := func(words string) bool { return strings.Contains(message, words) }
	refuse := func(cure string) error { return &RefusedError{host, message, cure} }
	switch {
	case message == "Framework has been removed":
		return fmt.Errorf("master at %s: %w", host, ErrRemoved)
	case message == "Framework failed over":
		if c.ownSubscribeExplainsFailover() {
			return fmt.Errorf("master at %s: a SUBSCRIBE of ours that had gone unanswered arrived late and replaced the stream", host)
		}
		return fmt.Errorf("master at %s: %w", host, ErrTakenOver)
	case says("Authorization failure"), message == "Framework disconnected":
		// The authorizer or the connection broke. That is no refusal, so we subscribe again.
	case says("Not authorized"):
		return refuse("check --principal and --role against the master's ACLs")
	case says("principal"):
		return refuse("use the --principal that the framework first registered with")
	case says("root_submissions"):
		return refuse("name another user with --user")
	case says("failover_timeout"):
		return refuse("shorten --failover-timeout")
	case says("role"):
		return refuse("check --role")
	case !subscribed:
		return refuse("check the framework's settings against the master's")
	}
	return fmt.Errorf("the master at %s ended the subscription: %s", host, message)
}
