package bridge

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const redacted = "[redacted]"

// secrets are the credentials of all servers. A server may echo them, in an error or in a tool
// that prints its environment, so they are taken out of all that comes back.
type secrets struct {
	// variables are the host's that hold them.
	variables []string
	// values are the longest first.
	values []string
}

// isSecretName guesses, since other settings, such as a folder, belong in results.
func isSecretName(name string) bool {
	for word := range strings.FieldsFuncSeq(strings.ToLower(name), func(r rune) bool { return r == '_' || r == '-' }) {
		if slices.Contains([]string{"auth", "authorization", "cookie", "dsn", "pass", "pat"}, word) ||
			slices.ContainsFunc([]string{"token", "key", "secret", "password", "passwd", "credential", "credentials"},
				func(suffix string) bool { return strings.HasSuffix(word, suffix) }) {
			return true
		}
	}
	return false
}

func findSecrets(config Config) secrets {
	s := secrets{variables: slices.Clone(config.secretVariables)}
	for _, entry := range os.Environ() { // Servers inherit it.
		name, value, _ := strings.Cut(entry, "=")
		s.consider(name, value)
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
			s.consider(name, value[strings.LastIndex(value, " ")+1:]) // without "Bearer "
		}
		previous := ""
		for _, argument := range server.Args {
			name, value, _ := strings.Cut(argument, "=")
			s.consider(name, value)
			s.consider(previous, argument)
			if previous = ""; strings.HasPrefix(argument, "--") && value == "" {
				previous = argument
			}
		}
		s.consider("", server.URL)
	}
	slices.SortFunc(s.values, func(a, b string) int { return len(b) - len(a) })
	s.variables = slices.Compact(slices.Sorted(slices.Values(s.variables)))
	return s
}

// consider notes a value whose name says that it is secret, and the secrets within an address.
func (s *secrets) consider(name, value string) {
	// A shorter one would match ordinary text.
	const shortest = 8
	if len(value) >= shortest && isSecretName(name) && !slices.Contains(s.values, value) && !isPath(value) {
		s.values = append(s.values, value)
	}
	if address, err := url.Parse(value); err == nil && address.Host != "" {
		password, _ := address.User.Password()
		s.consider("password", password)
		for key, values := range address.Query() {
			s.consider(key, values[0])
		}
	}
}

func isPath(value string) bool {
	_, err := os.Stat(value)
	return err == nil
}

func (s secrets) inText(text string) string {
	for _, value := range s.values {
		text = strings.ReplaceAll(text, value, redacted)
	}
	return text
}

// inMessage also leaves out the server's address, whose path may be its key.
func (s secrets) inMessage(server Server, err error) string {
	text := err.Error()
	if address, err := url.Parse(server.URL); err == nil && address.Host != "" {
		text = strings.ReplaceAll(text, server.URL, address.Scheme+"://"+address.Host)
	}
	return fmt.Sprintf("%.4000s", s.inText(text))
}

// inJSON goes string by string, since a server may escape a secret in any way, and the order of
// keys must stay.
func (s secrets) inJSON(encoded []byte) []byte {
	if len(s.values) == 0 {
		return encoded
	}
	var clean []byte
	copied := 0
	for i := 0; i < len(encoded); i++ {
		if encoded[i] != '"' {
			continue
		}
		start, escaped := i, false
		for i++; encoded[i] != '"'; i++ { // It is valid JSON.
			if encoded[i] == '\\' {
				i, escaped = i+1, true
			}
		}
		text := string(encoded[start+1 : i])
		if escaped {
			_ = json.Unmarshal(encoded[start:i+1], &text)
		}
		if without := s.inText(text); without != text {
			quoted, _ := json.Marshal(without)
			clean, copied = append(append(clean, encoded[copied:start]...), quoted...), i+1
		}
	}
	if clean == nil {
		return encoded
	}
	return append(clean, encoded[copied:]...)
}

func (s secrets) inTool(tool *mcp.Tool) *mcp.Tool {
	encoded, err := json.Marshal(tool)
	var clean mcp.Tool
	if without := s.inJSON(encoded); err != nil || bytes.Equal(without, encoded) || json.Unmarshal(without, &clean) != nil {
		return tool
	}
	clean.Name = tool.Name
	return &clean
}
