package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/spf13/cobra"
)

func newLoginCommand(c *config) *cobra.Command {
	return &cobra.Command{
		Use:   "login SERVER",
		Short: "Sign in to a hosted MCP server with OAuth",
		Long: "Signs in to a hosted MCP server of the servers file, in a browser on this machine.\n" +
			"The variable BROWSER chooses the program. The tokens are kept in a file that only you can read.",
		Example:     "  jsandbox login --servers servers.json linear",
		Args:        oneServer,
		Annotations: map[string]string{helpGroups: groupCodeMode},
		RunE:        c.action(logIn),
	}
}

func newLogoutCommand(c *config) *cobra.Command {
	return &cobra.Command{
		Use:         "logout SERVER",
		Short:       "Delete the tokens of a hosted MCP server",
		Args:        oneServer,
		Annotations: map[string]string{helpGroups: groupCodeMode},
		RunE:        c.action(logOut),
	}
}

func logIn(c *config, cmd *cobra.Command, args []string) error {
	upstreams, err := c.requireBridge()
	if err != nil {
		return err
	}
	defer upstreams.Close()
	tooSlow := errors.New("the browser did not come back within ten minutes")
	ctx, cancel := context.WithTimeoutCause(cmd.Context(), 10*time.Minute, tooSlow)
	defer cancel()
	err = upstreams.Login(ctx, args[0], func(page string) error {
		openBrowser(page)
		_, err := fmt.Fprintf(cmd.OutOrStdout(), "Sign in at this page, if it does not open by itself:\n%s\n", page)
		return err
	})
	if err != nil {
		return err
	}
	tools, err := upstreams.ListTools(ctx, args[0])
	if err != nil {
		return fmt.Errorf("the login was saved, but the server does not work with it: %w", err)
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "Signed in. %s has %d tools.\n", args[0], len(tools))
	return err
}

// openBrowser may fail in silence, since the address is printed too. No shell sees the address.
func openBrowser(page string) {
	command := []string{"xdg-open"}
	switch {
	case os.Getenv("BROWSER") != "":
		command = []string{os.Getenv("BROWSER")}
	case runtime.GOOS == "darwin":
		command = []string{"open"}
	case runtime.GOOS == "windows":
		command = []string{"rundll32", "url.dll,FileProtocolHandler"}
	}
	go func() { _ = exec.Command(command[0], append(command[1:], page)...).Run() }()
}

func logOut(c *config, cmd *cobra.Command, args []string) error {
	upstreams, err := c.requireBridge()
	if err != nil {
		return err
	}
	defer upstreams.Close()
	found, err := upstreams.Logout(cmd.Context(), args[0])
	if err != nil {
		return err
	}
	message := "Signed out of %s.\n"
	if !found {
		message = "There was no login for %s.\n"
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), message, args[0])
	return err
}
