package bridge

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jsandbox/jsandbox/job"
)

func TestAServerGetsOnlyTheDocumentedVariablesAndItsOwn(t *testing.T) {
	for _, name := range []string{"SANDBOX_TOKEN", "OTHER_TOKEN", "REGION", "LC_TIME", "no_proxy", "SSL_CERT_FILE"} {
		t.Setenv(name, "host")
	}
	server, other := child("up", "ok"), child("other", "ok")
	server.Env["OWN"], other.Env["THEIRS"] = "own", "theirs"
	b := newBridge(t, Options{}, server, other)
	for name, want := range map[string]string{
		"SANDBOX_TOKEN": "", "OTHER_TOKEN": "", "REGION": "", "THEIRS": "",
		"LC_TIME": "host", "no_proxy": "host", "SSL_CERT_FILE": "host", "OWN": "own",
	} {
		if got := callText(t, b, "up", "getenv", object{"name": name}); got != want {
			t.Errorf("%s = %q, want %q", name, got, want)
		}
	}
}

func TestSecretsReachScriptsAndToolsButNotTheClient(t *testing.T) {
	const secret = `to"ken-0123456789`
	server := child("up", "ok")
	server.Env["API_TOKEN"] = secret
	e := executor(t, newBridge(t, Options{}, server))
	const read = `const token = await mcp.up.getenv({ name: 'API_TOKEN' });`
	for code, want := range map[string]string{
		`(await mcp.up.echo({ token })).token.length`:                    fmt.Sprint(len(secret)),
		`console.log(token); console.error({ token })`:                   "[redacted]\n{ token: '[redacted]' }",
		`for (const letter of token + '!') process.stdout.write(letter)`: "[redacted]!",
		`process.stdout.write(token.slice(0, 3)); void 0`:                `to"`,
		`JSON.stringify([token])`:                                        `["[redacted]"]`,
		`throw new Error(token)`:                                         "exception: Error: [redacted]",
	} {
		if got := strings.TrimSuffix(output(t, e, read+code), "true"); got != want {
			t.Errorf("%s\n got: %s\nwant: %s", code, got, want)
		}
	}

	var streamed strings.Builder
	result, err := sandbox.Run(t.Context(), job.Job{
		Code: read + `console.log(token.repeat(1000)); return { token }`, Tools: e.Tools,
		Limits: job.Limits{Output: 333}, Stdout: &streamed,
	})
	if err != nil || string(result.Value) != `{"token":"[redacted]"}` ||
		strings.Contains(result.Stdout+streamed.String(), "ken-") || strings.Contains(result.Stdout, "789") {
		t.Errorf("%v, %+v", err, result)
	}
}

func TestOnlyRealSecretsAreMasked(t *testing.T) {
	secrets := findSecrets(Config{Servers: []Server{{
		Env: map[string]string{
			"PGPASSWORD": "postgres", "JIRA_PROJECT_KEY": "PLATFORM-2024", "TOKEN_URL": "https://example.com/token",
			"AUTH_MODE": "client-credentials", "githubToken": "ghp_0123456789", "API_KEY_2": "k-0123456789",
		},
		Args: []string{"--api-key", "flag-secret", "postgres://me:url-secret@db/x",
			"Authorization: Bearer arg-secret"},
		Headers: map[string]string{"Authorization": "Bearer header-secret", "X-Region": "eu-west-1"},
		URL:     "https://example.com/mcp?apiKey=query-secret&profile=my-profile",
	}}})
	const plain = "image: postgres:16 PLATFORM-2024 https://example.com/token client-credentials eu-west-1 my-profile"
	if got := secrets.Text(plain); got != plain {
		t.Errorf("got %s", got)
	}
	for text, want := range map[string]string{
		"ghp_0123456789 k-0123456789 flag-secret url-secret": "[redacted] [redacted] [redacted] [redacted]",
		"arg-secret header-secret query-secret":              "[redacted] [redacted] [redacted]",
		`PGPASSWORD=postgres "PGPASSWORD": "postgres"`:       `PGPASSWORD=[redacted] "PGPASSWORD": "[redacted]"`,
	} {
		if got := secrets.Text(text); got != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
}
