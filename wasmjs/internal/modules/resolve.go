// Package modules resolves imports and requires by Node's documented rules. It also finds the format of a
// file, and the names that a CommonJS module exports, which it reads from the module's tokens without running it.
//
// A [Resolver] reads through one job's view of the workspace. Results that depend only on installed packages are
// kept in a [Memo] that all jobs share.
package modules

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

// Resolver resolves for one job.
type Resolver struct {
	FS   *workspace.FS
	Memo *Memo
	// Meter is charged memory but no fuel, which must not depend on what Memo holds.
	Meter hostcall.Meter
	// IsBuiltin knows Node's modules, by their names with or without "node:".
	IsBuiltin func(name string) bool
}

// request is one import or require.
type request struct {
	*Resolver
	specifier, parent string
	// condition is "import" or "require".
	condition string
	Search
}

// Search is how a script has changed the places where require looks. A nil list means the usual one.
type Search struct {
	// Endings are added in turn to a name that is no file.
	Endings []string
	// Folders hold packages, or for a relative name are where it starts. They are absolute.
	Folders []string
}

const (
	// maxFileSize keeps a huge file from being read into the host's memory as code.
	maxFileSize = 64 << 20
	// maxParsedSize is for package.json and TypeScript, which the host parses in one go.
	maxParsedSize = 4 << 20
	// maxPathLength is beyond any path that can exist. The search for a module is quadratic in it.
	maxPathLength = 16 << 10
	// maxEndings bounds the files that are tried between two checks of the deadline.
	maxEndings = 64
)

