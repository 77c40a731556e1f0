// Package source turns the code that a caller sent into the program that both backends run.
//
// One pass of a parser that builds no tree finds out what the code is, and where its types and its
// top-level returns are. Plain JavaScript then stays as it is, and types are overwritten with
// spaces, as Node does it. Only syntax that must be compiled (enums, namespaces, parameter
// properties, decorators, using) goes to esbuild, once that pass has shown it to be safe there.
package source

import (
	"path"
	"slices"

	"github.com/jsandbox/jsandbox/job"
)

const scriptName = "/workspace/index.js"

// Options say how to prepare a script.
type Options struct {
	// Value, unless it is job.IgnoreValue, makes a top-level return or a last expression hand its
	// value to the global __jsandboxReturn.
	Value job.ValueMode
	// CommonJS is for code whose file's name says so. It runs as that, unless it has the syntax of a module.
	CommonJS bool
	// Limits may be nil.
	Limits Limits
}

// Program is JavaScript that is ready to run. It is immutable.
type Program struct {
	Code string
	// Module reports an ES module. Otherwise the program is CommonJS.
	Module bool
	// UsesRequire reports that the program refers to require.
	UsesRequire bool
	// EndsInValue reports a top-level return with a value, or a last statement that is an expression.
	EndsInValue bool
	// Imports lists the literal specifiers of import and require, once each.
	Imports []string
	// Cell is nil unless the program is from [PrepareCell].
	Cell *Cell

	// rewrites are the steps that moved code, first to last.
	rewrites []rewrite
}

// rewrite is a step that moved code. It maps a position in its output to one in its input.
type rewrite interface {
	origin(position) position
}

// Prepare readies a script. Its errors are *job.Error, of the code syntax or limit, or come from Limits.
func Prepare(code string, opts Options) (*Program, error) {
	return prepare(scriptName, code, opts, false)
}

// StripTypes readies a .ts, .mts or .cts file that a script wrote. Its errors are those of Prepare.
func StripTypes(name, code string, limits Limits) (*Program, error) {
	return prepare(name, code, Options{Value: job.IgnoreValue, Limits: limits}, false)
}

func prepare(name, code string, opts Options, isCell bool) (*Program, error) {
	if opts.Limits == nil {
		opts.Limits = noLimits{}
	}
	mode, limits := opts.Value, opts.Limits
	wantValue := mode != job.IgnoreValue || isCell
	if err := limits.Reserve(parserMemory * int64(len(code))); err != nil {
		return nil, err
	}
	code = unwrap(code)
	found, failed := parse(code, dialect{types: true, value: wantValue, cell: isCell}, limits)
	if failed != nil {
		// A few comparisons and conditionals only look like TypeScript.
		var notPlain *failure
		if found, notPlain = parse(code, dialect{value: wantValue, cell: isCell}, limits); notPlain != nil {
			if notPlain.stopped != nil {
				return nil, notPlain.stopped
			}
			return nil, failed.report(name, code)
		}
	}
	found.commonJS = found.commonJS || opts.CommonJS
	program := &Program{Code: code, Module: found.isModule(name), UsesRequire: found.usesRequire}
	program.EndsInValue = slices.ContainsFunc(found.exits(), func(e exit) bool { return e.value.end > e.value.start })
	if program.Module && !wantValue && len(found.returns) > 0 {
		illegal := &failure{offset: found.returns[0].start, message: "Illegal return statement"}
		illegal.hint = "A module cannot return: pass the value to console.log()."
		return nil, illegal.report(name, code)
	}
	compiled := found.needsCompiler
	if isCell {
		found.keepUnusedImports()
	}
	if compiled || len(found.erasures) > 0 {
		var err error
		if found, err = program.removeTypeScript(name, found, wantValue, limits); err != nil {
			return nil, err
		}
	}
	program.Imports = distinct(found.specifiers)
	if isCell {
		return program, program.makeCell(name, code, compiled, opts)
	}
	var edits []edit
	if mode == job.PrintValue {
		edits = entryEdits(program.Code, found)
	}
	if wantValue && edits == nil {
		edits = valueEdits(program.Code, found, program.Module)
	}
	program.apply(edits)
	return program, nil
}

// removeTypeScript makes the program plain JavaScript, and returns what is found in that.
func (p *Program) removeTypeScript(name string, found *findings, wantValue bool, limits Limits) (*findings, error) {
	sent := p.Code
	var failed *failure
	if found.needsCompiler {
		failed = p.compile(found, wantValue, limits)
	} else {
		p.Code = splice(p.Code, append(found.blanks(p.Code), found.typeOnlyImports(p.Code)...))
	}
	if failed == nil {
		found, failed = parse(p.Code, dialect{marked: found.needsCompiler, value: wantValue}, limits)
	}
	if failed != nil {
		failed.offset = offsetOf(sent, p.origin(positionOf(p.Code, failed.offset)))
		return nil, failed.report(name, sent)
	}
	return found, nil
}

func (f *findings) isModule(name string) bool {
	switch path.Ext(name) {
	case ".mts":
		return true
	case ".cts":
		return false
	}
	return f.moduleSyntax || !f.commonJS
}

func (p *Program) apply(edits []edit) {
	if len(edits) == 0 {
		return
	}
	before := p.Code
	p.Code = splice(before, edits)
	p.rewrites = append(p.rewrites, &edited{before: before, after: p.Code, edits: edits})
}

// Position maps a position in Code to the code as sent. Both count from 1, and columns are in
// UTF-16 units, as V8 counts them.
func (p *Program) Position(line, column int) (int, int) {
	at := p.origin(position{line, column})
	return at.line, at.column
}

// Mapped reports whether Position changes anything.
func (p *Program) Mapped() bool { return len(p.rewrites) > 0 }

func (p *Program) origin(at position) position {
	for _, step := range slices.Backward(p.rewrites) {
		at = step.origin(at)
	}
	return at
}

func distinct(texts []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(texts, func(text string) bool {
		repeated := seen[text]
		seen[text] = true
		return repeated
	})
}
