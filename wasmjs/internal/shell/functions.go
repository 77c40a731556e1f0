package shell

import (
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// excerpt is a part of a script's source, which begins at the offset start.
type excerpt struct {
	text  string
	start int
}

// of returns the source of a statement, without the ; or & that ends it.
func (e excerpt) of(s *syntax.Stmt) excerpt {
	last := s.End()
	if s.Semicolon.IsValid() {
		last = s.Semicolon
	}
	end := min(max(int(last.Offset())-e.start, 0), len(e.text))
	start := min(max(int(s.Pos().Offset())-e.start, 0), end)
	return excerpt{e.text[start:end], e.start + start}
}

// function is a body with its source. It does not change.
type function struct {
	body *syntax.Stmt
	excerpt
}

// activation is a running function, and the line from which it was called.
type activation struct {
	name string
	line int
}

// An exported function travels in a variable with this prefix and suffix, as in bash.
const exportPrefix, exportSuffix = "BASH_FUNC_", "%%"

func (sh *shell) define(declaration *syntax.FuncDecl) {
	name, source := declaration.Name.Value, sh.code.of(declaration.Body)
	size := (treeBytes + 1) * len(source.text)
	if old := sh.functions[name]; old != nil {
		size -= (treeBytes + 1) * len(old.text)
	}
	sh.Keep(max(size, 0))
	source.text = sh.Clone(source.text)
	sh.functions[name] = &function{declaration.Body, source}
	if sh.variables[exportPrefix+name+exportSuffix] != nil {
		sh.exportFunction(name)
	}
}

func (sh *shell) undefine(name string) {
	delete(sh.functions, name)
	sh.discard(sh.put(exportPrefix+name+exportSuffix, nil))
}

func (sh *shell) exportFunction(name string) {
	v := sh.own(exportPrefix + name + exportSuffix)
	v.attributes, sh.environment = exported, nil
	v.store(first, "() "+sh.functions[name].text)
}

// importFunctions defines the exported functions. A variable that holds anything more than one of them is not run.
func (sh *shell) importFunctions(env map[string]string) {
	defer sh.Release(sh.Mark())
	for variable, value := range env {
		name, isFunction := strings.CutPrefix(variable, exportPrefix)
		if !isFunction {
			continue
		}
		name = strings.TrimSuffix(name, exportSuffix)
		sh.code = excerpt{text: name + " " + value}
		if file, err := syntax.NewParser().Parse(sh.sourceOf(sh.code.text), ""); err == nil && len(file.Stmts) == 1 {
			if declaration, ok := file.Stmts[0].Cmd.(*syntax.FuncDecl); ok && declaration.Name.Value == name {
				sh.define(declaration)
			}
		}
	}
}

func (sh *shell) call(f *function, args []string) int {
	params, size, frame, loops, code := sh.params, sh.paramsSize, sh.frame, sh.loops, sh.code
	sh.params, sh.paramsSize, sh.frame, sh.loops, sh.code = args[1:], 0, len(sh.shadowed), 0, f.excerpt
	sh.calls = append(sh.calls, activation{args[0], sh.line})
	sh.returnable++
	defer func() {
		sh.unshadow(sh.frame, true)
		sh.Keep(-sh.paramsSize)
		sh.params, sh.paramsSize, sh.frame, sh.loops, sh.code = params, size, frame, loops, code
		sh.calls, sh.flow = sh.calls[:len(sh.calls)-1], onward
		sh.returnable--
	}()
	sh.statement(f.body)
	return sh.status
}

// declareFunctions serves the flags -f and -F. It prints a function as it was written.
func (sh *shell) declareFunctions(flags string, list []assignment) (status int) {
	if unknown := strings.Trim(flags, "fFpx"); unknown != "" || strings.Contains(flags, "x") && len(list) == 0 {
		sh.Lacks("the flags -" + flags + " of declare and export")
	}
	var names []string
	for _, a := range list {
		names = append(names, a.Name.Value)
	}
	if len(list) == 0 {
		names = slices.Sorted(maps.Keys(sh.functions))
	}
	for _, name := range names {
		switch f := sh.functions[name]; {
		case f == nil && strings.Contains(flags, "x"):
			status = sh.complain("export: %s: not a function", name)
		case f == nil:
			status = 1
		case strings.Contains(flags, "x"):
			sh.exportFunction(name)
		case !strings.Contains(flags, "F"):
			sh.print(name + " () \n" + f.text + "\n")
		case len(list) == 0:
			sh.print("declare -f " + name + "\n")
		default:
			sh.print(name + "\n")
		}
	}
	return status
}