func failure(code, format string, args ...any) error {
	return &hostcall.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func typeFailure(code, format string, args ...any) error {
	return &hostcall.Error{Name: "TypeError", Code: code, Message: fmt.Sprintf(format, args...)}
}

// Import resolves an import in the file parent. The result is "node:" and a name, a data: URL, or
// a real path, which may end in a query that [SplitName] removes.
func (r *Resolver) Import(specifier, parent string) (string, error) {
	return request{r, specifier, parent, "import", Search{}}.remembered(request.resolveImport)
}

// Require resolves a require in the file parent, to "node:" and a name or to a real path.
func (r *Resolver) Require(specifier, parent string, search Search) (string, error) {
	if len(search.Endings) > maxEndings {
		return "", job.Errorf(job.CodeLimit, "require.extensions may have at most %d entries", maxEndings)
	}
	return request{r, specifier, parent, "require", search}.remembered(request.resolveRequire)
}

// querySeparator cannot be part of a path. Each query gives another instance of a module.
const querySeparator = "//"

// SplitName returns the path and the URL's query or fragment in a result of Import.
func SplitName(name string) (file, query string) {
	if strings.HasPrefix(name, "data:") {
		return name, ""
	}
	file, query, _ = strings.Cut(name, querySeparator)
	return file, query
}

func (q request) remembered(resolve func(request) (string, error)) (string, error) {
	if q.IsBuiltin(q.specifier) {
		return "node:" + strings.TrimPrefix(q.specifier, "node:"), nil
	}
	if strings.HasPrefix(q.specifier, "node:") {
		return "", failure("ERR_UNKNOWN_BUILTIN_MODULE", "No such built-in module: %s", q.specifier)
	}
	if err := q.Meter.Burn(0); err != nil {
		return "", err
	}
	isDataURL := q.condition == "import" && strings.HasPrefix(q.specifier, "data:")
	if len(q.parent) > maxPathLength || len(q.specifier) > maxPathLength && !isDataURL {
		return "", q.notFound(q.specifier)
	}
	tree := q.FS.Packages()
	if tree == nil || !q.installed(q.parent) || q.Endings != nil || q.Folders != nil {
		return resolve(q)
	}
	// Only a resolution that stays among the installed packages is the same for every job.
	if isRelative(q.specifier) && !q.installed(path.Join(path.Dir(q.parent), q.specifier)) ||
		strings.ContainsAny(q.specifier, ":%") ||
		path.IsAbs(q.specifier) || strings.Contains(strings.TrimLeft(q.specifier, "./"), "..") {
		return resolve(q)
	}
	var found string
	var err error
	key := strings.Join([]string{q.condition, tree.Key, path.Dir(q.parent), q.specifier}, "\x00")
	shared, unshared := Remember(q.Memo, key, func() (string, int, error) {
		if found, err = resolve(q); err != nil || !q.installed(found) || q.FS.Packages() != tree {
			return "", 0, errNotShared
		}
		return found, len(found), nil
	})
	if unshared != nil {
		return found, err
	}
	return shared, nil
}

const errNotShared = constantError("the result depends on the job")

// StillHas fails if another process has installed packages since the FS gave tree. What was read meanwhile may
// be another package's, and must not be remembered for other jobs.
func (r *Resolver) StillHas(tree *deps.Tree) error {
	if r.FS.Packages() != tree {
		return constantError("node_modules was replaced while it was being read")
	}
	return nil
}

type constantError string

func (e constantError) Error() string { return string(e) }

func (r *Resolver) installed(file string) bool {
	_, _, ok := r.FS.PackageOf(file)
	return ok
}

func isRelative(specifier string) bool {
	return specifier == "." || specifier == ".." || strings.HasPrefix(specifier, "./") ||
		strings.HasPrefix(specifier, "../")
}

func (q request) resolveImport() (string, error) {
	if strings.HasPrefix(q.specifier, "data:") {
		return q.specifier, nil
	}
	address, err := url.Parse(q.specifier)
	if err != nil {
		address = &url.URL{Path: q.specifier}
	}
	switch {
	case address.Scheme == "file" || path.IsAbs(q.specifier) || isRelative(q.specifier):
		file, err := q.importedFile(q.beside(address.Path))
		if query := strings.IndexAny(q.specifier, "?#"); query >= 0 {
			file += querySeparator + q.specifier[query:]
		}
		return file, err
	case address.Scheme != "":
		return "", failure("ERR_UNSUPPORTED_ESM_URL_SCHEME",
			"Only URLs with a scheme in: file, data, and node are supported by the default ESM loader. "+
				"Received protocol '%s:'", address.Scheme)
	}
	return q.resolveBare()
}

func (q request) beside(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(path.Dir(q.parent), name)
}

// importedFile takes a path as it is, where require would try extensions.
func (q request) importedFile(file string) (string, error) {
	info, err := q.FS.Stat(file)
	switch {
	case err != nil && q.condition == "require":
		return "", failure("MODULE_NOT_FOUND", "Cannot find module '%s'", file)
	case err != nil:
		return "", failure("ERR_MODULE_NOT_FOUND", "Cannot find module '%s' imported from %s", file, q.parent)
	case info.IsDir():
		return "", failure("ERR_UNSUPPORTED_DIR_IMPORT",
			"Directory import '%s' is not supported resolving ES modules imported from %s", file, q.parent)
	}
	return q.FS.Realpath(file)
}

func (q request) resolveRequire() (string, error) {
	if !path.IsAbs(q.specifier) && !isRelative(q.specifier) {
		return q.resolveBare()
	}
	if q.Folders != nil && isRelative(q.specifier) {
		return q.inFolders("", func(dir string) (string, error) { return q.fileOrFolder(path.Join(dir, q.specifier)) })
	}
	if file, err := q.fileOrFolder(q.beside(q.specifier)); file != "" || err != nil {
		return file, err
	}
	return "", q.notFound("")
}

// inFolders returns the first file that look finds in one of q.Folders.
func (q request) inFolders(name string, look func(dir string) (string, error)) (string, error) {
	for _, dir := range q.Folders {
		if err := q.Meter.Burn(0); err != nil {
			return "", err
		}
		if !path.IsAbs(dir) || len(dir) > maxPathLength {
			continue
		}
		if file, err := look(dir); file != "" || err != nil {
			return file, err
		}
	}
	return "", q.notFound(name)
}

func (q request) notFound(name string) error {
	if q.condition == "import" {
		return failure("ERR_MODULE_NOT_FOUND", "Cannot find package '%s' imported from %s", name, q.parent)
	}
	return &hostcall.Error{
		Code:    "MODULE_NOT_FOUND",
		Message: fmt.Sprintf("Cannot find module '%s'\nRequire stack:\n- %s", q.specifier, q.parent),
		Props:   map[string]any{"requireStack": []string{q.parent}},
	}
}

func (q request) resolveBare() (string, error) {
	scope, err := q.scopeOf(q.parent)
	if err != nil {
		return "", err
	}
	if strings.HasPrefix(q.specifier, "#") {
		return q.resolveImports(scope)
	}
	name, subpath := splitPackage(q.specifier)
	if scope != nil && scope.name == name && scope.exports != nil {
		return q.resolveExports(scope, subpath)
	}
	if q.Folders != nil {
		return q.inFolders(name, func(dir string) (string, error) { return q.inPackage(path.Join(dir, name), subpath) })
	}
	for dir := path.Dir(q.parent); dir != "/" && dir != "."; dir = path.Dir(dir) {
		if path.Base(dir) == "node_modules" {
			continue
		}
		if file, err := q.inPackage(path.Join(dir, "node_modules", name), subpath); file != "" || err != nil {
			return file, err
		}
	}
	return "", q.notFound(name)
}

// splitPackage gives "@a/b" and "./c" for "@a/b/c".
func splitPackage(specifier string) (name, subpath string) {
	parts := 1
	if strings.HasPrefix(specifier, "@") {
		parts = 2
	}
	segments := strings.SplitN(specifier, "/", parts+1)
	name = strings.Join(segments[:min(parts, len(segments))], "/")
	return name, "." + specifier[len(name):]
}

func (q request) inPackage(dir, subpath string) (string, error) {
	m, err := q.manifestIn(dir)
	switch {
	case err != nil:
		return "", err
	case m != nil && m.exports != nil:
		return q.resolveExports(m, subpath)
	case q.condition == "require":
		return q.fileOrFolder(path.Join(dir, subpath))
	}
	if info, err := q.FS.Stat(dir); err != nil || !info.IsDir() {
		return "", nil //nolint:nilerr // The search goes on in the folder above.
	}
	if subpath == "." {
		return q.mainOf(dir)
	}
	return q.importedFile(path.Join(dir, subpath))
}

func (q request) fileOrFolder(name string) (string, error) {
	folderOnly := strings.HasSuffix(q.specifier, "/") || path.Base(q.specifier) == "." || path.Base(q.specifier) == ".."
	if !folderOnly {
		if file := q.withEnding(name, true); file != "" {
			return file, nil
		}
	}
	return q.mainOf(name)
}

func (q request) mainOf(dir string) (string, error) {
	m, err := q.manifestIn(dir)
	if err != nil {
		return "", err
	}
	if m != nil && m.main != "" {
		main := path.Join(dir, m.main)
		if file := q.withEnding(main, true); file != "" {
			return file, nil
		}
		if file := q.withEnding(path.Join(main, "index"), false); file != "" {
			return file, nil
		}
	}
	file := q.withEnding(path.Join(dir, "index"), false)
	if file == "" && m != nil && m.main != "" && q.condition == "require" {
		return "", failure("MODULE_NOT_FOUND",
			`Cannot find module '%s'. Please verify that the package.json has a valid "main" entry`,
			path.Join(dir, m.main))
	}
	return file, nil
}

func (q request) withEnding(name string, bareToo bool) string {
	endings := q.Endings
	if endings == nil {
		endings = []string{".js", ".json", ".node"}
	}
	if bareToo {
		endings = append([]string{""}, endings...)
	}
	for _, ending := range endings {
		if info, err := q.FS.Stat(name + ending); err == nil && !info.IsDir() {
			file, _ := q.FS.Realpath(name + ending)
			return file
		}
	}
	return ""
}

// scopeOf returns the nearest package.json above a file, or nil.
func (r *Resolver) scopeOf(file string) (*manifest, error) {
	for dir := path.Dir(file); dir != "/" && dir != "." && path.Base(dir) != "node_modules"; dir = path.Dir(dir) {
		if m, err := r.manifestIn(dir); m != nil || err != nil {
			return m, err
		}
	}
	return nil, nil
}

func (r *Resolver) manifestIn(dir string) (*manifest, error) {
	read := func() (*manifest, int, error) {
		text, err := r.Read(path.Join(dir, "package.json"))
		if err != nil {
			return nil, 0, temporaryError(err)
		}
		size := manifestSize(text)
		if err := r.fits(size); err != nil {
			return nil, 0, err
		}
		m, err := parseManifest(dir, text)
		return m, size, err
	}
	tree := r.FS.Packages()
	if pkg, _, ok := r.FS.PackageOf(dir); ok {
		return Remember(r.Memo, "manifest\x00"+pkg.Key+dir, func() (*manifest, int, error) {
			m, size, err := read()
			return m, size, cmp.Or(err, r.StillHas(tree))
		})
	}
	m, _, err := read()
	return m, err
}

// temporaryError treats a package.json that can never be read as absent, as Node does. A temporary
// failure, such as a job's lack of descriptors, must not be remembered as absence for other jobs.
func temporaryError(err error) error {
	failure, ok := errors.AsType[*workspace.Error](err)
	if ok && !slices.Contains([]string{"EMFILE", "EIO", "EBADF"}, failure.Code) ||
		workspace.IsMissing(err) {
		return nil
	}
	return err
}

// fits checks that the job has room for so many bytes, which will soon be garbage.
func (r *Resolver) fits(bytes int) error {
	if err := r.Meter.Reserve(int64(bytes)); err != nil {
		return err
	}
	r.Meter.Release(int64(bytes))
	return nil
}

// Read returns the text of a module.
func (r *Resolver) Read(file string) ([]byte, error) {
	info, err := r.FS.Stat(file)
	if err != nil {
		return nil, err
	}
	most := int64(maxFileSize)
	if IsTypeScript(file) || path.Base(file) == "package.json" {
		most = maxParsedSize
	}
	if info.Size > most {
		return nil, job.Errorf(job.CodeLimit,
			"%s is larger than the %d MiB that such a module may be; read it with fs instead", file, most>>20)
	}
	if err := r.fits(int(info.Size)); err != nil {
		return nil, err
	}
	return r.FS.ReadFile(file)
}
