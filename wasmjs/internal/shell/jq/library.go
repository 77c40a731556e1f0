package jq

import (
	"slices"
	"strings"

	"github.com/itchyny/gojq"
)

// library has the builtins that are written in jq. Each is compiled when a filter first uses it.
var library = map[string]string{
	"map/1":          `def map(f): [.[] | f];`,
	"map_values/1":   `def map_values(f): .[] |= f;`,
	"add/1":          `def add(f): [f] | add;`,
	"with_entries/1": `def with_entries(f): [to_entries[] | f] | from_entries;`,
	"del/1":          `def del(f): delpaths([path(f)]);`,
	"paths/0":        `def paths: path(.[]? | ..);`,
	"paths/1":        `def paths(f): path(.[]? | .. | select(f));`,
	"leaf_paths/0":   `def leaf_paths: paths(scalars);`,
	"pick/1":         `def pick(f): reduce (path(f) as $p | [$p, getpath($p)]) as [$p, $v] (null; setpath($p; $v));`,
	"walk/1":         `def walk(f): (arrays |= map(walk(f)) | objects |= map_values(walk(f))) | f;`,
	"recurse/0":      `def recurse: ..;`,
	"recurse/2":      `def recurse(f; keep): recurse(f | select(keep));`,
	"repeat/1":       `def repeat(f): recurse(f);`,
	"while/2":        `def while(keep; f): select(keep) | recurse(f; keep);`,
	"until/2":        `def until(done; f): recurse(select(done | not) | f) | select(done);`,
	"range/1":        `def range($end): range(0; $end; 1);`,
	"range/2":        `def range($start; $end): range($start; $end; 1);`,
	"first/0":        `def first: .[0];`,
	"last/0":         `def last: .[-1];`,
	"nth/1":          `def nth($n): .[$n];`,
	"first/1":        `def first(f): limit(1; f);`,
	"last/1":         `def last(f): reduce f as $x (null; $x);`,
	"nth/2":          `def nth($n; f): [limit($n + 1; f)][$n:][];`,
	"isempty/1":      `def isempty(f): [limit(1; f)] == [];`,
	"any/2":          `def any(f; holds): [limit(1; f | select(holds))] != [];`,
	"all/2":          `def all(f; holds): any(f; holds | not) | not;`,
	"any/1":          `def any(holds): any(.[]; holds);`,
	"all/1":          `def all(holds): all(.[]; holds);`,
	"any/0":          `def any: any(.[]; .);`,
	"all/0":          `def all: all(.[]; .);`,
	"in/1":           `def in($all): . as $key | $all | has($key);`,
	"inside/1":       `def inside($all): . as $part | $all | contains($part);`,
	"IN/1":           `def IN(f): IN(.; f);`,
	"IN/2":           `def IN(f; g): any(f == g; .);`,
	"INDEX/1":        `def INDEX(key): INDEX(.[]; key);`,
	"INDEX/2":        `def INDEX(f; key): [f | {(key | tostring): .}] | add // {};`,
	"index/1":        `def index($x): indices($x)[0];`,
	"rindex/1":       `def rindex($x): indices($x)[-1];`,
	"sort/0":         `def sort: sort_by(.);`,
	"unique/0":       `def unique: unique_by(.);`,
	"min/0":          `def min: min_by(.);`,
	"max/0":          `def max: max_by(.);`,
	"unique_by/1":    `def unique_by(f): [group_by(f)[][0]];`,
	"flatten/0":      `def flatten: flatten(infinite);`,
	"transpose/0":    `def transpose: [range(map(length) | max // 0) as $i | map(.[$i])];`,
	"combinations/0": `def combinations: reduce .[] as $set ([[]]; [.[] as $start | $start + ($set[] | [.])]) | .[];`,
	"combinations/1": `def combinations($n): [range($n) as $_ | .] | combinations;`,
	"values/0":       `def values: select(. != null);`,
	"nulls/0":        `def nulls: select(. == null);`,
	"booleans/0":     `def booleans: select(type == "boolean");`,
	"numbers/0":      `def numbers: select(type == "number");`,
	"strings/0":      `def strings: select(type == "string");`,
	"arrays/0":       `def arrays: select(type == "array");`,
	"objects/0":      `def objects: select(type == "object");`,
	"iterables/0":    `def iterables: arrays, objects;`,
	"scalars/0":      `def scalars: select(. < []);`,
	"toarray/0":      `def toarray: arrays // [.];`,
	"env/0":          `def env: $ENV;`,
	"error/0":        `def error: error(.);`,
	"halt_error/0":   `def halt_error: halt_error(5);`,
	"debug/1":        `def debug(f): (f | debug | empty), .;`,
	"tostream/0": `def tostream: def events($at): if (iterables | length > 0) // false then keys_unsorted as $keys
		| ($keys[] as $key | .[$key] | events($at + [$key])), [$at + $keys[-1:]] else [$at, .] end; events([]);`,
	"test/1":    `def test($re): if $re | type == "array" then test($re[0]; $re[1]) else test($re; null) end;`,
	"match/1":   `def match($re): if $re | type == "array" then match($re[0]; $re[1]) else match($re; null) end;`,
	"capture/1": `def capture($re): capture($re; null);`,
	"capture/2": `def capture($re; $flags): match($re; $flags).captures | map(select(.name) | {(.name): .string})
		| add // {};`,
	"scan/1": `def scan($re): scan($re; null);`,
	"scan/2": `def scan($re; $flags): match($re; "g" + $flags)
		| (select(.captures[0]).captures | map(.string)) // .string;`,
	"splits/1":          `def splits($re): split($re; null)[];`,
	"splits/2":          `def splits($re; $flags): split($re; $flags)[];`,
	"sub/2":             `def sub($re; f): sub($re; f; null);`,
	"gsub/2":            `def gsub($re; f): sub($re; f; "g");`,
	"gsub/3":            `def gsub($re; f; $flags): sub($re; f; "g" + $flags);`,
	"todate/0":          `def todate: strftime("%FT%TZ");`,
	"todateiso8601/0":   `def todateiso8601: todate;`,
	"fromdate/0":        `def fromdate: strptime("%Y-%m-%dT%H:%M:%SZ") | mktime;`,
	"fromdateiso8601/0": `def fromdateiso8601: fromdate;`,
}

// absent names the builtins that jq has and this package has not.
var absent = strings.Fields("JOIN acosh asinh atanh bsearch builtins copysign drem expm1 fdim finites fma fmod " +
	"format frexp fromstream gamma get_search_list have_decnum have_literal_numbers hypot " +
	"input_line_number isnormal ldexp lgamma localtime log1p logb modf modulemeta nearbyint normals rint scalb " +
	"significand skip tgamma toboolean trimstr truncate_stream")

func (e *engine) builtin(name string) *function {
	if f := e.defined[name]; f != nil {
		return f
	}
	if bare, _, _ := strings.Cut(name, "/"); slices.Contains(absent, bare) && library[name] == "" {
		e.Lacks("the function " + name + " of jq")
	} else if library[name] == "" {
		e.refuse(name + " is not defined")
	}
	e.Burn(5000)
	query, _ := gojq.Parse(library[name])
	e.defined[name] = &function{}
	e.define(e.defined[name], query.FuncDefs[0], nil)
	return e.defined[name]
}
