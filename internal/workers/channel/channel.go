// Package channel is the connection between a worker and its scheduler.
//
// It begins as an HTTP request to the port that agents fetch inputs from, and is
// upgraded at once. All that follows is inside TLS: a [Hello] as a line of JSON,
// and then gob streams of [Report] one way and [Orders] the other.
package channel

import (
	"bufio"
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	// Path is where a scheduler takes connections.
	Path     = "/workers/channel"
	protocol = "mesos-scheduler-worker"

	// Heartbeat is how often each side must send, if only an empty message.
	Heartbeat = 15 * time.Second
	// PeerHeartbeat is that of a scheduler with peers, so that workers soon leave one that is frozen or cut off.
	PeerHeartbeat = 2 * time.Second
	// silenceLimit is how long a side may be silent before its connection counts as broken.
	silenceLimit   = 3 * Heartbeat
	handshakeLimit = 10 * time.Second
	// maxMessage allows for a result that lists a million files.
	maxMessage = 256 << 20
	// bufferSize holds a Hello. It is small, since there may be thousands of connections.
	bufferSize = 2 << 10
)

// TicketVariable is the variable in which a worker finds its Ticket, as JSON.
const TicketVariable = "SCHEDULER_WORKER_TICKET"

// BinaryName is the name of the program in a worker's sandbox.
const BinaryName = "scheduler"

// Ticket is what a worker is launched with. Mesos shows it in logs and lists of
// processes, so its token is good for one credential only.
type Ticket struct {
	// URL is that of the scheduler's port for agents, and Key the only one that it may answer with.
	URL    string            `json:"url"`
	Key    ed25519.PublicKey `json:"key"`
	Worker string            `json:"worker"`
	Token  string            `json:"token"`
	// Peers are the URLs of all peers, if the scheduler has any. Each leads to the one that leads.
	Peers []string `json:"peers,omitempty"`
}

// Hello opens a connection. A worker makes up its own credential, so that a first
// dial whose answer is lost can be repeated. The token then works with no other.
type Hello struct {
	Version    int    `json:"version"`
	Worker     string `json:"worker"`
	Token      string `json:"token"`
	Credential string `json:"credential"`
}

// Conn is one side of a connection. Only Receive is not safe for concurrent use.
type Conn[In, Out Orders | Report] struct {
	socket  net.Conn
	input   io.LimitedReader
	decoder *gob.Decoder
	// patience is how long Receive waits.
	patience time.Duration

	sending sync.Mutex
	// output gathers the pieces that gob writes a first message in.
	output  *bufio.Writer
	encoder *gob.Encoder
}

type (
	// ToScheduler is a worker's end.
	ToScheduler = Conn[Orders, Report]
	// ToWorker is the scheduler's end.
	ToWorker = Conn[Report, Orders]
)

func newConn[In, Out Orders | Report](socket net.Conn, input io.Reader, output io.Writer) *Conn[In, Out] {
	c := &Conn[In, Out]{socket: socket, patience: silenceLimit, input: io.LimitedReader{R: input}, output: bufio.NewWriterSize(output, bufferSize)}
	c.encoder, c.decoder = gob.NewEncoder(c.output), gob.NewDecoder(bufio.NewReaderSize(&c.input, bufferSize))
	return c
}

// Send writes a message.
func (c *Conn[In, Out]) Send(message *Out) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	if err := c.socket.SetWriteDeadline(time.Now().Add(silenceLimit)); err != nil {
		return err
	}
	if err := c.encoder.Encode(message); err != nil {
		return err
	}
	return c.output.Flush()
}

// SendLast writes a message, and gives the other side a moment to hang up. A
// socket that is closed with input unread is reset, which may lose the message.
func (c *Conn[In, Out]) SendLast(message *Out) error {
	if err := errors.Join(c.Send(message), c.socket.SetReadDeadline(time.Now().Add(handshakeLimit))); err != nil {
		return err
	}
	_, err := io.Copy(io.Discard, c.socket)
	return err
}

// Receive waits for the next message.
func (c *Conn[In, Out]) Receive() (*In, error) {
	if err := c.socket.SetReadDeadline(time.Now().Add(c.patience)); err != nil {
		return nil, err
	}
	c.input.N = maxMessage
	message := new(In)
	return message, c.decoder.Decode(message)
}

// Close ends the connection at once.
func (c *Conn[In, Out]) Close() { _ = c.socket.Close() }

// ErrWrongKey means that whoever answered is not the scheduler that launched the worker.
var ErrWrongKey = errors.New("another scheduler answers there: its key is not the one that this worker was launched with")

// Dial connects to the scheduler of a ticket.
func Dial(ctx context.Context, ticket Ticket, credential string) (_ *ToScheduler, err error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeLimit)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, ticket.URL+Path, nil)
	if err != nil {
		return nil, err
	}
	socket, err := dialHost(request)
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = socket.Close() })
	if err := upgrade(socket, request); err != nil {
		return nil, err
	}
	secured := tls.Client(socket, &tls.Config{
		MinVersion: tls.VersionTLS13,
		// The ticket's key takes the place of names and authorities.
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			if !ticket.Key.Equal(state.PeerCertificates[0].PublicKey) {
				return ErrWrongKey
			}
			return nil
		},
	})
	if err := json.NewEncoder(secured).Encode(Hello{Version, ticket.Worker, ticket.Token, credential}); err != nil {
		return nil, err
	}
	stop()
	conn := newConn[Orders, Report](socket, secured, secured)
	if len(ticket.Peers) > 0 {
		conn.patience = 3 * PeerHeartbeat
	}
	return conn, nil
}

// dialHost speaks TLS to a proxy that the scheduler is advertised behind with an https URL.
func dialHost(request *http.Request) (net.Conn, error) {
	address := net.JoinHostPort(request.URL.Hostname(), cmp.Or(request.URL.Port(), request.URL.Scheme))
	if request.URL.Scheme == "https" {
		return new(tls.Dialer).DialContext(request.Context(), "tcp", address)
	}
	return new(net.Dialer).DialContext(request.Context(), "tcp", address)
}

func upgrade(socket net.Conn, request *http.Request) error {
	request.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {protocol}}
	if err := request.Write(socket); err != nil {
		return err
	}
	// The buffer swallows nothing, since in TLS the client speaks first.
	response, err := http.ReadResponse(bufio.NewReader(socket), request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusSwitchingProtocols {
		return fmt.Errorf("%s answers %s; a proxy on the way must let connections be upgraded", request.URL, response.Status)
	}
	return nil
}

// Accept takes over the connection of a request for Path. The caller must check the Hello.
func Accept(w http.ResponseWriter, r *http.Request, certificate tls.Certificate) (_ *ToWorker, hello Hello, err error) {
	if r.Header.Get("Upgrade") != protocol {
		http.Error(w, "this address is for workers", http.StatusUpgradeRequired)
		return nil, hello, errors.New("the request is not a worker's")
	}
	socket, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return nil, hello, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), handshakeLimit)
	defer cancel()
	stop := context.AfterFunc(ctx, func() { _ = socket.Close() })
	if _, err := io.WriteString(socket, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: "+protocol+"\r\n\r\n"); err != nil {
		return nil, hello, err
	}
	secured := tls.Server(socket, &tls.Config{MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{certificate}, SessionTicketsDisabled: true})
	input := bufio.NewReaderSize(secured, bufferSize)
	line, err := input.ReadSlice('\n') // no longer than the buffer
	if err == nil {
		err = json.Unmarshal(line, &hello)
	}
	if err != nil {
		return nil, hello, err
	}
	stop()
	return newConn[Report, Orders](socket, input, secured), hello, nil
}
