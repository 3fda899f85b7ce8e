package master

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const (
	endpoint      = "/api/v1/scheduler"
	masterPort    = "5050"
	zookeeperPort = "2181"
)

// address is a parsed --master.
type address struct {
	scheme    string     // of the masters: http or https
	hosts     []string   // host:port of the masters, or of the ZooKeeper servers
	prefix    string     // the path under which a proxy serves the masters, or empty
	zookeeper *zookeeper // nil for a list of masters
}

type zookeeper struct {
	path   string
	digest string // user:password, or empty
}

func (a address) String() string {
	hosts := slices.Sorted(slices.Values(a.hosts))
	switch {
	case a.zookeeper != nil:
		return "zk://" + strings.Join(hosts, ",") + a.zookeeper.path
	case a.scheme == "https" || a.prefix != "":
		return a.scheme + "://" + strings.Join(hosts, a.prefix+","+a.scheme+"://") + a.prefix
	}
	return strings.Join(hosts, ",")
}

// parseAddress reads every form of --master. The errors of the functions below
// it quote nothing, since any part of a mistyped address may be a password.
func parseAddress(text string, secure bool) (address, error) {
	text = strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	var a address
	var err error
	if scheme, rest := cutScheme(text); scheme == "zk" {
		a, err = parseZooKeeper(rest)
	} else {
		a, err = parseMasters(text)
	}
	if err != nil {
		const forms = "write host:port, a comma-separated list, http(s)://host:port[/prefix] or zk://host:port/path"
		if strings.ContainsAny(text, "@?") {
			return address{}, fmt.Errorf("bad master address: %w; %s", err, forms)
		}
		return address{}, fmt.Errorf("bad master address %.200q: %w; %s", text, err, forms)
	}
	if a.scheme == "" {
		a.scheme = "http"
		if secure {
			a.scheme = "https"
		}
	}
	return a, nil
}

func cutScheme(text string) (scheme, rest string) {
	if scheme, rest, ok := strings.Cut(text, "://"); ok {
		return strings.ToLower(scheme), rest
	}
	return "", text
}

// parseMasters reads a list of masters. A scheme on one of them holds for all,
// so that none is reached with less protection than was asked for.
func parseMasters(text string) (address, error) {
	var a address
	for entry := range strings.SplitSeq(text, ",") {
		scheme, rest := cutScheme(strings.TrimSpace(entry))
		if scheme != "" && scheme != "http" && scheme != "https" {
			return a, errors.New("the scheme must be http or https, or zk at the very start")
		}
		if scheme != "" && a.scheme != "" && scheme != a.scheme {
			return a, errors.New("it mixes http and https")
		}
		a.scheme = cmp.Or(a.scheme, scheme)
		rest = strings.TrimPrefix(rest, "master@") // as Mesos's logs name a master
		if strings.Contains(rest, "@") {
			return a, errors.New("credentials belong in --principal and --secret-file")
		}
		rest, _, _ = strings.Cut(rest, "#") // as copied from Mesos's web page
		host, tail, _ := strings.Cut(rest, "/")
		prefix, err := parsePrefix(tail)
		port := masterPort
		switch {
		case err != nil:
			return a, err
		case host == "" && rest == "" && scheme == "":
			continue
		case prefix != "" && scheme == "":
			return a, errors.New("a path needs a scheme: http(s):// for a proxy, or zk:// for ZooKeeper")
		case len(a.hosts) > 0 && prefix != a.prefix:
			return a, errors.New("all masters must have the same path")
		case prefix != "":
			a.prefix, port = prefix, webPort(scheme)
		}
		if err := a.add(host, port); err != nil {
			return a, err
		}
	}
	if len(a.hosts) == 0 {
		return a, errors.New("it names no host")
	}
	return a, nil
}

// parseZooKeeper cuts the URL as Mesos does, with no percent-decoding.
func parseZooKeeper(rest string) (address, error) {
	servers, node, _ := strings.Cut(rest, "/")
	a := address{zookeeper: &zookeeper{path: path.Clean("/" + node)}}
	if strings.Contains(node, "@") {
		return a, errors.New("a ZooKeeper password cannot hold a slash, nor the path an at sign")
	}
	if strings.ContainsFunc(node, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }) {
		return a, errors.New("the path holds a space or a control character")
	}
	if at := strings.LastIndexByte(servers, '@'); at >= 0 {
		a.zookeeper.digest, servers = servers[:at], servers[at+1:]
		if !strings.Contains(a.zookeeper.digest, ":") {
			return a, errors.New("ZooKeeper credentials are written user:password")
		}
	}
	for server := range strings.SplitSeq(servers, ",") {
		if err := a.add(strings.TrimSpace(server), zookeeperPort); err != nil {
			return a, err
		}
	}
	return a, nil
}

func (a *address) add(text, defaultPort string) error {
	host, err := parseHost(text, defaultPort)
	if err == nil && !slices.Contains(a.hosts, host) {
		a.hosts = append(a.hosts, host)
	}
	return err
}

// parseHost returns host:port in the one spelling by which hosts are compared.
func parseHost(text, defaultPort string) (string, error) {
	if ip, err := netip.ParseAddr(text); err == nil {
		text = net.JoinHostPort(ip.String(), defaultPort)
	} else if !strings.Contains(text, ":") || strings.HasSuffix(text, "]") {
		text += ":" + defaultPort
	}
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		return "", errors.New("a host is written name:port, or [address]:port for IPv6")
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 {
		return "", errors.New("a port is a number from 1 to 65535")
	}
	if ip, err := netip.ParseAddr(host); err == nil && isName(ip.Zone()) {
		host = ip.String()
	} else if host != "" && isName(host) {
		host = strings.ToLower(host)
	} else {
		return "", errors.New("a host name is made of letters, digits, dots, hyphens and underscores")
	}
	return net.JoinHostPort(host, strconv.FormatUint(number, 10)), nil
}

func isName(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(".-_", r)
	})
}
