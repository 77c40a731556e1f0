package bridge

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/bridge/internal/upstream"
	"github.com/jsandbox/jsandbox/internal/mask"
)

// secrets are the credentials that the servers were given. A server may echo one, in an error or
// from a tool that prints its environment, so they are masked in what leaves for the client or a
// log. Data on its way to a script or a tool is never masked: the script might write it back.
type secrets struct {
	*mask.Masker
	// variables are those of the host that hold them.
	variables []string
}

func findSecrets(config Config) secrets {
	s := secrets{&mask.Masker{}, slices.Clone(config.secretVariables)}
	for _, password := range config.passwords {
		s.add("", password)
	}
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); upstream.IsInherited(name) {
			s.consider(name, value) // A proxy's address may hold a password.
		}
	}
	for _, server := range config.Servers {
		for name, value := range server.Env {
			s.consider(name, value)
			if isSecretName(name) {
				s.variables = append(s.variables, name)
			}
		}
		for name, value := range server.Headers {
			s.consider(name, value)
		}
		flag := ""
		for _, argument := range slices.Concat(strings.Fields(server.Command), server.Args) {
			s.consider(flag, argument)
			if at := strings.IndexAny(argument, "=:"); at > 0 {
				s.consider(argument[:at], strings.TrimSpace(argument[at+1:]))
			}
			if flag = ""; strings.HasPrefix(argument, "--") && !strings.Contains(argument, "=") {
				flag = argument
			}
		}
		s.consider("", server.URL)
		s.add("", server.OAuth.ClientSecret)
	}
	s.variables = slices.Compact(slices.Sorted(slices.Values(s.variables)))
	return s
}

// isSecretName judges by the last word that says anything: API_TOKEN is a secret, but TOKEN_URL and
// JIRA_PROJECT_KEY are settings, whose values belong in results.
func isSecretName(name string) bool {
	const (
		secretWords = "token secret password passwd passphrase credential credentials authorization cookie"
		shortWords  = "auth pass pat pwd dsn"
		otherThings = "url uri endpoint file path dir name id type mode method user username email host domain " +
			"region scope scopes provider"
		otherKeys = "project space issue repo public publishable site partition sort primary row object cache routing"
	)
	isOneOf := func(list, word string) bool { return slices.Contains(strings.Fields(list), word) }
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) })
	for i, word := range slices.Backward(words) {
		endsWith := func(suffix string) bool { return strings.HasSuffix(word, suffix) }
		switch {
		case isOneOf(otherThings, word):
			return false
		case isOneOf(shortWords, word), slices.ContainsFunc(strings.Fields(secretWords), endsWith):
			return true
		case word == "key":
			return i == 0 || !isOneOf(otherKeys, words[i-1])
		case endsWith("key"):
			return !isOneOf(otherKeys, strings.TrimSuffix(word, "key"))
		}
	}
	return false
}

// consider notes a value whose name says that it is secret, and the secrets within an address.
func (s secrets) consider(name, value string) {
	if address, err := url.Parse(value); err == nil && address.Host != "" {
		if password, _ := address.User.Password(); isDistinctive(password) {
			s.Add(password)
		} else {
			s.AddBetween(":", password, "@")
		}
		for key, values := range address.Query() {
			s.consider(key, values[0])
		}
	}
	if isSecretName(name) && !exists(value) {
		s.add(name, value)
		if scheme, credential, found := strings.Cut(value, " "); found && isWord(scheme) { // such as "Bearer"
			s.add("", credential)
		}
	}
}

// add masks a secret everywhere if it cannot be taken for anything else. A password such as
// "postgres" is masked only beside its name, since it is also in "image: postgres:16".
func (s secrets) add(name, value string) {
	if isDistinctive(value) {
		s.Add(value)
	} else if name != "" && value != "true" && value != "false" {
		for _, separator := range []string{"=", ": ", ": '", `":"`, `": "`} {
			s.AddBetween(name+separator, value, "")
		}
	}
}

func isDistinctive(value string) bool {
	const shortest, longestWord = 8, 15
	return len(value) >= shortest && (len(value) > longestWord || !isWord(value))
}

// isWord reports whether text has only letters, in the case of a word in a sentence or a heading.
func isWord(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) }) &&
		(text == strings.ToUpper(text) || text[1:] == strings.ToLower(text[1:]))
}

// inMessage masks an error, and also leaves out the path of the server's address, which may be its key.
func (s secrets) inMessage(server Server, err error) string {
	text := err.Error()
	if address, err := url.Parse(server.URL); err == nil && address.Host != "" {
		text = strings.ReplaceAll(text, server.URL, address.Scheme+"://"+address.Host)
		if key := address.RequestURI(); len(key) > len("/v1/mcp/") { // A server's error may quote the path.
			text = strings.ReplaceAll(text, key, "/…")
		}
	}
	return fmt.Sprintf("%.4000s", s.Text(text))
}

// inTool masks a tool's definition, which is shown to the client.
func (s secrets) inTool(tool *mcp.Tool) *mcp.Tool {
	encoded, err := json.Marshal(tool)
	var masked mcp.Tool
	without := s.JSON(encoded)
	if err != nil || bytes.Equal(without, encoded) || json.Unmarshal(without, &masked) != nil {
		return tool
	}
	masked.Name = tool.Name
	return &masked
}
