// Package launcher is the task's side of the delivery of secrets. It runs on an
// agent, asks the scheduler for them, and then becomes the task's command.
package launcher

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
)

// URLVariable tells a launcher or a worker where to ask. With peers it has a URL for each, with spaces between them.
const URLVariable = "SCHEDULER_SECRETS_URL"

const (
	// patience outlasts a restart of the scheduler.
	patience       = 5 * time.Minute
	requestTimeout = 30 * time.Second
	maxPause       = 5 * time.Second
	maxAnswerBytes = 4 << 20
)

func inSandbox(name string) string {
	return filepath.Join(cmp.Or(os.Getenv("MESOS_SANDBOX"), "."), name)
}

// Load puts the secrets in this process's environment. It does nothing for a job that has none.
func Load(ctx context.Context) error {
	url := os.Getenv(URLVariable)
	if url == "" {
		return nil
	}
	variables, err := fetch(ctx, url)
	if err != nil {
		return fmt.Errorf("cannot get the job's secrets: %w", err)
	}
	for name, value := range variables {
		err = errors.Join(err, os.Setenv(name, value))
	}
	return errors.Join(err, os.Unsetenv(URLVariable))
}

// fetch makes a key pair whose private half never leaves this process.
func fetch(ctx context.Context, url string) (map[string]string, error) {
	key, err := exchange().GenerateKey()
	if err != nil {
		return nil, err
	}
	keyFile := inSandbox(KeyFile(path.Base(url)))
	if err := writeFile(keyFile, hex.EncodeToString(key.PublicKey().Bytes())); err != nil {
		return nil, err
	}
	defer os.Remove(keyFile)
	giveUp, told := time.Now().Add(patience), false
	for urls, pause := strings.Split(url, " "), 50*time.Millisecond; ; urls, pause = append(urls[1:], urls[0]), min(2*pause, maxPause) {
		sealed, final, err := ask(ctx, urls[0])
		switch {
		case err == nil:
			return unseal(key, sealed)
		case final || time.Now().After(giveUp):
			return nil, err
		case pause > time.Second && !told:
			fmt.Fprintln(os.Stderr, "scheduler: waiting for the job's secrets:", err)
			told = true
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, err
		}
	}
}

func ask(ctx context.Context, url string) (sealed []byte, final bool, _ error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, true, err
	}
	// It takes no proxy from the environment, which is the job's.
	client := http.Client{Timeout: requestTimeout, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Do(request)
	if err != nil {
		return nil, false, fmt.Errorf("the scheduler does not answer: %w", errors.Unwrap(err))
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes))
	if err != nil || response.StatusCode == http.StatusOK {
		return body, false, err
	}
	return nil, response.StatusCode < http.StatusInternalServerError, fmt.Errorf("%.500s", strings.TrimSpace(string(body)))
}

func writeFile(name, content string) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return os.WriteFile(name, []byte(content), 0o644)
}
