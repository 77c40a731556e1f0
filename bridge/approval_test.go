package bridge

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/internal/downstream"
	"github.com/jsandbox/jsandbox/job"
)

// approvals calls a tool of each mark for a client, and returns a letter for each call: made, asked or refused.
func approvals(t *testing.T, options Options, entry string, client *downstream.Client) (letters string) {
	config, _ := loadAs(t, "s.json", `{"mcpServers": {"up": {"command": "x"`+entry+`}}}`)
	running, upstream := inMemory("up")
	upstream.AddOneOfEachMark()
	config.Servers[0].Connect = running.Connect
	b := newBridge(t, options, config.Servers...)
	for _, tool := range []string{"look", "add", "effect", "erase"} {
		letter := "m"
		if client != nil {
			client.Consent = &downstream.Consent{}
			client.Send = func(context.Context, mcp.InputRequest) (mcp.InputResponse, error) {
				letter = "a"
				return &mcp.ElicitResult{Action: "accept"}, nil
			}
		}
		result, err := executor(t, b).Execute(downstream.With(t.Context(), client), "mcp.up."+tool+"()", 0)
		if err != nil || result.Error != nil && result.Error.Code != job.CodePermission {
			t.Fatal(err, result)
		} else if result.Error != nil {
			letter = "r"
			wantAll(t, result.Error.Message, `"up.`+tool+`=always" in Options.Approvals`, `"approve": {"`+tool)
		}
		letters += letter
	}
	if made := upstream.Effects.Load(); int(made) != len(letters)-strings.Count(letters, "r") {
		t.Errorf("%d calls were made, with the outcomes %s", made, letters)
	}
	return letters
}

func TestWhichCallsAreMadeAskedAndRefused(t *testing.T) {
	allow := func(context.Context, Call) error { return nil }
	for _, c := range []struct {
		options Options
		entry   string
		// want is for a client that can ask, for one that cannot, and for a Go program. The tools are
		// read-only, non-destructive, unmarked and destructive.
		want string
	}{
		{want: "mmaa mmmr mmmm"},
		{entry: `, "approve": "always"`, want: "mmmm mmmm mmmm"},
		{entry: `, "approve": "Read-Only"`, want: "maaa mrrr mrrr"},
		{entry: `, "approve": {"erase": "always", "*": "never"}`, want: "aaam rrrm rrrm"},
		{entry: `, "autoApprove": ["erase"]`, want: "mmam mmmm mmmm"},
		{entry: `, "trust": true, "tools": {"add": {"approval_mode": "prompt"}}`, want: "mamm mrmm mrmm"},
		{
			options: Options{Approvals: []ApprovalRule{{"*.e*", ApproveAlways}, {"UP", ApproveNever},
				{"*", ApproveAlways}}},
			entry: `, "approve": "always"`, want: "aamm rrmm rrmm",
		},
		{options: Options{Approve: allow}, want: "mmaa mmmm mmmm"},
	} {
		t.Run(c.entry, func(t *testing.T) {
			t.Parallel()
			canAsk := &downstream.Client{}
			canAsk.Capabilities.Elicitation = &mcp.ElicitationCapabilities{}
			var got []string
			for _, client := range []*downstream.Client{canAsk, {}, nil} {
				got = append(got, approvals(t, c.options, c.entry, client))
			}
			if strings.Join(got, " ") != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestABadApprovalIsRefused(t *testing.T) {
	for _, rule := range []ApprovalRule{{"up", "sometimes"}, {"pu", ApproveNever}, {"up.[", ApproveNever}} {
		if _, err := New(Config{Servers: []Server{child("up", "ok")}},
			Options{Approvals: []ApprovalRule{rule}}); err == nil {
			t.Errorf("%v was accepted", rule)
		}
	}
}

func TestApproveSeesTheMarksAndStopsTheClock(t *testing.T) {
	const limit = 2 * time.Second
	server, upstream := inMemory("up")
	upstream.AddOneOfEachMark()
	b := newBridge(t, Options{Approve: func(_ context.Context, call Call) error {
		if call.Annotations == nil || !*call.Annotations.DestructiveHint {
			t.Errorf("the annotations are %+v", call.Annotations)
		}
		time.Sleep(limit + 100*time.Millisecond)
		return nil
	}}, server)
	t.Parallel()
	if result, err := executor(t, b).Execute(t.Context(), `mcp.up.erase()`, limit); err != nil ||
		result.Stdout != "1\n" {
		t.Errorf("%v, %+v", err, result)
	}
}

func TestAQuestionCannotBeForged(t *testing.T) {
	got := Call{Server: "up", Tool: "a", Arguments: []byte("{\"x\":\n\"\u202e\u2028\"}")}.describe(nil, 100)
	if want := `up.a({"x": "\u202e\u2028"})`; got != want {
		t.Errorf("got %s", got)
	}
}
