package cli

import (
	"strings"

	"example.com/mesos-scheduler/internal/events"
)

// readWebhookURL returns errors that do not quote the URL, which is a secret.
func readWebhookURL(path string) (string, error) {
	if strings.Contains(path, "://") {
		return "", usagef("--webhook-file takes a file that holds the URL, since other users of this machine can read a command line")
	}
	url, err := readSecret("--webhook-file", path)
	if err != nil {
		return "", err
	}
	if err := events.CheckWebhookURL(url); err != nil {
		return "", usagef("--webhook-file: %s: %w", path, err)
	}
	return url, nil
}
