package router

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/jsandbox/jsandbox/internal/exactjson"
	"github.com/jsandbox/jsandbox/job"
)

// extensionPrefix is how assets/common/setup.ts marks the calls of a prelude.
const extensionPrefix = "extension:"

func checkFunctions(functions map[string]job.Function) *job.Error {
	for name, function := range functions {
		valid := name != "" && !unicode.IsDigit(rune(name[0])) &&
			!strings.ContainsFunc(name, func(c rune) bool {
				return c != '_' && c != '$' && !unicode.IsLetter(c) && !unicode.IsDigit(c)
			})
		if !valid || function == nil {
			return invalid("The function %q must not be nil, and its name must be a JavaScript identifier.", name)
		}
	}
	return nil
}

var valueModes = map[job.ValueMode]string{job.ReturnValue: "return", job.PrintValue: "print", job.ShowValue: "show"}

// describeSetup returns Setup of assets/common/setup.ts.
func (r *run) describeSetup() ([]byte, error) {
	var input *exactjson.Value
	if r.job.Input != nil {
		encoded, err := json.Marshal(r.job.Input)
		if err != nil {
			return nil, invalid("The job's input cannot be marshalled to JSON: %v.", err)
		}
		input = new(exactjson.EncodeGo(encoded))
	}
	return json.Marshal(struct {
		Input     *exactjson.Value `json:"input,omitzero"`
		Functions []string         `json:"functions,omitempty"`
		Value     string           `json:"value,omitempty"`
		Config    any              `json:"config,omitzero"`
		Cell      *cellSetup       `json:"cell,omitempty"`
	}{
		Input:     input,
		Functions: slices.Sorted(maps.Keys(r.job.Functions)),
		Value:     valueModes[r.job.Value],
		Cell:      r.describeCell(),
		Config:    r.extension.Config,
	})
}

// splitArguments refuses more than a call can have: tiny ones take many times the room of their text.
func splitArguments(list json.RawMessage) (args []json.RawMessage, ok bool) {
	const most = 1<<16 - 1
	if len(list) <= 2*most {
		err := json.Unmarshal(list, &args)
		return args, err == nil
	}
	var first [most + 1]json.RawMessage
	err := json.Unmarshal(list, &first)
	count := slices.IndexFunc(first[:], func(arg json.RawMessage) bool { return arg == nil })
	return slices.Clone(first[:max(count, 0)]), err == nil && count >= 0
}

// call runs a Go function for the guest, which may name any and pass anything.
func (a *attempt) call(ctx context.Context, name string, argsJSON json.RawMessage) (result json.RawMessage, err error) {
	function, pins := a.run.job.Functions[name], true
	if hidden, ok := strings.CutPrefix(name, extensionPrefix); ok {
		if a.Prelude == "" {
			return nil, errNoTools
		}
		if function = a.run.extension.Functions[hidden]; function == nil {
			function, pins = a.run.extension.Queries[hidden], false
		} else {
			a.run.beforeToolCall()
		}
	}
	args, ok := splitArguments(argsJSON)
	if function == nil || !ok {
		return nil, fmt.Errorf("%.100q is not a function of the host, or its arguments are malformed", name)
	}
	if pins {
		if err := a.pin("called a function of the host or a tool"); err != nil {
			return nil, err
		}
	}
	defer func() {
		if recovered := recover(); recovered != nil {
			a.run.config.Logger.Error("a Go function panicked", "function", name, "panic", recovered)
			result, err = nil, fmt.Errorf("the host's function %s panicked", name)
		}
	}()
	value, err := function(ctx, args)
	if err != nil {
		return nil, err
	}
	if result, err = json.Marshal(value); err != nil {
		return nil, fmt.Errorf("the result of the host's function %s is not JSON: %w", name, err)
	}
	if strings.HasPrefix(name, extensionPrefix) {
		return result, nil
	}
	return exactjson.EncodeGo(result).Bytes(), nil
}

// services are the extension's, behind the pin: a tool may be called over HTTP too.
func (a *attempt) services() map[int]http.Handler {
	pinning := maps.Clone(a.run.extension.Services)
	for port, handler := range a.run.extension.Services {
		pinning[port] = http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if request.Method != http.MethodGet && a.pin("called a tool") != nil {
				panic(http.ErrAbortHandler)
			}
			a.run.beforeToolCall()
			handler.ServeHTTP(w, request)
		})
	}
	return pinning
}
