package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"path"
	"strings"
)

// errNoRoute is a 404 that is the proxy's own, and so says nothing about the sandbox.
var errNoRoute = errors.New("the proxy answers 404 for this agent; either it does not know the agent now, or --agent-url is wrong")

// ParseProxy reads the URL at which a proxy serves each agent. Its path holds
// {id}, or {host} and perhaps {port}. Errors quote none of it, in case it has a password.
func ParseProxy(text string) (*url.URL, error) {
	proxy, err := url.Parse(strings.TrimSpace(text))
	var fault string
	switch {
	case err != nil || proxy.Hostname() == "" || proxy.Scheme != "http" && proxy.Scheme != "https":
		fault = "it must be an http or https URL with a fixed host"
	case proxy.User != nil || proxy.RawQuery != "" || proxy.Fragment != "":
		fault = "it cannot have credentials, a query or a fragment"
	case strings.ContainsAny(fillIn(proxy.Path, "", "", ""), "{}"):
		fault = "its placeholders are {id}, {host} and {port}"
	case !strings.Contains(proxy.Path, "{id}") && !strings.Contains(proxy.Path, "{host}"):
		fault = "its path must say which agent is meant, with {id} or {host}"
	default:
		return proxy, nil
	}
	return nil, fmt.Errorf("bad --agent-url: %s, as in https://dcos.example/agent/{id}", fault)
}

func fillIn(template, id, host, port string) string {
	return strings.NewReplacer("{id}", id, "{host}", host, "{port}", port).Replace(template)
}

// endpointURL returns where an endpoint of an agent's /files is reached.
func (c *Client) endpointURL(at Location, endpoint string) (url.URL, error) {
	proxy := c.config.Proxy
	if proxy == nil {
		direct := url.URL{Scheme: "http", Host: at.Agent, Path: "/files/" + endpoint}
		if c.config.TLS != nil {
			direct.Scheme = "https"
		}
		return direct, nil
	}
	// An agent chooses its own name, which must not lead our token to another of the proxy's paths.
	host, port, err := net.SplitHostPort(at.Agent)
	if err != nil || !isElement(host) || !isElement(at.AgentID) {
		return url.URL{}, fmt.Errorf("%q with the id %q is not an agent that a URL can name", at.Agent, at.AgentID)
	}
	return url.URL{Scheme: proxy.Scheme, Host: proxy.Host, Path: path.Join(fillIn(proxy.Path, at.AgentID, host, port), "files", endpoint)}, nil
}

// goneUnlessProxySaidIt decides what a 404 for a whole sandbox means. To a
// request that names no path an agent says 400, and a proxy with no way to it 404 again.
func (c *Client) goneUnlessProxySaidIt(ctx context.Context, r request) error {
	if c.config.Proxy == nil {
		return ErrGone
	}
	err := c.exchange(ctx, request{limit: r.limit, at: r.at, endpoint: "browse"}, "", func(io.Reader) error { return errNotFound })
	switch {
	case errors.Is(err, errNotServed):
		return ErrGone
	case errors.Is(err, errNotFound):
		return errNoRoute
	}
	return err
}
