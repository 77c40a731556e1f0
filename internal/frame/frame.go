// Package frame reads JSON-RPC messages that come one to a line, from clients and from upstream
// servers, and builds the error responses to messages that cannot be read.
package frame

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/jsandbox/jsandbox/internal/option"
)

// ReadLine returns the next line, trimmed. Of a line over limit bytes it keeps only enough for
// [TooLarge] to find the id.
func ReadLine(in *bufio.Reader, limit int) (line []byte, tooLong bool, err error) {
	var outer outline
	for {
		chunk, err := in.ReadSlice('\n')
		if tooLong {
			outer.add(chunk)
		} else if line = append(line, chunk...); len(bytes.TrimRight(line, "\r\n")) > limit || len(line) > limit+2 {
			outer.add(line)
			line, tooLong = nil, true
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case err != nil && (!errors.Is(err, io.EOF) || len(line) == 0 && !tooLong):
			return nil, false, err
		case tooLong:
			return outer.text, true, nil
		}
		return Trim(line), false, nil
	}
}

// Trim removes white space, and the byte-order mark that Windows shells put before piped text.
func Trim(data []byte) []byte {
	return bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff")))
}

// Decode reads one message. Unlike the SDK's decoder, it refuses text after the message.
func Decode(data []byte) (_ jsonrpc.Message, ok bool) {
	if !json.Valid(data) {
		return nil, false
	}
	message, err := jsonrpc.DecodeMessage(data)
	return message, err == nil
}

// Malformed returns the answer to data that [Decode] could not read.
func Malformed(data []byte) []byte {
	var syntax *json.SyntaxError
	if err := json.Unmarshal(data, new(json.RawMessage)); errors.As(err, &syntax) {
		return Refusal(data, jsonrpc.CodeParseError,
			fmt.Sprintf("the message is not valid JSON: %v, at byte %d", err, syntax.Offset))
	}
	return Refusal(data, jsonrpc.CodeInvalidRequest,
		`the message must be an object with "jsonrpc": "2.0", a "method" and a string or number for any "id", `+
			`nested at most 1000 deep`)
}

// TooLarge returns the answer to a request of more than limit bytes, of which data is a part.
func TooLarge(data []byte, limit int) []byte {
	setting := option.Name{Option: "Limits.Request", Flag: "max-request"}
	message := fmt.Sprintf("the request is over the limit of %d bytes (%s)", limit, setting)
	return Refusal(data, jsonrpc.CodeInvalidRequest, message)
}

// Refusal returns an error response. It has the id of the request in data if that can be found,
// since a client would otherwise wait for its answer forever.
func Refusal(data []byte, code int64, message string) []byte {
	answer, _ := json.Marshal(struct { // All of its fields marshal.
		Version string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id"`
		Error   jsonrpc.Error   `json:"error"`
	}{"2.0", idOf(data), jsonrpc.Error{Code: code, Message: message}})
	return answer
}

func idOf(data []byte) json.RawMessage {
	var outer outline
	outer.add(data)
	var request struct{ ID json.RawMessage }
	if json.Unmarshal(outer.text, &request) != nil || len(request.ID) == 0 {
		return nil
	}
	if first := request.ID[0]; first != '"' && first != '-' && (first < '0' || first > '9') {
		return nil
	}
	return request.ID
}

// outline keeps the outermost level of a JSON text: {"id":1,"params":{}}.
type outline struct {
	text              []byte
	depth             int
	inString, escaped bool
}

func (o *outline) add(chunk []byte) {
	const most = 4 << 10
	for _, b := range chunk {
		before := o.depth
		switch {
		case o.escaped:
			o.escaped = false
		case o.inString:
			o.escaped, o.inString = b == '\\', b != '"'
		case b == '"':
			o.inString = true
		case b == '{' || b == '[':
			o.depth++
		case b == '}' || b == ']':
			o.depth--
		}
		if min(before, o.depth) <= 1 && len(o.text) < most {
			o.text = append(o.text, b)
		}
	}
}
