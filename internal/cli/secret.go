package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"golang.org/x/term"

	"example.com/mesos-scheduler/internal/secrets"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

type secretCmd struct {
	Set    secretSetCmd    `cmd:"" help:"Store a secret, whose value is on standard input."`
	List   secretListCmd   `cmd:"" help:"List your secrets, and the jobs that use them."`
	Delete secretDeleteCmd `cmd:"" help:"Forget a secret that no job uses."`
}

type secretSetCmd struct {
	Name        string `arg:"" name:"NAME" help:"What job files call it."`
	clientFlags `embed:""`
}

func (*secretSetCmd) Help() string {
	return `A job with secrets: [NAME] gets it as a variable. It cannot be read back. On a terminal the value is asked for and not shown. One line loses its line end, and several stay as they are.

Examples:

  scheduler secret set HF_TOKEN
  scheduler secret set deploy-key < id_ed25519`
}

func (c *secretSetCmd) Run(ctx context.Context) error {
	if strings.Contains(c.Name, "=") {
		return usagef("give the value on standard input, since others can see a command line: scheduler secret set NAME < FILE")
	}
	if err := job.CheckSecretName(c.Name); err != nil {
		return usageError{err}
	}
	client, err := c.client()
	if err != nil {
		return err
	}
	value, err := c.readValue(ctx)
	if err != nil {
		return err
	}
	if err := secrets.CheckValue(value); err != nil {
		return usagef("secret %s: %w", c.Name, err)
	}
	if err := client.SetSecret(ctx, c.Name, value); err != nil {
		return err
	}
	fmt.Printf("%s: set\n", c.Name)
	list, err := client.Secrets(ctx)
	if i := slices.IndexFunc(list, func(s status.Secret) bool { return s.Name == c.Name }); i >= 0 && list[i].UsedBy != nil {
		fmt.Printf("used by %s; what runs keeps the old value, and scheduler restart gives a service the new one\n", shorten(strings.Join(list[i].UsedBy, ", ")))
	}
	return err
}

// readValue reads in a goroutine of its own, so that Ctrl-C ends the wait.
func (c *secretSetCmd) readValue(ctx context.Context) (string, error) {
	// One over the limit must still be so without a byte-order mark and a line end.
	read := func() ([]byte, error) { return io.ReadAll(io.LimitReader(os.Stdin, 2*secrets.MaxValueBytes)) }
	stdin := int(os.Stdin.Fd())
	if before, err := term.GetState(stdin); err == nil {
		fmt.Fprintf(os.Stderr, "value of %s (one line, not shown): ", c.Name)
		defer fmt.Fprintln(os.Stderr)
		defer func() { _ = term.Restore(stdin, before) }()
		read = func() ([]byte, error) { return term.ReadPassword(stdin) }
	}
	var content []byte
	done := make(chan error, 1)
	go func() {
		var err error
		content, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return secrets.FromFile(string(content)), err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

type secretListCmd struct {
	JSON        bool `help:"Print the list as JSON."`
	clientFlags `embed:""`
}

func (c *secretListCmd) Run(ctx context.Context) error {
	client, err := c.client()
	if err != nil {
		return err
	}
	list, err := client.Secrets(ctx)
	switch {
	case err != nil:
		return err
	case c.JSON:
		return printJSON(list)
	case len(list) == 0:
		fmt.Fprintln(os.Stderr, "you have no secrets; add one with: scheduler secret set NAME")
		return nil
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tCHANGED\tUSED BY")
	for _, secret := range list {
		users := "-"
		if secret.UsedBy != nil {
			users = shorten(strings.Join(secret.UsedBy, ", "))
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", secret.Name, secret.Changed.Local().Format(time.DateTime), users)
	}
	return table.Flush()
}

type secretDeleteCmd struct {
	Name        string `arg:"" name:"NAME" help:"The secret."`
	clientFlags `embed:""`
}

func (c *secretDeleteCmd) Run(ctx context.Context) error {
	if err := job.CheckSecretName(c.Name); err != nil {
		return usageError{err}
	}
	client, err := c.client()
	if err == nil {
		err = client.DeleteSecret(ctx, c.Name)
	}
	if err == nil {
		fmt.Printf("%s: deleted\n", c.Name)
	}
	return err
}
