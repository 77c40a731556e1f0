package bridge

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/internal/configfile"
)

// entryReader reads the entry of one server. Every client has its own names for the same few
// things, and all of them are understood in every file.
type entryReader struct {
	*configReader
	entry  configfile.Value
	server Server
}

func (r *configReader) readServer(entry configfile.Value) {
	e := &entryReader{r, entry, Server{Name: entry.Key, Env: map[string]string{}}}
	s, mistakes := &e.server, len(r.mistakes)
	s.Disabled = r.boolean(entry.Get("disabled")) || r.isSwitchedOff(s.Name) ||
		entry.Get("enabled").Present() && !r.boolean(entry.Get("enabled"))
	if transport := entry.Get("transport"); transport.Kind == configfile.Object { // Cline nests these keys.
		others := slices.DeleteFunc(slices.Clone(entry.Members), func(v configfile.Value) bool {
			return v.Name() == "transport"
		})
		entry.Members = append(others, transport.Members...)
		e.entry = entry
	}
	e.readEnvironment() // It comes first because the other values may refer to it.
	var unknown []configfile.Value
	for _, v := range r.object(entry) {
		if !e.readConnection(v) && !e.readRules(v) && !slices.Contains(otherKeys, v.Name()) {
			unknown = append(unknown, v)
		}
	}
	s.DenyTools, s.Disabled = append(s.DenyTools, r.excludedTools(s.Name)...), s.Disabled || e.isThisServer()
	if strings.HasPrefix(s.URL, "ws://") || strings.HasPrefix(s.URL, "wss://") {
		s.unset = append(s.unset, "a WebSocket, which jsandbox does not speak: give the server's HTTP address")
	}
	if s.Dir == "" && s.Command != "" {
		s.Dir = e.defaultDir()
	}
	if err := s.validate(r.Servers); err != nil && len(r.mistakes) == mistakes {
		r.fail(entry, "server %q %v", s.Name, err)
	}
	if !s.Disabled {
		r.reportUnknown(fmt.Sprintf("server %q", s.Name), unknown)
		if err := s.incomplete(); err != nil {
			r.warn(entry, "server %q cannot start: %v", s.Name, err)
		}
	}
	r.Servers = append(r.Servers, *s)
}

// isThisServer reports an entry that starts jsandbox with this same file. A client's own file has one, and through it
// a script would find every tool twice, and scripts with other permissions.
func (e *entryReader) isThisServer() bool {
	s := e.server
	if !strings.HasPrefix(filepath.Base(s.Command), "jsandbox") {
		return false
	}
	own, err := os.Stat(e.path)
	args := append([]string{s.Env["SERVERS_CONFIG"]}, s.Args...)
	return err == nil && slices.ContainsFunc(args, func(arg string) bool {
		path, _ := configfile.ExpandHome(strings.TrimPrefix(arg, "--servers="))
		named, err := os.Stat(path)
		return err == nil && os.SameFile(own, named)
	})
}

// otherKeys are read before the rest, or only label a server in another client's interface.
var otherKeys = []string{
	"disabled", "enabled", "env", "environment", "envfile", "envvars", "name", "gallery", "version", "icon",
	"required",
}

// readConnection reads a key that says how to reach the server, and reports whether v is one.
func (e *entryReader) readConnection(v configfile.Value) bool {
	s := &e.server
	switch v.Name() {
	case "command":
		if v.Kind == configfile.List && len(v.Members) > 0 {
			s.Args = append(namesOf(v.Members[1:], e.expanded), s.Args...)
			v = v.Members[0]
		}
		s.Command = e.withHome(v, strings.TrimSpace(e.expanded(v)))
	case "args":
		if v.Kind != configfile.List {
			e.fail(v, `"args" must be a list of strings, such as ["-y", "some-server"]`)
		}
		s.Args = append(s.Args, namesOf(v.Members, e.expanded)...)
	case "cwd":
		s.Dir = e.filePath(v)
	case "url", "serverurl", "httpurl":
		s.URL = strings.TrimSpace(e.expanded(v))
	case "type", "transporttype", "transport":
		e.readTransport(v)
	case "headers", "httpheaders":
		for _, header := range e.object(v) {
			e.setHeader(header.Key, e.expandedSetting(header))
		}
	case "envhttpheaders":
		for _, header := range e.object(v) {
			if value, _ := e.variable(e.text(header)); value != "" {
				e.setHeader(header.Key, value)
			}
		}
	case "bearertokenenvvar":
		e.setHeader("Authorization", "Bearer "+e.expand("${"+e.text(v)+"}", false))
	case "oauth", "auth":
		e.readOAuth(v)
	case "scopes":
		s.OAuth.Scopes = e.scopes(v)
	case "timeout":
		s.Timeout = e.timeout(v)
	case "toolcalltimeout":
		s.Timeout = e.duration(v, time.Millisecond)
	case "tooltimeoutsec":
		s.Timeout = e.duration(v, time.Second)
	case "startuptimeoutms":
		s.StartTimeout = e.duration(v, time.Millisecond)
	case "startuptimeoutsec":
		s.StartTimeout = e.duration(v, time.Second)
	case "idletimeout":
		if s.IdleTimeout = -1; !strings.EqualFold(strings.TrimSpace(v.Text), "never") {
			s.IdleTimeout = e.duration(v, time.Second)
		}
	default:
		return false
	}
	return true
}

