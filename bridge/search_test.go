package bridge

import (
	"slices"
	"testing"

	"github.com/jsandbox/jsandbox/internal/upstreamtest"
)

func largeBridge(t testing.TB) *Bridge {
	var servers []Server
	for _, product := range upstreamtest.Products() {
		servers = append(servers, Server{Name: product, Connect: upstreamtest.NewLarge(product).InMemory})
	}
	b := newBridge(t, Options{}, servers...)
	for _, server := range servers {
		if _, err := b.ListTools(t.Context(), server.Name); err != nil {
			t.Fatal(err)
		}
	}
	return b
}

func TestSearchRanksTheRightToolHighAmong2500(t *testing.T) {
	b := largeBridge(t)
	for query, want := range map[string]string{
		"create an issue on GitHub":         "github.create_issue",
		"open a new jira issue":             "jira.create_issue",
		"listing the Stripe invoices":       "stripe.list_invoice",
		"remove slack channel":              "slack.delete_channel",
		"notion.archiveCalendarEvent":       "notion.archive_calendar_event",
		"find customers in salesforce":      "salesforce.search_customer",
		"merge branches gitlab":             "gitlab.merge_branch",
		"assign a user in pagerduty":        "pagerduty.assign_user",
		"exported reports from datadog, ok": "datadog.export_report",
		"zendesk upd comment":               "zendesk.update_comment",
	} {
		got := namesOf(b.Search(t.Context(), query, 3).Matches, func(m Match) string {
			return m.Server + "." + m.Tool.Name
		})
		if !slices.Contains(got, want) {
			t.Errorf("%q finds %v, want %s", query, got, want)
		}
	}
	if found := b.Search(t.Context(), "qqq ???", 3); found.Total != 0 {
		t.Errorf("nonsense finds %d tools", found.Total)
	}
}
