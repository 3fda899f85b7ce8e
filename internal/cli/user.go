package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/dustin/go-humanize/english"

	"example.com/mesos-scheduler/internal/api"
)

type userCmd struct {
	Add    userAddCmd    `cmd:"" help:"Add a user, and print their token."`
	Set    userSetCmd    `cmd:"" help:"Change a user's rights or quota."`
	Token  userTokenCmd  `cmd:"" help:"Replace or revoke a user's token."`
	Remove userRemoveCmd `cmd:"" help:"Remove a user. What they run goes on."`
	List   userListCmd   `cmd:"" help:"Show each user's share, quota and hours."`
}

// userName is a user's name, as an argument.
type userName string

// Validate catches the empty argument that an unset shell variable gives.
func (n userName) Validate() error {
	if strings.TrimSpace(string(n)) == "" {
		return usagef("name a user")
	}
	return nil
}

type userArgument struct {
	Name        userName `arg:"" name:"NAME" help:"The user's name."`
	clientFlags `embed:""`
}

func (a *userArgument) send(request func(client *api.Client, name string) error) error {
	client, err := a.client()
	if err != nil {
		return err
	}
	return request(client, string(a.Name))
}

type userAddCmd struct {
	settingsFlags `embed:""`
	userArgument  `embed:""`
}

func (*userAddCmd) Help() string {
	return `The token alone goes to standard output, and cannot be shown again. The user gives it with --token-file or SCHEDULER_TOKEN, and pastes it into the dashboard.

Example:

  scheduler user add ada --unix-user ada --cpus 64 --mem 256GiB --gpus 4 > ada.token`
}

func (c *userAddCmd) Run(ctx context.Context) error {
	settings, err := c.settings()
	if err != nil {
		return err
	}
	return c.send(func(client *api.Client, name string) error {
		token, err := client.AddUser(ctx, name, settings)
		if err != nil {
			return err
		}
		return printToken(name, token, "added; the token cannot be shown again")
	})
}

func printToken(name, token, note string) error {
	if _, err := fmt.Println(token); err != nil {
		return fmt.Errorf("the token is lost; make another with scheduler user token %s: %w", name, err)
	}
	fmt.Fprintf(os.Stderr, "%s: %s\n", name, note)
	return nil
}

type userSetCmd struct {
	settingsFlags `embed:""`
	userArgument  `embed:""`
}

func (*userSetCmd) Help() string {
	return `What no flag names stays as it is. A lower quota kills nothing.

Examples:

  scheduler user set ada --gpus 8 --max-priority 10
  scheduler user set ada --cpus none --no-admin`
}

func (c *userSetCmd) Run(ctx context.Context) error {
	if c.settingsFlags == (settingsFlags{}) {
		return usagef("say what to change, as in --cpus 8; see --help")
	}
	settings, err := c.settings()
	if err != nil {
		return err
	}
	return c.send(func(client *api.Client, name string) error {
		if err := client.SetUser(ctx, name, settings); err != nil {
			return err
		}
		fmt.Printf("%s: changed\n", name)
		return nil
	})
}

type userTokenCmd struct {
	Revoke       bool `help:"Make no new token. The user's jobs and schedules go on."`
	userArgument `embed:""`
}

func (*userTokenCmd) Help() string {
	return `The old token stops working at once, also in browsers and for logs that are being followed.

Examples:

  scheduler user token ada > ada.token
  scheduler user token ada --revoke`
}

func (c *userTokenCmd) Run(ctx context.Context) error {
	return c.send(func(client *api.Client, name string) error {
		if c.Revoke {
			if err := client.RevokeToken(ctx, name); err != nil {
				return err
			}
			fmt.Printf("%s: the token is revoked\n", name)
			return nil
		}
		token, err := client.ReplaceToken(ctx, name)
		if err != nil {
			return err
		}
		return printToken(name, token, "the old token no longer works")
	})
}

type userRemoveCmd struct {
	userArgument `embed:""`
}

func (*userRemoveCmd) Help() string {
	return `Their token stops working at once, and the secrets that none of their jobs needs are deleted. Nothing is killed: an admin cancels or deletes what is left, as OWNER/NAME.`
}

func (c *userRemoveCmd) Run(ctx context.Context) error {
	return c.send(func(client *api.Client, name string) error {
		before, err := client.Users(ctx) // first, since an admin may remove themselves
		if err == nil {
			err = client.RemoveUser(ctx, name)
		}
		if err != nil {
			return err
		}
		fmt.Printf("%s: removed\n", name)
		for i := range before.Users {
			if u := &before.Users[i]; u.Name == name && u.Jobs+u.Schedules > 0 {
				fmt.Printf("%s and %s of theirs go on; scheduler status lists them as %s/NAME\n",
					english.Plural(u.Jobs, "unfinished job", ""), english.Plural(u.Schedules, "schedule", ""), name)
			}
		}
		return nil
	})
}