// readRules reads a key that says what scripts may see and do, and reports whether v is one.
func (e *entryReader) readRules(v configfile.Value) bool {
	s := &e.server
	switch v.Name() {
	case "description":
		s.Description = e.text(v)
	case "tags":
		s.Tags = e.texts(v)
	case "allowtools", "allowedtools", "includetools", "enabledtools":
		e.allowOnly(v)
	case "denytools", "deniedtools", "excludetools", "excludedtools", "disabledtools", "disallowedtools":
		s.DenyTools = append(s.DenyTools, e.toolNames(v)...)
	case "tools":
		if v.Kind != configfile.Object {
			e.allowOnly(v)
			break
		}
		for _, tool := range e.object(v) {
			e.readToolSettings(tool)
		}
	case "roots":
		s.NoRoots = !e.boolean(v)
	case "approve":
		if v.Kind != configfile.Object {
			e.addApproval("*", v)
			break
		}
		for _, tool := range e.object(v) {
			e.addApproval(tool.Key, tool)
		}
	case "autoapprove", "alwaysallow":
		for _, tool := range e.names(v) {
			s.Approvals = append(s.Approvals, ApprovalRule{tool, ApproveAlways})
		}
	case "trust":
		if e.boolean(v) {
			s.Approvals = append(s.Approvals, ApprovalRule{"*", ApproveAlways})
		}
	case "defaulttoolsapprovalmode":
		e.addCodexApproval("*", v)
	default:
		return false
	}
	return true
}

func (e *entryReader) addApproval(pattern string, v configfile.Value) {
	approval := Approval(strings.ToLower(strings.TrimSpace(e.text(v))))
	if configfile.Fold(v.Text) == "readonly" {
		approval = ApproveReadOnly
	}
	e.server.Approvals = append(e.server.Approvals, ApprovalRule{pattern, approval})
}

func (e *entryReader) addCodexApproval(pattern string, v configfile.Value) {
	modes := map[string]Approval{
		"approve": ApproveAlways, "prompt": ApproveNever, "writes": ApproveReadOnly, "auto": ApproveAuto,
	}
	if v.Present() {
		v.Text = cmp.Or(string(modes[v.Text]), v.Text)
		e.addApproval(pattern, v)
	}
}

func (e *entryReader) allowOnly(v configfile.Value) {
	if e.server.AllowTools != nil {
		e.fail(v, "%q is a second list of the tools to allow; keep one", v.Key)
	}
	e.server.AllowTools = e.toolNames(v)
}

// toolNames drops the parameters that Gemini CLI lets people write after a name.
func (e *entryReader) toolNames(v configfile.Value) []string {
	return namesOf(e.names(v), func(name string) string {
		name, _, _ = strings.Cut(name, "(")
		return name
	})
}

// readToolSettings reads one member of a "tools" object: a switch, or an object that holds one.
func (e *entryReader) readToolSettings(tool configfile.Value) {
	enabled := tool
	if tool.Kind == configfile.Object {
		enabled = tool.Get("enabled")
		e.reportOthers(tool, fmt.Sprintf("tool %q of server %q", tool.Key, e.server.Name), "enabled", "approval_mode")
		e.addCodexApproval(tool.Key, tool.Get("approval_mode"))
	}
	if enabled.Present() && !e.boolean(enabled) {
		e.server.DenyTools = append(e.server.DenyTools, tool.Key)
	}
}

func (e *entryReader) readTransport(v configfile.Value) {
	switch configfile.Fold(e.text(v)) {
	case "sse":
		e.server.SSE = true
	case "stdio", "local", "http", "streamablehttp", "remote":
	default:
		e.warn(v, `server %q has a %q that is not stdio, http or sse, and is ignored`, e.server.Name, v.Key)
	}
}

