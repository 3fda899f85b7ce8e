// Package agentport opens the port on which agents fetch inputs, and works out the URL under which they reach it.
package agentport

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"example.com/mesos-scheduler/internal/core"
)

// routePatience is how long finding the route to the master may take.
const routePatience = 2500 * time.Millisecond

// Config says where to listen.
type Config struct {
	// Listen and Advertise are the flags --artifact-listen and --advertise. Each may be empty.
	Listen, Advertise string
	// LastPort is tried first, so that the URLs in launched tasks survive a restart.
	LastPort int
	// Local keeps the port on the route to the master even if another address is advertised.
	Local bool
	// RouteToMaster returns this machine's address on that route.
	RouteToMaster func(context.Context) (netip.Addr, error)
	Logger        *slog.Logger
}

// Port is a listener with its URL.
type Port struct {
	net.Listener
	URL string
}

// Open listens.
func Open(ctx context.Context, config Config) (port Port, err error) {
	if port.Listener, err = config.listen(ctx, config.LastPort); err != nil {
		return port, err
	}
	if port.URL, err = config.advertisedURL(ctx, port.Addr().(*net.TCPAddr)); err != nil {
		return Port{}, errors.Join(err, port.Close())
	}
	return port, nil
}

// Number returns the port's.
func (p Port) Number() int { return p.Addr().(*net.TCPAddr).Port }

// NewServer returns a server for such a port.
func NewServer(handler http.Handler, logger *slog.Logger) *http.Server {
	return &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute,
		ErrorLog: slog.NewLogLogger(logger.Handler(), slog.LevelDebug)}
}

func (c *Config) listen(ctx context.Context, lastPort int) (net.Listener, error) {
	if c.Listen != "" {
		listener, err := net.Listen("tcp", c.Listen)
		if err != nil {
			return nil, core.Refuse(core.ErrInvalid, "cannot serve artifacts: %v; choose another --artifact-listen", err)
		}
		return listener, nil
	}
	host := "" // an advertised name may lead to any of our addresses
	if c.Advertise == "" || c.Local {
		var err error
		if host, err = c.ownAddress(ctx); err != nil {
			return nil, err
		}
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(lastPort)))
	if err != nil && lastPort != 0 {
		// Launches that are still fetching from the old port fail, and run again for free.
		c.Logger.Debug("the last artifact port is taken", "error", err)
		return c.listen(ctx, 0)
	}
	return listener, err
}

func (c *Config) ownAddress(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, routePatience)
	defer cancel()
	ip, err := c.RouteToMaster(ctx)
	return ip.String(), err
}

func (c *Config) advertisedURL(ctx context.Context, address *net.TCPAddr) (string, error) {
	advertise := c.Advertise
	if advertise == "" {
		advertise = address.IP.String()
		if address.IP.IsUnspecified() {
			var err error
			if advertise, err = c.ownAddress(ctx); err != nil {
				return "", err
			}
		}
	}
	if !strings.Contains(advertise, "://") {
		if _, _, err := net.SplitHostPort(advertise); err != nil {
			advertise = net.JoinHostPort(strings.Trim(advertise, "[]"), strconv.Itoa(address.Port))
		}
		advertise = "http://" + advertise
	}
	if parsed, err := url.Parse(advertise); err != nil || parsed.Hostname() == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return "", core.Refuse(core.ErrInvalid, "--advertise %q is not a host, a host:port or an http URL", c.Advertise)
	}
	return strings.TrimSuffix(advertise, "/"), nil
}
