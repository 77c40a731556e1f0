package shell

import (
	"slices"
	"strconv"
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

// setLetters has the letter of each of setNames that has one.
const setLetters = "aefnuxCEhm"

var (
	setNames = []string{
		"allexport", "errexit", "noglob", "noexec", "nounset", "xtrace", "noclobber", "errtrace", "hashall", "monitor",
		"pipefail",
	}
	shoptNames = []string{
		"dotglob", "extglob", "failglob", "globstar", "inherit_errexit", "nocaseglob", "nocasematch", "nullglob",
	}
)

func (sh *shell) optionLetters() (letters string) {
	for i := range setLetters {
		if sh.options[setNames[i]] {
			letters += setLetters[i : i+1]
		}
	}
	return letters
}

// setOptions applies the flags of set or sh. It returns the other arguments, which of the extra letters it
// met, and whether "--" ended the flags.
func (sh *shell) setOptions(args []string, extra string) (rest []string, met string, ended bool) {
	for len(args) > 0 && args[0] != "" && (args[0][0] == '-' || args[0][0] == '+') {
		flag := args[0]
		if args = args[1:]; flag == "--" || flag == "-" {
			return args, met, flag == "--"
		}
		for _, letter := range flag[1:] {
			switch i := strings.IndexRune(setLetters, letter); {
			case i >= 0:
				sh.options[setNames[i]] = flag[0] == '-'
			case strings.ContainsRune(extra, letter):
				met += string(letter)
			case letter == 'o' && len(args) > 0:
				if !slices.Contains(setNames, args[0]) {
					sh.Lacks("the shell's option " + args[0])
				}
				sh.options[args[0]], args = flag[0] == '-', args[1:]
			default:
				sh.Lacks("the shell's flag " + flag)
			}
		}
	}
	return args, met, false
}

func (sh *shell) setBuiltin(args []string) int {
	if len(args) == 1 {
		for _, name := range sh.names() {
			if v := sh.variables[name]; v.set && !v.isArray() {
				sh.print(name + "=" + sh.quote(v.text) + "\n")
			}
		}
	}
	if params, _, ended := sh.setOptions(args[1:], ""); len(params) > 0 || ended {
		size := sizeOf(params)
		sh.Keep(size - sh.paramsSize)
		sh.params, sh.paramsSize = sh.mapItems(params, strings.Clone), size
	}
	return 0
}

func (sh *shell) shopt(p *proc.Process) {
	o := p.Options("+ s u q")
	names := o.Operands
	if len(names) == 0 && !o.Has("s", "u") {
		names = shoptNames
	}
	for _, name := range names {
		if !slices.Contains(shoptNames, name) {
			p.Lacks("the shell's option " + name)
		}
		if o.Has("s", "u") {
			sh.options[name] = o.Has("s")
			continue
		}
		if !o.Has("q") {
			p.Printf("%-15s\t%s\n", name, map[bool]string{true: "on", false: "off"}[sh.options[name]])
		}
		if !sh.options[name] && len(o.Operands) > 0 {
			p.Status = 1
		}
	}
}

func (sh *shell) getopts(p *proc.Process) {
	if len(p.Args) < 2 {
		p.Fatal("usage: getopts optstring name [arg ...]")
	}
	spec, silent := strings.CutPrefix(p.Args[0], ":")
	args := sh.params
	if len(p.Args) > 2 {
		args = p.Args[2:]
	}
	next, _ := strconv.Atoi(sh.value("OPTIND"))
	next, offset := max(next, 1), max(sh.optionIndex, 1)
	result := "?"
	sh.discard(sh.put("OPTARG", nil))
	defer func() {
		sh.setNamed(p.Args[1], result)
		sh.set("OPTIND", strconv.Itoa(next))
		sh.optionIndex = offset
	}()
	if next > len(args) || len(args[next-1]) <= offset || args[next-1][0] != '-' || args[next-1] == "--" {
		if p.Status = 1; next <= len(args) && args[next-1] == "--" {
			next++
		}
		return
	}
	letter, rest := args[next-1][offset:offset+1], args[next-1][offset+1:]
	needsValue := strings.Contains(spec, letter+":")
	if offset++; rest == "" || needsValue {
		next, offset = next+1, 1
	}
	problem := ""
	switch {
	case letter == ":" || !strings.Contains(spec, letter):
		problem = "illegal option"
	case needsValue && rest == "" && next > len(args):
		if problem = "option requires an argument"; silent {
			result = ":"
		}
	case needsValue && rest == "":
		rest, next = args[next-1], next+1
		fallthrough
	case needsValue:
		sh.set("OPTARG", rest)
	}
	if problem == "" {
		result = letter
	} else if silent {
		sh.set("OPTARG", letter)
	} else {
		p.Note("%s -- %s", problem, letter)
	}
}
