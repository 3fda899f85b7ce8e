package master

import (
	"errors"
	"net/url"
	"path"
	"slices"
	"strings"
)

// parsePrefix returns the path under which a proxy serves the master, such as
// "/mesos", or "" if the path is the master's own.
func parsePrefix(text string) (string, error) {
	prefix := strings.TrimSuffix(path.Clean("/"+text), "/")
	prefix = strings.TrimSuffix(strings.TrimSuffix(prefix, endpoint), "/master")
	if strings.HasPrefix(prefix, "/master/") || prefix == "/api/v1" {
		return "", errors.New("of a master's own paths it may have only " + endpoint)
	}
	if !isName(strings.NewReplacer("/", "", "~", "").Replace(prefix)) {
		return "", errors.New("a path is made of letters, digits, slashes and . - _ ~")
	}
	return prefix, nil
}

// webPort is the port of a URL that names none.
func webPort(scheme string) string {
	if scheme == "https" {
		return "443"
	}
	return "80"
}

// SharesOrigin reports whether a URL has the scheme, host and port of a listed
// master, so that the master's credentials go nowhere new if they go there.
func (c *Client) SharesOrigin(target *url.URL) bool {
	host, err := parseHost(target.Host, webPort(target.Scheme))
	return err == nil && c.address.zookeeper == nil && target.Scheme == c.address.scheme && slices.Contains(c.address.hosts, host)
}
