// Package assets holds the TypeScript that runs inside guests: the Node layer of the embedded
// engine (node), the tool proxy (tools), the container's agent (agent), and the code that both
// backends run (common). The sources are embedded, and esbuild strips or bundles them when they are first needed, so
// building needs only Go. The package is for jsandbox's own packages, and may change in any release.
package assets

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"github.com/evanw/esbuild/pkg/api"
)

//go:embed agent node common tools
var files embed.FS

// Files returns the sources, by paths such as "node/fs.ts".
func Files() fs.FS { return files }

// Strip returns one source as a JavaScript module, with its names and imports unchanged.
func Strip(name string) (string, error) {
	text, err := files.ReadFile(name)
	if err != nil {
		return "", err
	}
	result := api.Transform(string(text), api.TransformOptions{
		Loader:           api.LoaderTS,
		Sourcefile:       name,
		MinifyWhitespace: true,
		Charset:          api.CharsetUTF8,
	})
	return string(result.Code), joinMessages(result.Errors)
}

// Bundle returns entry and all that it imports as one JavaScript expression, whose value is the
// entry's exports. Imports of "node:" modules become calls of require.
func Bundle(entry string) (string, error) {
	result := api.Build(api.BuildOptions{
		EntryPoints:      []string{entry},
		Bundle:           true,
		Format:           api.FormatCommonJS,
		Platform:         api.PlatformNeutral,
		Target:           api.ES2022,
		MinifyWhitespace: true,
		Plugins:          []api.Plugin{{Name: "assets", Setup: loadEmbedded}},
	})
	if err := joinMessages(result.Errors); err != nil {
		return "", err
	}
	return "((module)=>{'use strict';" + string(result.OutputFiles[0].Contents) + "return module.exports})({})", nil
}

func loadEmbedded(build api.PluginBuild) {
	build.OnResolve(api.OnResolveOptions{Filter: ".*"}, func(args api.OnResolveArgs) (api.OnResolveResult, error) {
		if args.Kind != api.ResolveEntryPoint && args.Path[0] != '.' {
			return api.OnResolveResult{Path: args.Path, External: true}, nil
		}
		return api.OnResolveResult{Path: path.Join(path.Dir(args.Importer), args.Path), Namespace: "assets"}, nil
	})
	build.OnLoad(api.OnLoadOptions{Filter: ".*"}, func(args api.OnLoadArgs) (api.OnLoadResult, error) {
		text, err := files.ReadFile(args.Path)
		return api.OnLoadResult{Contents: new(string(text)), Loader: api.LoaderTS}, err
	})
}

func joinMessages(messages []api.Message) error {
	var all []error
	for _, message := range messages {
		if at := message.Location; at != nil {
			message.Text = fmt.Sprintf("%s:%d: %s", at.File, at.Line, message.Text)
		}
		all = append(all, errors.New(message.Text))
	}
	return errors.Join(all...)
}
