package peers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptrace"
	"net/http/httputil"
	"strconv"
	"sync/atomic"
	"time"
)

// Port is one of the two on which a peer takes requests for the leader.
type Port string

// The ports.
const (
	Site   Port = "site"
	Agents Port = "agents"
)

// The headers of a request that is passed on.
const (
	portHeader  = "Scheduler-Peer-Port"
	askedHeader = "Scheduler-Peer-Asked"
	tlsHeader   = "Scheduler-Peer-Tls"
)

// retryPause is the time between tries to reach a leader that Raft has not given up yet.
const retryPause = 50 * time.Millisecond

// route is the way to another peer that leads.
type route struct {
	address string
	// ctx ends when Raft follows that peer no more, and with it all requests that wait for one that is frozen.
	ctx context.Context
	end context.CancelFunc
}

// updateRoute needs the lock.
func (p *Peer) updateRoute() {
	leader := p.node.Load().leader()
	if p.route != nil && p.route.address != leader {
		p.route.end()
		p.route = nil
	}
	if c := p.contacts[leader]; p.route == nil && c.answers() && c.report.Serving {
		p.route = &route{address: leader}
		p.route.ctx, p.route.end = context.WithCancel(context.Background())
		p.config.Logger.Info("standing by", "leader", leader)
	}
}

// PassOn has the leader answer, which may be this peer. During an election a request waits, for as
// long as patience. refuse answers one that finds no leader, and is told why.
func (p *Peer) PassOn(port Port, patience time.Duration, refuse func(http.ResponseWriter, *http.Request, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		waiting, cancel := context.WithTimeout(r.Context(), patience)
		defer cancel()
		for {
			again, err := p.passOn(waiting, port, w, r)
			if err == nil {
				return
			}
			if !again || waiting.Err() != nil {
				refuse(w, r, err)
				return
			}
			time.Sleep(retryPause)
		}
	})
}

// passOn has written nothing if it returns an error. again says that a repeat can do no harm.
func (p *Peer) passOn(waiting context.Context, port Port, w http.ResponseWriter, r *http.Request) (again bool, _ error) {
	var own *leadership
	var to *route
	_ = p.await(waiting, func() bool { // whyNoLeader says more than its error
		own, to = p.servingLocked(), p.route
		return own != nil || to != nil || !p.majorityAnswers()
	})
	switch {
	case own != nil:
		return true, own.serve(port, w, r)
	case to != nil:
		return p.proxy(to, port, w, r)
	}
	return false, errors.New(p.whyNoLeader())
}

// serve first makes sure that the peer still leads, so that no answer is older than one that a successor has given.
func (l *leadership) serve(port Port, w http.ResponseWriter, r *http.Request) error {
	if err := l.Confirm(); err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(r.Context())
	defer cancel(nil)
	defer context.AfterFunc(l.ctx, func() { cancel(context.Cause(l.ctx)) })()
	if port == Agents {
		l.leader.Agents.ServeHTTP(w, r.WithContext(ctx))
	} else {
		l.leader.Site.ServeHTTP(w, r.WithContext(ctx))
	}
	return nil
}

var errMisdirected = errors.New("it does not lead any more")

func (p *Peer) proxy(to *route, port Port, w http.ResponseWriter, r *http.Request) (again bool, failure error) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(to.ctx, cancel)()
	var sent atomic.Bool
	r = r.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { sent.Store(true) }}))
	r.Body = io.NopCloser(r.Body) // for another try
	proxy := httputil.ReverseProxy{
		Transport: p.client, FlushInterval: -1, ErrorLog: slog.NewLogLogger(p.config.Logger.Handler(), slog.LevelDebug),
		// Host stays as the client sent it, for the leader's check of the origin.
		Rewrite: func(request *httputil.ProxyRequest) {
			out := request.Out
			out.URL.Scheme, out.URL.Host, out.URL.RawQuery = "https", to.address, r.URL.RawQuery
			out.Header.Set(portHeader, string(port))
			out.Header.Set(askedHeader, p.ledger.get().Address)
			out.Header.Set(tlsHeader, strconv.FormatBool(r.TLS != nil))
		},
		ModifyResponse: func(response *http.Response) error {
			if response.StatusCode == http.StatusMisdirectedRequest {
				return errMisdirected
			}
			return nil
		},
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) { failure = err },
	}
	if proxy.ServeHTTP(w, r); failure == nil {
		return false, nil
	}
	harmless := r.Method == http.MethodGet || r.Method == http.MethodHead || errors.Is(failure, errMisdirected)
	if to.ctx.Err() != nil {
		failure = errors.New("it has gone silent")
	}
	if !sent.Load() || (harmless && r.ContentLength == 0) {
		return true, fmt.Errorf("cannot reach the leader at %s: %w", to.address, failure)
	}
	return false, fmt.Errorf("the leader at %s may have done this or not: %w", to.address, failure)
}

type askedKey struct{}

func (p *Peer) servePassedOn(port Port, w http.ResponseWriter, r *http.Request) {
	r = r.WithContext(context.WithValue(r.Context(), askedKey{}, r.Header.Get(askedHeader)))
	if r.Header.Get(tlsHeader) != "true" {
		r.TLS = nil // or else a browser on plain http would be given a cookie that it may not send
	}
	if l := p.serving(); l == nil || l.serve(port, w, r) != nil {
		w.WriteHeader(http.StatusMisdirectedRequest)
	}
}

// OwnAgents returns what this peer's scheduler serves to agents, or nil if it does not lead.
func (p *Peer) OwnAgents() http.Handler {
	if l := p.serving(); l != nil {
		return l.leader.Agents
	}
	return nil
}
