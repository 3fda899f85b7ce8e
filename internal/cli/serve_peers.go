package cli

import (
	"context"
	"errors"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/internal/peers"
	"example.com/mesos-scheduler/internal/server"
	"example.com/mesos-scheduler/scheduler"
)

// peerFlags make a server one of a group.
type peerFlags struct {
	Peers       []string `env:"SCHEDULER_PEERS" placeholder:"HOST:PORT" help:"Three or five servers, this one among them, of which one leads and the others stand by."`
	PeerListen  string   `env:"SCHEDULER_PEER_LISTEN" placeholder:"ADDR" help:"Where this one takes the connections of the others."`
	PeerKeyFile string   `env:"SCHEDULER_PEER_KEY_FILE" placeholder:"FILE" help:"A file with the key that all peers share."`
}

func (f *peerFlags) hasPeers() bool {
	return len(f.Peers) > 0 || f.PeerListen != "" || f.PeerKeyFile != ""
}

func (c *serveCmd) peerConfig(config *scheduler.Config) (group peers.Config, err error) {
	switch {
	case len(c.Peers) == 0 || c.PeerListen == "" || c.PeerKeyFile == "":
		return group, usagef("--peers, --peer-listen and --peer-key-file go together")
	case config.Master == "":
		return group, usagef("--peers needs --master, since an embedded cluster would end with its leader; scheduler cluster runs one that peers can share")
	case config.Blobs == "":
		return group, usagef("--peers needs --blobs, a folder or a bucket in which every peer finds the inputs and outputs")
	case c.ForgetLostSecrets:
		return group, usagef("--forget-lost-secrets is for a single server; copy the key from another peer, or see: scheduler peers leave --help")
	}
	group = peers.Config{Listen: strings.ToLower(strings.TrimSpace(c.PeerListen)), StateDir: config.StateDir, TokenFile: filepath.Join(config.StateDir, "token"),
		SecretsKeyFile: config.Secrets.KeyFile, Logger: config.Logger}
	if group.Addresses, err = peerAddresses(c.Peers); err != nil {
		return group, err
	}
	if group.Token, err = c.givenToken(); err != nil {
		return group, err
	}
	group.Key, err = readSecret("--peer-key-file", c.PeerKeyFile)
	return group, err
}

func peerAddresses(list []string) (addresses []string, _ error) {
	for _, address := range list {
		if address = strings.ToLower(strings.TrimSpace(address)); address == "" {
			continue
		}
		host, port, _ := net.SplitHostPort(address) // the port is empty after an error
		if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 || host == "" || strings.ContainsAny(host, "/@ ") || net.ParseIP(host).IsUnspecified() {
			return nil, usagef("--peers: %.100q is not a HOST:PORT that the other peers can reach", address)
		}
		if slices.Contains(addresses, address) {
			return nil, usagef("--peers lists %s twice", address)
		}
		addresses = append(addresses, address)
	}
	if len(addresses) != 3 && len(addresses) != 5 {
		return nil, usagef("--peers must list three or five, this one among them, and not %d; a group works while more than half are up", len(addresses))
	}
	return addresses, nil
}

// startPeer returns before the group has formed, so the server has no token yet.
func (c *serveCmd) startPeer(config server.Config) (*startedServer, error) {
	group, err := c.peerConfig(&config.Scheduler)
	if err == nil {
		err = c.complete(&config)
	}
	if err != nil {
		return nil, err
	}
	s := &startedServer{tls: config.TLS, tokenFile: c.TokenFile}
	if group.Token != "" {
		s.linkToken = api.Pass(group.Token)
	} else {
		s.tokenFile = group.TokenFile
	}
	s.Server, err = server.StartPeer(config, group, func(own *scheduler.Scheduler) error { return stayUp(context.Background(), own, &config.Scheduler) })
	if err != nil && !errors.Is(err, scheduler.ErrUnreachable) {
		return nil, usageError{explainListen(err)}
	}
	return s, err
}

// servePeer returns nil after a signal or a teardown, and otherwise why the peer had to stop.
func servePeer(ctx context.Context, s *startedServer, config *scheduler.Config) error {
	select {
	case <-s.Peer.Joined():
	case <-s.Peer.Done():
		return usageError{s.Peer.Err()}
	case <-ctx.Done():
		return nil
	}
	if s.linkToken == "" {
		s.linkToken = s.Peer.Token()
	}
	defer announce(ctx, s, config)()
	select {
	case <-ctx.Done():
		config.Logger.Info("stopping; tasks keep running, and the other peers go on")
		return nil
	case <-s.Peer.Done():
	}
	if errors.Is(s.Peer.Err(), peers.ErrTornDown) {
		config.Logger.Info("stopping with all peers, after the teardown")
		return nil
	}
	return s.Peer.Err()
}
