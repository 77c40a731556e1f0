package source

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
)

// compile passes the program through esbuild. A failure's offset is in p.Code as it then is.
func (p *Program) compile(found *findings, wantValue bool, limits Limits) *failure {
	if failed := found.cost.check(len(p.Code), limits.TimeLeft()); failed != nil {
		return failed
	}
	if err := limits.Reserve(found.cost.worstMemory()); err != nil {
		return &failure{stopped: err}
	}
	edits := found.typeOnlyImports(p.Code)
	if wantValue {
		edits = append(edits, markExits(found.exits())...)
	}
	p.apply(append(edits, pinSlashes(p.Code, found.slashes)...))

	result := api.Transform(p.Code, api.TransformOptions{
		Loader:           api.LoaderTS,
		LogLevel:         api.LogLevelSilent,
		Sourcemap:        api.SourceMapExternal,
		SourcesContent:   api.SourcesContentExclude,
		KeepNames:        true,
		MinifyWhitespace: found.cost.nesting*found.cost.tokens > maxIndentation,
		Supported:        map[string]bool{"using": false, "decorators": false},
		TsconfigRaw: fmt.Sprintf(`{"compilerOptions":{"verbatimModuleSyntax":true,"experimentalDecorators":%t}}`,
			found.wantsExperimentalDecorators(p.Code)),
	})
	if len(result.Errors) > 0 {
		return esbuildFailure(p.Code, result.Errors[0])
	}
	p.Code = string(result.Code)
	p.rewrites = append(p.rewrites, sourceMap(result.Map))
	return nil
}

var asksForExperimental = regexp.MustCompile(`(?m)^// *@experimentalDecorators(?:: *true)? *\r?$`)

// wantsExperimentalDecorators tells TypeScript's older decorators from the standard's, as there is no tsconfig.json
// to say. They differ in where they may stand, and in the types of their parameters.
func (f *findings) wantsExperimentalDecorators(code string) bool {
	if f.hasParameterDecorators || asksForExperimental.MatchString(code) {
		return true
	}
	older := false
	for _, name := range f.typeNames {
		switch name {
		case "PropertyDescriptor", "TypedPropertyDescriptor", "MethodDecorator", "PropertyDecorator":
			older = true
		}
		if strings.HasSuffix(name, "DecoratorContext") {
			return false
		}
	}
	return older
}

// markExits disguises returns as throw statements, since esbuild refuses them in a module.
func markExits(exits []exit) []edit {
	const marker = "throw " + returnFunction + ","
	edits := make([]edit, len(exits))
	for i, e := range exits {
		edits[i] = edit{span: span{e.start, e.value.start}, text: marker}
		if e.value.start == e.value.end {
			edits[i] = edit{span: e.span, text: marker + "void 0;"}
		}
	}
	return edits
}

// pinSlashes leaves esbuild no other way to read a "/" than ours, so that it can find no code in
// what we took for text. After "(" a slash is no division, and before a line break it starts no
// regular expression.
func pinSlashes(code string, slashes []span) []edit {
	var edits []edit
	for _, at := range slashes {
		if text := code[at.start:at.end]; text == "/" || text == "/=" {
			edits = append(edits, insert(at.end, "\n"))
		} else {
			edits = append(edits, insert(at.start, "("), insert(at.end, ")"))
		}
	}
	return edits
}

func esbuildFailure(code string, message api.Message) *failure {
	failed := &failure{message: firstRunes(message.Text, 200)}
	if at := message.Location; at != nil {
		failed.offset = min(offsetOf(code, position{at.Line, 1})+at.Column, len(code))
	}
	return failed
}
