package bridge

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/bridge/internal/names"
	"github.com/jsandbox/jsandbox/job"
)

// Agent is an MCP tool of its own, whose scripts have their own tools, limits and permissions.
type Agent struct {
	// Name is the name of the MCP tool.
	Name string
	// Description chooses the tools, with tags such as <tool name="server.tool"/>. A tag names a
	// tool in that way or by its id, or all of a server's tools as "server" or "server.__ALL__". Its
	// attribute description replaces the tool's, and hide leaves the tool unlisted.
	Description string
	// Limits override those of the sandbox, field by field.
	Limits job.Limits
	// Permissions replace those of code mode. Default: those of code mode.
	Permissions *job.Permissions
}

// Agents returns the agents of the configuration.
func (b *Bridge) Agents() []Agent { return slices.Clone(b.config.Agents) }

type toolTag struct {
	name, description string
	hide              bool
}

// replaceTags replaces each <tool> tag in text with the result of replace.
func replaceTags(text string, replace func(toolTag) string) string {
	const value = `(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'>/]+)))?`
	attribute := regexp.MustCompile(`\s([\w-]+)` + value)
	tags := regexp.MustCompile(`<tool(?:\s+[\w-]+` + value + `)+\s*/?>(?:\s*</tool>)?`)
	return tags.ReplaceAllStringFunc(text, func(source string) string {
		var tag toolTag
		for _, match := range attribute.FindAllStringSubmatch(source, -1) {
			switch value := match[2] + match[3] + match[4]; match[1] {
			case "name":
				tag.name = value
			case "description":
				tag.description = value
			case "hide":
				tag.hide = value != "false"
			}
		}
		return replace(tag)
	})
}

func (a Agent) tags() []toolTag {
	tags := []toolTag{}
	replaceTags(a.Description, func(tag toolTag) string {
		tags = append(tags, tag)
		return ""
	})
	return tags
}

// Summary is the description as a model should read it, with names in place of the tags.
func (a Agent) Summary() string {
	return strings.TrimSpace(replaceTags(a.Description, func(tag toolTag) string {
		if tag.hide {
			return ""
		}
		return strings.Replace(tag.name, ".__ALL__", ".*", 1)
	}))
}

func (tag toolTag) concerns(server string) bool {
	return tag.name == server || strings.HasPrefix(tag.name, server+".") ||
		strings.HasPrefix(tag.name, names.ID(server, ""))
}

func (tag toolTag) namesExactly(found target) bool {
	return tag.concerns(found.server.Name) && (tag.name == found.String() || tag.name == found.id())
}

func (tag toolTag) chooses(found target) bool {
	return tag.name == found.server.Name || tag.name == found.server.Name+".__ALL__" || tag.namesExactly(found)
}

// AgentToolset returns the tools that an agent's description chooses. In its scripts the console
// prints objects as JSON, and errors and warnings to stdout behind a prefix.
func (b *Bridge) AgentToolset(agent Agent) *Toolset {
	t := &Toolset{bridge: b, tags: agent.tags()}
	for _, s := range b.servers {
		if slices.ContainsFunc(t.tags, func(tag toolTag) bool { return tag.concerns(s.Name) }) {
			t.servers = append(t.servers, s)
		}
	}
	return t
}

// Manual returns the definitions of the named tools, for a model to read. With no names it lists
// the ids of all tools.
func (t *Toolset) Manual(ctx context.Context, tools ...string) string {
	usable, skipped := t.list(ctx)
	var parts []string
	for _, name := range tools {
		found, err := t.identify(ctx, name)
		if err == nil && slices.ContainsFunc(usable, func(u target) bool { return u.String() == found.String() }) {
			parts = append(parts, t.definition(found))
		}
	}
	if len(tools) == 0 {
		listed := slices.DeleteFunc(usable, func(found target) bool {
			return slices.ContainsFunc(t.tags, func(tag toolTag) bool { return tag.hide && tag.chooses(found) })
		})
		parts = []string{"Available tools: " + cmp.Or(strings.Join(namesOf(listed, target.id), ", "), "none")}
	} else if parts == nil {
		parts = []string{"No schemas found for requested tools."}
	}
	return strings.Join(append(parts, namesOf(skipped, error.Error)...), "\n\n")
}

func (t *Toolset) definition(found target) string {
	tool := *found.tool
	for _, tag := range t.tags {
		if tag.namesExactly(found) {
			tool.Description = cmp.Or(tag.description, tool.Description)
		}
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(&tool) // It was decoded from JSON.
	return `<tool_definition name="` + found.id() + "\">\n" + text.String() + "</tool_definition>"
}