func (e *entryReader) readOAuth(v configfile.Value) {
	if v.IsScalar() { // A switch says nothing that a server's own 401 does not.
		return
	}
	oauth := &e.server.OAuth
	oauth.ClientID, oauth.ClientSecret = e.expanded(v.Get("clientId")), e.expandedSetting(v.Get("clientSecret"))
	oauth.RedirectURL = e.expanded(v.Get("redirectUri"))
	if port := v.Get("callbackPort"); port.Present() {
		oauth.RedirectURL = "http://localhost:" + e.text(port) + "/callback"
	}
	if scopes := v.Get("scopes"); scopes.Present() {
		oauth.Scopes = e.scopes(scopes)
	}
	e.reportOthers(v, fmt.Sprintf("the %q of server %q", v.Key, e.server.Name),
		"enabled", "clientId", "clientSecret", "redirectUri", "callbackPort", "scopes")
}

func (e *entryReader) scopes(v configfile.Value) []string {
	if v.IsScalar() {
		return strings.Fields(v.Text)
	}
	return e.names(v)
}

func (e *entryReader) setHeader(name, value string) {
	if e.server.Headers == nil {
		e.server.Headers = map[string]string{}
	}
	e.server.Headers[name] = value
}

// timeout reads the one key on which clients disagree: Cline and Roo Code count seconds, up to an
// hour, and all others count milliseconds.
func (e *entryReader) timeout(v configfile.Value) time.Duration {
	timeout := e.duration(v, time.Millisecond)
	if _, err := time.ParseDuration(strings.TrimSpace(v.Text)); err == nil || timeout > 3600*time.Millisecond {
		return timeout
	}
	name := strings.ToLower(filepath.Base(e.path))
	if strings.HasSuffix(name, "mcp_settings.json") || filepath.Base(filepath.Dir(e.path)) == ".roo" ||
		e.entry.Get("autoApprove").Present() || e.entry.Get("alwaysAllow").Present() {
		return timeout * 1000
	}
	if timeout < time.Second {
		if timeout < 100*time.Millisecond { // No call could be expected to end so soon.
			timeout *= 1000
		}
		const format = `the "timeout" of server %q has no unit, and is read as %v; write one, as in "60s"`
		e.warn(v, format, e.server.Name, timeout)
	}
	return timeout
}

func (e *entryReader) readEnvironment() {
	env := e.server.Env
	for _, name := range e.entry.Get("envVars").Members {
		name := cmp.Or(name.Text, name.Get("name").Text)
		if value, isSet := e.variable(name); isSet {
			env[name] = value
		}
	}
	if file := e.entry.Get("envFile"); file.Present() && !e.server.Disabled {
		e.readEnvFile(file)
	}
	for _, v := range slices.Concat(e.object(e.entry.Get("env")), e.object(e.entry.Get("environment"))) {
		env[v.Key] = cmp.Or(e.expandedSetting(v), env[v.Key])
	}
}

func (e *entryReader) readEnvFile(v configfile.Value) {
	path := e.filePath(v)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		e.server.unset = append(e.server.unset, fmt.Sprintf(`the "envFile" %s, which is not there`, path))
		return
	}
	e.secretPaths = append(e.secretPaths, path)
	var variables configfile.Value
	data, err := os.ReadFile(path)
	if err == nil {
		variables, err = configfile.ParseEnv(data)
	}
	if err != nil {
		e.fail(v, `the "envFile" %s: %v`, path, err)
	}
	for _, variable := range variables.Members {
		e.server.Env[variable.Key] = variable.Text
	}
}

func (e *entryReader) withHome(v configfile.Value, path string) string {
	path, err := configfile.ExpandHome(path)
	if err != nil {
		e.fail(v, "%v", err)
	}
	return path
}

func (e *entryReader) filePath(v configfile.Value) string {
	path := e.withHome(v, e.expanded(v))
	if filepath.IsAbs(path) {
		return path
	}
	project, _ := e.projectFolder()
	return filepath.Join(project, path)
}

// defaultDir returns where a server without "cwd" starts, or "" for jsandbox's own working folder.
// Desktop clients start jsandbox in a folder such as /, where a relative script is not to be found.
func (e *entryReader) defaultDir() string {
	project, isProject := e.projectFolder()
	paths := e.server.Args
	if strings.ContainsAny(e.server.Command, `/\ `) {
		paths = slices.Concat([]string{e.server.Command}, strings.Fields(e.server.Command), paths)
	}
	for _, dir := range []string{project, filepath.Dir(e.path)} {
		if slices.ContainsFunc(paths, func(path string) bool {
			return path != "" && !filepath.IsAbs(path) && !exists(path) && exists(filepath.Join(dir, path))
		}) {
			return dir
		}
	}
	if isProject {
		return project
	}
	return ""
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
