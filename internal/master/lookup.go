package master

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"example.com/mesos-scheduler/internal/access"
)

const (
	frameworksEndpoint = "/frameworks"
	// maxFrameworkJSON allows for some hundred thousand tasks.
	maxFrameworkJSON = 512 << 20
)

// ErrWillNotSay means that the leader answers, but does not show its frameworks to us.
var ErrWillNotSay = errors.New("it does not show its frameworks")

// Framework is what the master knows of one. All is zero if it does not have it.
type Framework struct {
	ID        string `json:"id"`
	Connected bool   `json:"connected"`
	WebURL    string `json:"webui_url"`
	// Tasks has one that has ended until the end is acknowledged.
	Tasks       []Task `json:"tasks"`
	Unreachable []Task `json:"unreachable_tasks"`
}

// Task is a task of a Framework.
type Task struct {
	ID    string `json:"id"`
	State string `json:"state"`
}

// Ended reports whether there is nothing left to kill.
func (t Task) Ended() bool {
	switch t.State {
	case "TASK_STAGING", "TASK_STARTING", "TASK_RUNNING", "TASK_KILLING", "TASK_UNREACHABLE":
		return false
	}
	return true
}

// LookUp asks the leader about a framework. Unlike a subscription, that changes nothing.
func (c *Client) LookUp(ctx context.Context, id string) (*Framework, error) {
	hosts := c.address.hosts
	if c.address.zookeeper != nil {
		leader, err := c.askZooKeeper(ctx)
		if err != nil {
			return nil, err
		}
		hosts = []string{leader}
	}
	var all failures
	for _, host := range hosts {
		framework, err := c.lookUpFrom(ctx, host, id)
		if err == nil || errors.Is(err, ErrWillNotSay) {
			return framework, err
		}
		all = append(all, err)
	}
	return nil, all
}

// lookUpFrom follows redirects, and shows its credentials to the same hosts as [pass.subscribe].
func (c *Client) lookUpFrom(ctx context.Context, host, id string) (*Framework, error) {
	authenticate := c.named(host)
	for range 2 * maxRedirects {
		framework, err := c.lookUpAt(ctx, host, id, authenticate)
		answer, answered := errors.AsType[*statusError](err)
		switch {
		case !answered:
			return framework, err
		case answer.status == http.StatusUnauthorized && !authenticate && strings.Contains(answer.header.Get("WWW-Authenticate"), `realm="mesos-master-readonly"`):
			authenticate = true
		case answer.status == http.StatusTemporaryRedirect:
			if host, err = c.redirectTarget(answer); err != nil {
				return nil, err
			}
			authenticate = c.named(host)
		case answer.status >= http.StatusInternalServerError:
			return nil, fmt.Errorf("master at %s: %w", host, answer)
		default:
			return nil, fmt.Errorf("master at %s: %w: %w", host, ErrWillNotSay, answer)
		}
	}
	return nil, fmt.Errorf("%w: the masters redirect to one another", ErrUnavailable)
}

func (c *Client) lookUpAt(ctx context.Context, host, id string, authenticate bool) (*Framework, error) {
	ctx, cancel := context.WithTimeout(ctx, c.config.CallTimeout)
	defer cancel()
	request := &http.Request{Method: http.MethodGet, Header: http.Header{"User-Agent": commonHeader()["User-Agent"]},
		URL: &url.URL{Scheme: c.address.scheme, Host: host, Path: c.address.prefix + "/master" + frameworksEndpoint, RawQuery: url.Values{"framework_id": {id}}.Encode()}}
	credentials := access.Credentials{Principal: c.config.Principal, Secret: c.config.Secret, Token: c.config.Token}
	if authorization := credentials.Authorization(); authenticate && authorization != "" {
		request.Header.Set("Authorization", authorization)
	}
	response, err := c.newTransport().RoundTrip(request.WithContext(ctx))
	if err != nil {
		return nil, c.explainTransport(host, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, readStatusError(response)
	}
	var answer struct{ Frameworks *[]Framework }
	err = json.NewDecoder(io.LimitReader(response.Body, maxFrameworkJSON)).Decode(&answer)
	if _, notJSON := errors.AsType[*json.SyntaxError](err); notJSON || err == nil && answer.Frameworks == nil {
		return nil, fmt.Errorf("%s: %w; %s", host, ErrWillNotSay, cureNotAMaster)
	} else if err != nil {
		return nil, fmt.Errorf("master at %s: %w", host, err)
	}
	for _, framework := range *answer.Frameworks {
		if framework.ID == id { // a master before 1.4 lists all
			return &framework, nil
		}
	}
	return &Framework{}, nil
}
