package modules

import (
	"path"
	"slices"
	"strings"
)

// excluded is how a null target ends the search among conditions.
const excluded = "\x00"

func (q request) resolveExports(m *manifest, subpath string) (string, error) {
	table := m.exports
	if !table.isObject || len(table.keys) > 0 && !strings.HasPrefix(table.keys[0], ".") {
		table = &target{isObject: true, keys: []string{"."}, values: []*target{table}}
	}
	if file, err := q.lookUp(m, table, subpath); file != "" || err != nil {
		return file, err
	}
	where := path.Join(m.dir, "package.json")
	if q.condition == "import" {
		where += " imported from " + q.parent
	}
	if subpath == "." {
		return "", failure("ERR_PACKAGE_PATH_NOT_EXPORTED", `No "exports" main defined in %s`, where)
	}
	return "", failure("ERR_PACKAGE_PATH_NOT_EXPORTED", `Package subpath '%s' is not defined by "exports" in %s`,
		subpath, where)
}

func (q request) resolveImports(scope *manifest) (string, error) {
	where := ""
	if scope != nil {
		where = " in package " + path.Join(scope.dir, "package.json")
		if scope.imports != nil {
			if file, err := q.lookUp(scope, scope.imports, q.specifier); file != "" || err != nil {
				return file, err
			}
		}
	}
	return "", typeFailure("ERR_PACKAGE_IMPORT_NOT_DEFINED",
		`Package import specifier "%s" is not defined%s imported from %s`, q.specifier, where, q.parent)
}

// lookUp takes the exact key, or else the pattern with the longest start.
func (q request) lookUp(m *manifest, table *target, wanted string) (string, error) {
	best, filling := slices.Index(table.keys, wanted), ""
	if best < 0 {
		longestStart := -1
		for i, key := range table.keys {
			start, end, isPattern := strings.Cut(key, "*")
			matches := isPattern && len(wanted) >= len(key) && strings.HasPrefix(wanted, start) &&
				strings.HasSuffix(wanted, end)
			if matches &&
				(len(start) > longestStart || len(start) == longestStart && len(key) > len(table.keys[best])) {
				best, longestStart, filling = i, len(start), wanted[len(start):len(wanted)-len(end)]
			}
		}
	}
	if best < 0 {
		return "", nil
	}
	file, err := q.follow(m, table.values[best], filling)
	return strings.TrimPrefix(file, excluded), err
}

func (q request) follow(m *manifest, t *target, filling string) (string, error) {
	if t.isNull() {
		return excluded, nil
	}
	if err := q.Meter.Burn(0); err != nil {
		return "", err
	}
	if t.path != nil {
		if len(*t.path)+strings.Count(*t.path, "*")*len(filling) > maxPathLength {
			return "", failure("ERR_INVALID_PACKAGE_TARGET",
				"The target for '%s' in the package config %s is too long for a path",
				q.specifier, path.Join(m.dir, "package.json"))
		}
		return q.followPath(m, strings.ReplaceAll(*t.path, "*", filling))
	}
	var last error
	for i, value := range t.values {
		if t.isObject &&
			!slices.Contains([]string{"default", "node", "node-addons", "module-sync", q.condition}, t.keys[i]) {
			continue
		}
		file, err := q.follow(m, value, filling)
		if t.isObject && err != nil || file != "" {
			return file, err
		}
		last = err
	}
	return "", last
}

func (q request) followPath(m *manifest, to string) (string, error) {
	inside, isLocal := strings.CutPrefix(to, "./")
	segments := strings.Split(inside, "/")
	if isLocal && !slices.Contains(segments, "..") && !slices.Contains(segments, "node_modules") {
		return q.importedFile(path.Join(m.dir, inside))
	}
	if strings.HasPrefix(q.specifier, "#") && !isRelative(to) && !path.IsAbs(to) && !strings.HasPrefix(to, "#") {
		other := request{q.Resolver, to, path.Join(m.dir, "package.json"), q.condition, Search{}}
		return other.remembered(request.resolveBare)
	}
	return "", failure("ERR_INVALID_PACKAGE_TARGET", `Invalid target "%s" for '%s' in the package config %s`,
		to, q.specifier, path.Join(m.dir, "package.json"))
}
