package peers

// This file has what a peer's gateway needs besides the directory.

import "example.com/mesos-scheduler/internal/secrets"

// ReportLoad gets the requests in flight at this peer's gateway to the leader, which adds up those of all peers.
func (p *Peer) ReportLoad(inFlight map[string]float64) {
	if l := p.serving(); l != nil {
		l.leader.ReportLoad(p.ledger.get().Address, inFlight)
	} else {
		p.unsentLoad.Store(&inFlight)
	}
}

// InstanceKey reads a service's secret from this peer's own store, so it needs no leader.
func (p *Peer) InstanceKey(service, secret string) (string, error) {
	stored, err := p.store.Secrets()
	if err != nil {
		return "", err
	}
	return secrets.NewVault(stored, p.config.SecretsKeyFile).Value(p.Directory().ServiceOwners[service], secret)
}
