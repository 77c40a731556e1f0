package web

import (
	"cmp"
	"path"
	"strconv"
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

// wget is curl under other flags and exit statuses.
func wget(p *proc.Process) {
	o := p.Options("q|quiet O|output-document= P|directory-prefix= header= post-data= post-file= U|user-agent= " +
		"T|timeout= t|tries= spider no-check-certificate no-verbose")
	address := p.Expect(o, 1, -1)[0]
	if len(o.Operands) > 1 {
		p.Lacks("wget with several URLs")
	}
	args := []string{"-gfL", "-A", o.Value("U", "Wget/1.21"), "--url", address}
	for _, option := range o.List {
		args = append(args, map[string][]string{
			"q": {"-s"}, "header": {"-H", option.Value}, "post-data": {"--data-raw", option.Value},
			"post-file": {"--data-binary", "@" + option.Value}, "no-check-certificate": {"-k"},
			"T": {"--connect-timeout", option.Value}, "P": {"--create-dirs"},
		}[option.Name]...)
	}
	if tries := p.Int(o.Value("t", "1")); tries > 1 {
		args = append(args, "--retry", strconv.Itoa(tries-1))
	}
	switch {
	case o.Has("spider"):
		args = append(args, "-I", "-o", "/dev/null")
	case o.Has("O"):
		args = append(args, "-o", o.Value("O", ""))
	default:
		args = append(args, "-o", freeName(p, o.Value("P", "."), address))
	}
	p.Args = args
	if curl(p); p.Status != 0 {
		p.Status = cmp.Or(map[int]int{22: 8, 47: 8, untrusted: 5, 3: 1}[p.Status], 4)
	}
}

// freeName returns the last name of a URL, with a number if a file has it.
func freeName(p *proc.Process, dir, address string) string {
	_, rest, _ := strings.Cut(strings.Replace(address, "://", "", 1), "/")
	rest, _, _ = strings.Cut(rest, "#")
	rest, query, asks := strings.Cut(rest, "?")
	_, base := path.Split(rest)
	if base == "" || base == "." || base == ".." {
		base = "index.html"
	}
	if asks {
		base += "?" + strings.ReplaceAll(query, "/", "%2F")
	}
	for name, n := proc.Join(dir, base), 1; ; name, n = proc.Join(dir, base+"."+strconv.Itoa(n)), n+1 {
		if _, err := p.Lstat(name); err != nil {
			return name
		}
	}
}
