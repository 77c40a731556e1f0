package npmrc

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
)

// usualGlobalFiles are where Homebrew, Node's installer and Linux distributions keep the global file.
// A desktop client often starts us with a PATH on which npm cannot be found.
var usualGlobalFiles = []string{"/opt/homebrew/etc/npmrc", "/usr/local/etc/npmrc", "/etc/npmrc", "/usr/etc/npmrc"}

// usualFiles returns npm's built-in file, the global one and the user's. Each may say where the
// next is. The working folder's .npmrc is left out: a script may have written it in an earlier run.
func (c *Config) usualFiles() []string {
	builtin := c.builtinFile()
	known, _ := c.read([]string{builtin})
	user := cmp.Or(known.Path("userconfig"), c.expandHome("~/.npmrc"))
	known, _ = c.read([]string{builtin, user})
	return slices.DeleteFunc([]string{builtin, known.globalFile(), user}, func(file string) bool {
		return file == "" || file == ".npmrc" && known.Get("userconfig") == ""
	})
}

// builtinFile is the npmrc inside npm's own package, by which distributions move the global file.
func (c *Config) builtinFile() string {
	switch npm := c.program("npm"); {
	case npm == "":
		return ""
	case runtime.GOOS == "windows":
		return filepath.Join(filepath.Dir(npm), "node_modules", "npm", "npmrc")
	default:
		return filepath.Join(filepath.Dir(filepath.Dir(npm)), "npmrc")
	}
}

func (c *Config) globalFile() string {
	if file := c.Path("globalconfig"); file != "" {
		return file
	}
	prefix := cmp.Or(c.Path("prefix"), c.env["PREFIX"])
	switch node := c.program("node"); {
	case prefix != "":
	case runtime.GOOS == "windows":
		prefix = filepath.Join(c.env["APPDATA"], "npm")
	case node != "":
		prefix = filepath.Dir(filepath.Dir(node))
	}
	if filepath.IsAbs(prefix) {
		return filepath.Join(prefix, "etc", "npmrc")
	}
	for _, file := range usualGlobalFiles {
		if _, err := os.Stat(file); err == nil {
			return file
		}
	}
	return ""
}

// program returns the real path of a program on the environment's PATH, or "".
func (c *Config) program(name string) string {
	for _, dir := range filepath.SplitList(cmp.Or(c.env["PATH"], c.env["Path"])) {
		if found, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) {
			found, _ = filepath.EvalSymlinks(found)
			return found
		}
	}
	return ""
}
