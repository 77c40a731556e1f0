package source

import (
	"fmt"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
)

// esbuild runs on the host, where a stack overflow ends the process and nothing can stop a slow
// transform. These bound what it is given, far above what real code needs.
const (
	// maxNesting is far below maxDepth, since renaming in nested scopes takes cubic time.
	maxNesting = 200
	// maxHeight bounds the syntax tree, in which each link of a chain is a level too.
	maxHeight = 4000
	// maxLookups bounds the scopes that are searched for names. A var is copied into each one.
	maxLookups     = 2 << 20
	hoistingWeight = 16
	// maxExpansion bounds the bytes of output that inlined enum values and long names could make.
	maxExpansion = 32 << 20
	// maxRescanning bounds the bytes read to place diagnostics, each of which may scan all the code.
	// It also keeps the tokens under 100,000, too few to overflow a stack however esbuild groups them.
	maxRescanning = 1 << 33
	// maxIndentation is the estimate of indentation past which the output has none.
	maxIndentation = 4 << 20
)

// cost estimates from above what esbuild would spend on the code.
type cost struct {
	nesting, height, tokens, lookups int
	// longest is the size of the longest name or enum value.
	longest        int64
	hasStringEnums bool
}

func (c *cost) count(tok token, depth int) {
	c.tokens++
	c.nesting = max(c.nesting, depth)
	if tok.kind == tokenName || tok.kind == tokenPrivateName {
		c.lookups = min(c.lookups+depth, 2*maxLookups)
		c.longest = max(c.longest, int64(len(tok.text)))
	}
}

// beginChain starts to measure a run of operators or suffixes, each of which adds to the height
// of all that came before it in the run. endChain takes what it returns.
func (c *cost) beginChain(depth int) (outer int) {
	outer, c.height = c.height, depth
	return outer
}

func (c *cost) endChain(outer int) { c.height = max(c.height, outer) }

// countEnumMember allows for members that are joined from others, and so can double in size.
func (c *cost) countEnumMember(text string, references int) {
	c.hasStringEnums = c.hasStringEnums || strings.ContainsAny(text, "'\"`") || strings.Contains(text, "typeof")
	size := int64(len(text))
	if c.hasStringEnums && strings.ContainsAny(text, "+`") {
		size += int64(references) * c.longest
	}
	c.longest = min(max(c.longest, size), maxExpansion)
}

func (c *cost) check(size int) *failure {
	const subject = "code with enums, namespaces, parameter properties, decorators or using must be compiled, and this "
	var problem string
	switch tokens := int64(c.tokens); {
	case c.nesting > maxNesting:
		problem = fmt.Sprintf("is nested more than %d levels deep", maxNesting)
	case c.height > maxHeight:
		problem = fmt.Sprintf("has a chain of more than %d operators or calls", maxHeight)
	case c.lookups > maxLookups:
		problem = "has too many deeply nested names"
	case c.longest*tokens > maxExpansion:
		problem = "has names or enum values that are too long"
	case int64(size)*tokens > maxRescanning:
		problem = "is too large for that"
	default:
		return nil
	}
	return &failure{message: subject + problem, limit: true}
}

// compile passes the program through esbuild. A failure's offset is in p.Code as it then is.
func (p *Program) compile(found *findings, wantValue bool) *failure {
	if failed := found.cost.check(len(p.Code)); failed != nil {
		return failed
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
			found.hasParameterDecorators),
	})
	if len(result.Errors) > 0 {
		return esbuildFailure(p.Code, result.Errors[0])
	}
	p.Code = string(result.Code)
	p.rewrites = append(p.rewrites, sourceMap(result.Map))
	return nil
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
