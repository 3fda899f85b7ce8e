package api

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.com/mesos-scheduler/internal/testenv"
)

// connectTo returns a client's end of a connection, and where the handler's result will be.
func connectTo(t *testing.T, handle func(http.ResponseWriter, *http.Request) error) (net.Conn, <-chan error) {
	result := make(chan error, 1)
	server := &http.Server{Handler: withStallLimit(stallLimit, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { result <- handle(w, r) }))}
	listener := testenv.NewPipeListener("test")
	go func() { _ = server.Serve(listener) }()
	near, err := listener.Dial(t.Context(), "", "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		near.Close()
		server.Close()
		time.Sleep(time.Minute) // net/http lingers before it closes a connection
	})
	return near, result
}

const putThreeBytes = "PUT / HTTP/1.1\r\nHost: test\r\nContent-Length: 3\r\n\r\n"

func TestAClientThatStallsIsDropped(t *testing.T) {
	for name, handle := range map[string]func(http.ResponseWriter, *http.Request) error{
		"sending": func(_ http.ResponseWriter, r *http.Request) error { _, err := io.ReadAll(r.Body); return err },
		"reading": func(w http.ResponseWriter, _ *http.Request) error {
			_, err := (&flushingWriter{to: w}).Write([]byte("log"))
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				connection, result := connectTo(t, handle)
				fmt.Fprint(connection, putThreeBytes+"a")
				if err := <-result; !errors.Is(err, os.ErrDeadlineExceeded) {
					t.Errorf("got %v, want a deadline", err)
				}
			})
		})
	}
}

func TestARefusalDoesNotWaitForAStalledBody(t *testing.T) {
	for _, bytesRead := range []int64{0, 1} {
		synctest.Test(t, func(t *testing.T) {
			connection, _ := connectTo(t, func(w http.ResponseWriter, r *http.Request) error {
				_, err := io.CopyN(io.Discard, r.Body, bytesRead)
				writeProblem(w, badRequest("refused"))
				return err
			})
			began := time.Now()
			fmt.Fprint(connection, putThreeBytes+"a")
			answer, err := io.ReadAll(connection)
			if took := time.Since(began); err != nil || !strings.Contains(string(answer), "refused") || took > 2*discardLimit {
				t.Errorf("with %d bytes read, the connection closed after %v with %q, %v", bytesRead, took, answer, err)
			}
		})
	}
}

func TestASlowUploadAndAQuietLogAreNotCut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		connection, result := connectTo(t, func(w http.ResponseWriter, r *http.Request) error {
			time.Sleep(2 * discardLimit) // a handler may take its time before it reads
			body, err := io.ReadAll(r.Body)
			for i := 0; i < len(body) && err == nil; i++ {
				time.Sleep(time.Hour)
				_, err = (&flushingWriter{to: w}).Write(body[i : i+1])
			}
			return errors.Join(err, r.Context().Err())
		})
		fmt.Fprint(connection, putThreeBytes)
		for _, part := range []string{"a", "b", "c"} {
			time.Sleep(stallLimit - time.Second)
			fmt.Fprint(connection, part)
		}
		response, err := http.ReadResponse(bufio.NewReader(connection), nil)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		got, err := io.ReadAll(response.Body)
		if err = errors.Join(err, <-result); err != nil || string(got) != "abc" {
			t.Errorf("got %q, %v", got, err)
		}
	})
}
