package jsandbox_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox"
)

func Example() {
	result, err := jsandbox.Run(context.Background(), `console.log([1, 2, 3].map((n) => n * 2))`)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(result.Stdout)
	// Output: [ 2, 4, 6 ]
}

// A job carries input, files and Go functions in, and a value and files out.
func ExampleSandbox_Run() {
	var sandbox jsandbox.Sandbox
	defer sandbox.Close()

	result, err := sandbox.Run(context.Background(), jsandbox.Job{
		Code: `
			import { readFileSync, writeFileSync } from 'node:fs';
			const names: string[] = readFileSync('names.txt', 'utf8').split('\n');
			const loud = await Promise.all(names.map((name) => shout(name)));
			writeFileSync('greeting.txt', input.greeting + ' ' + loud.join(' and '));
			return { count: names.length };`,
		Input: map[string]string{"greeting": "Hello"},
		Files: map[string][]byte{"names.txt": []byte("north\nsouth")},
		Functions: map[string]jsandbox.Function{
			"shout": func(_ context.Context, args []json.RawMessage) (any, error) {
				var text string
				if len(args) != 1 || json.Unmarshal(args[0], &text) != nil {
					return nil, fmt.Errorf("shout takes one string")
				}
				return strings.ToUpper(text), nil
			},
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(result.Value))
	fmt.Println(result.Files[0].Path, "holds", string(result.Files[0].Content))
	// Output:
	// {"count":2}
	// greeting.txt holds Hello NORTH and SOUTH
}

// A script's failure is data, with what it printed before.
func ExampleSandbox_Run_failure() {
	var sandbox jsandbox.Sandbox
	defer sandbox.Close()

	result, err := sandbox.Run(context.Background(), jsandbox.Job{
		Code:   `console.log('starting'); for (;;) {}`,
		Limits: jsandbox.Limits{Fuel: 1_000_000, Timeout: time.Minute},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(result.Stdout)
	fmt.Println(result.Error.Code, "-", result.Error.Message)
	// Output:
	// starting
	// fuel - The script ran out of fuel: the limit is 1000000.
}

// A session's files last from one run to the next.
func ExampleSandbox_OpenSession() {
	var sandbox jsandbox.Sandbox
	defer sandbox.Close()
	ctx := context.Background()

	session, err := sandbox.OpenSession(ctx, jsandbox.SessionOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer session.Close()
	for range 3 {
		result, err := session.Run(ctx, jsandbox.Job{Code: `
			const fs = require('fs');
			fs.appendFileSync('tally', '|');
			console.log(fs.readFileSync('tally', 'utf8'));`})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Print(result.Stdout)
	}
	// Output:
	// |
	// ||
	// |||
}
