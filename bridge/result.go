package bridge

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/internal/exactjson"
	"github.com/jsandbox/jsandbox/job"
)

// want is the form in which a script asks for a tool's result.
type want string

const (
	wantData    want = "data"    // what the tool's signature says
	wantText    want = "text"    // its text, unparsed
	wantContent want = "content" // its blocks, whatever isError says
	wantResult  want = "result"  // all of it
)

// toolResult keeps the parts of a result as the server wrote them.
type toolResult struct {
	Meta              json.RawMessage `json:"_meta,omitempty"`
	Content           json.RawMessage `json:"content"`
	StructuredContent json.RawMessage `json:"structuredContent,omitempty"`
	IsError           bool            `json:"isError,omitempty"`
}

func parseResult(raw json.RawMessage) (r toolResult) {
	_ = json.Unmarshal(raw, &r) // The SDK has decoded it already.
	if !isPresent(r.Content) {
		r.Content = json.RawMessage("[]")
	}
	return r
}

// forGo returns the SDK's form of the result.
func (r toolResult) forGo() (*mcp.CallToolResult, error) {
	var result mcp.CallToolResult
	encoded, err := json.Marshal(toolResult{Meta: r.Meta, Content: r.Content, IsError: r.IsError})
	if err == nil {
		err = json.Unmarshal(encoded, &result)
	}
	if isPresent(r.StructuredContent) {
		result.StructuredContent = decodeExact(exact(r.StructuredContent))
	}
	return &result, err
}

type contentBlock struct {
	Type     string
	Text     json.RawMessage
	Resource struct{ Text json.RawMessage }
}

func isPresent(value json.RawMessage) bool { return value != nil && string(value) != "null" }

func exact(data []byte) exactjson.Value {
	value, _ := exactjson.Encode(data)
	return value
}

// value is the one place that decides what a script gets of a result.
func (r toolResult) value(form want, from target) (exactjson.Value, error) {
	switch {
	case form == wantContent:
		return exact(r.Content), nil
	case form != wantData && form != wantText:
		whole, err := json.Marshal(r)
		if err != nil {
			return exactjson.Value{}, err
		}
		return exact(whole), nil
	case form == wantData && !r.IsError && from.tool.OutputSchema != nil && isPresent(r.StructuredContent):
		return exact(r.StructuredContent), nil
	}
	var blocks []contentBlock
	_ = json.Unmarshal(r.Content, &blocks) // The SDK has decoded them already.
	if r.IsError {
		message := cmp.Or(unquote(r.text(blocks)), "The tool reported an error")
		return exactjson.Value{}, job.Errorf(job.CodeException, "[%s] %s", from, message)
	}
	if form == wantText {
		return exactjson.Value{JSON: r.text(blocks)}, nil
	}
	return r.data(blocks, from)
}

// data is for a result without the structured content of an output schema.
func (r toolResult) data(blocks []contentBlock, from target) (exactjson.Value, error) {
	isText := len(blocks) == 1 && blocks[0].Type == "text"
	if isText {
		if parsed, ok := parseText(blocks[0].Text); ok {
			return parsed, nil
		}
	}
	switch {
	case from.tool.OutputSchema != nil:
		const format = "[%s] The call was made, but its result lacks the structured content that the tool's schema " +
			"promises. Call the tool as .text(args) to get its text, which was: %.500s"
		return exactjson.Value{}, job.Errorf(job.CodeException, format, from, unquote(r.text(blocks)))
	case isText:
		return exactjson.Value{JSON: r.text(blocks)}, nil
	case len(blocks) == 0 && isPresent(r.StructuredContent):
		return exact(r.StructuredContent), nil
	}
	return exact(r.Content), nil
}

// parseText parses a JSON string's text if that is a JSON object or array, and parsing loses nothing.
// A bare number stays text, since "1.10" may be a version and "007" a code.
func parseText(quoted json.RawMessage) (_ exactjson.Value, ok bool) {
	if start := bytes.TrimLeft(quoted, `" `); len(start) == 0 || !strings.ContainsRune(`{[\`, rune(start[0])) {
		return exactjson.Value{}, false
	}
	text := []byte(strings.Trim(unquote(quoted), " \t\r\n"))
	if len(text) == 0 || text[0] != '{' && text[0] != '[' || !json.Valid(text) {
		return exactjson.Value{}, false
	}
	return exactjson.Encode(text)
}

// text returns a JSON string of the blocks' texts, each on its own line, or else of the structured
// content. The strings are joined without decoding, which would replace half of a surrogate pair.
func (r toolResult) text(blocks []contentBlock) json.RawMessage {
	var texts [][]byte
	for _, block := range blocks {
		for _, quoted := range []json.RawMessage{block.Text, block.Resource.Text} {
			if bytes.HasPrefix(quoted, []byte(`"`)) {
				texts = append(texts, quoted[1:len(quoted)-1])
			}
		}
	}
	if texts == nil && isPresent(r.StructuredContent) {
		quoted, _ := json.Marshal(string(r.StructuredContent)) // A string always marshals.
		return quoted
	}
	return bytes.Join([][]byte{nil, bytes.Join(texts, []byte(`\n`)), nil}, []byte(`"`))
}

func unquote(quoted json.RawMessage) (text string) {
	_ = json.Unmarshal(quoted, &text) // What is no string has no text.
	return text
}

// decodeExact decodes a value as encoding/json does, but with a json.Number for each large integer.
func decodeExact(value exactjson.Value) (decoded any) {
	var places any
	_, _ = json.Unmarshal(value.JSON, &decoded), json.Unmarshal(value.BigInts, &places)
	return withNumbers(decoded, places)
}

func withNumbers(value, places any) any {
	within, _ := places.(map[string]any)
	switch value := value.(type) {
	case string:
		if places == true {
			return json.Number(value)
		}
	case map[string]any:
		for key := range within {
			value[key] = withNumbers(value[key], within[key])
		}
	case []any:
		for key := range within {
			if i, err := strconv.Atoi(key); err == nil && i < len(value) {
				value[i] = withNumbers(value[i], within[key])
			}
		}
	}
	return value
}
