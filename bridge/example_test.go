package bridge_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/bridge"
)

func Example() {
	config, err := bridge.LoadConfig("~/.meta-mcp/servers.json")
	if err != nil {
		log.Fatal(err)
	}
	upstreams, err := bridge.New(config, bridge.Options{
		Approve: func(_ context.Context, call bridge.Call) error {
			if strings.HasPrefix(call.Tool, "write_") {
				return errors.New("this run is read-only")
			}
			return nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer upstreams.Close()
	tools, err := upstreams.Toolset("filesystem")
	if err != nil {
		log.Fatal(err)
	}
	var sandbox jsandbox.Sandbox
	defer sandbox.Close()

	executor := bridge.Executor{Sandbox: &sandbox, Tools: tools}
	result, err := executor.Execute(context.Background(), `filesystem.listDirectory({ path: "." })`, 10*time.Second)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(result.Stdout)
}

func ExampleBridge_Listen() {
	upstreams, err := bridge.New(bridge.Config{Servers: []bridge.Server{{Name: "docs",
		URL: "https://mcp.example.com/mcp"}}}, bridge.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer upstreams.Close()
	server, err := upstreams.Listen(bridge.HTTPOptions{Address: "127.0.0.1:3000"})
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	fmt.Println(server.URL(), server.Token())
}

func ExampleWrapper() {
	module := bridge.Wrapper("weather", &mcp.Tool{
		Name:        "get-forecast",
		Description: "Tomorrow's weather.",
		InputSchema: map[string]any{"type": "object", "required": []string{"city"},
			"properties": map[string]any{"city": map[string]any{"type": "string"}}},
	})
	fmt.Print(module[strings.Index(module, "export type"):])
	// Output:
	// export type GetForecastInput = {
	//   city: string;
	// };
	//
	// /** Tomorrow's weather. */
	// export function get_forecast(args: GetForecastInput): Promise<string | object> {
	//   return $call("get-forecast", args, "data");
	// }
	// get_forecast.text = (args: GetForecastInput): Promise<string> => $call("get-forecast", args, "text");
}
