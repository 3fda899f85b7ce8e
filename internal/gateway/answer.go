package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// answer is the body of an instance's response.
type answer struct {
	io.ReadCloser
	exchange *exchange
	ctx      context.Context
	started  bool
}

// accept readies a response for the client.
func (x *exchange) accept(ctx context.Context, response *http.Response) {
	x.gateway.config.Metrics.Answered(x.model, x.target, response.StatusCode)
	if response.StatusCode >= http.StatusInternalServerError {
		x.noteFailure(instanceError, fmt.Errorf("it answered %d", response.StatusCode))
	}
	dropCORS(response.Header)
	response.Body = &answer{ReadCloser: response.Body, exchange: x, ctx: ctx}
}

func (a *answer) Read(p []byte) (int, error) {
	n, err := a.ReadCloser.Read(p)
	x, config := a.exchange, &a.exchange.gateway.config
	if n > 0 && !a.started {
		a.started = true
		config.Metrics.FirstByte(x.model, x.target, time.Since(x.arrived))
	}
	x.tokens.scan(p[:n])
	if err != nil && !errors.Is(err, io.EOF) && a.ctx.Err() == nil {
		x.noteFailure(answerCut, err)
	}
	// This limits the write that follows, so that a client that stops reading lets go of the instance.
	_ = http.NewResponseController(x.client).SetWriteDeadline(time.Now().Add(config.ClientPatience))
	return n, err
}

// noteFailure is for a failure of which the client hears from the instance itself.
func (x *exchange) noteFailure(why reason, cause error) {
	x.gateway.noteFailure(x.model, x.target, &failure{reason: why, message: "an instance failed", address: x.lease.address, cause: cause})
}
