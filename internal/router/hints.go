package router

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/jsandbox/jsandbox/internal/addons"
	"github.com/jsandbox/jsandbox/internal/failure"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

// A model that meets a dead end guesses at its next move, and each guess costs a call. The hints
// here need the attempt's files or program. Those that follow from the error alone are in package failure.

// withHint adds what the attempt's files suggest to an error. It runs before they are closed.
func (a *attempt) withHint(failed *job.Error) *job.Error {
	if failed == nil {
		return nil
	}
	if hint := a.suggestFilesDir(failed.Message); hint != "" {
		return failed.WithHint(hint)
	}
	if name := missingFile(failed.Message); name != "" && failed.Hint == "" {
		return failed.WithHint(a.suggestFile(name))
	}
	return failed
}

// reportedMissing matches how Node and the shell's commands word a missing file.
var reportedMissing = regexp.MustCompile(
	`ENOENT: no such file or directory, \w+ '([^'\n]+)'|([^:'"\n]+)['"]?: No such file or directory`)

// explainCaught returns a note for a missing package or file that the script or a command reported by itself, as
// main().catch(console.error) does. A missing file may be no mistake, so it speaks only of a near match.
func (a *attempt) explainCaught(result *job.Result) (note string) {
	const reach = 1100
	if result.Error != nil && result.Error.Code != job.CodeExit {
		return ""
	}
	for _, output := range []string{result.Stderr, result.Stdout} {
		if at := strings.LastIndex(output, "Cannot find "); at >= 0 && a.Program != nil {
			if hint := failure.PackageHint(output[at:]); hint != "" {
				return hint
			}
		}
		at := strings.LastIndex(output, "such file or directory")
		if at < 0 {
			continue
		}
		around := output[max(0, at-reach):min(len(output), at+reach)]
		if match := reportedMissing.FindStringSubmatch(around); match != nil {
			name := strings.TrimSpace(match[1] + match[2])
			if near := a.nearMatch(name); near != "" {
				return fmt.Sprintf("%.200s was not found. Did you mean %s?", name, near)
			}
		}
	}
	return ""
}

// explainClosedPort tells how to allow a port of the host, which the script saw only as closed. If that ended the
// script, the refusal is the job's error.
func (a *attempt) explainClosedPort(result *job.Result) {
	refusal, port := a.Network.TakeRefusal()
	if refusal == nil {
		return
	}
	failed := result.Error
	if failed != nil && failed.Code == job.CodeException && (failed.Message == "fetch failed" ||
		strings.Contains(failed.Message, "ECONNREFUSED") && strings.Contains(failed.Message, fmt.Sprint(":", port))) {
		refusal.Stack, result.Error = failed.Stack, refusal
	} else {
		result.Notes = append(result.Notes, refusal.Message+".")
	}
}

// suggestSubstitute helps a job that failed after a package had caught the refusal of its compiled code.
// It helps any command too, since a pipe or a list may hide its failure.
func (a *attempt) suggestSubstitute(result *job.Result) {
	for _, feature := range result.Unsupported {
		if advice := failure.Substitute(feature); a.Program == nil && advice != "" &&
			!slices.Contains(result.Notes, advice) {
			result.Notes = append(result.Notes, advice)
		}
	}
	isNative := func(feature string) bool { return strings.HasPrefix(feature, "the native ") }
	if result.Error == nil || !slices.ContainsFunc(result.Unsupported, isNative) {
		return
	}
	for _, dependency := range a.run.job.Dependencies {
		if advice := addons.Substitute(dependency.Name); advice != "" {
			result.Notes = append(result.Notes, advice)
		}
	}
}

// nearMatch returns the file that a script may have meant by a name which still leads nowhere.
func (a *attempt) nearMatch(name string) (near string) {
	a.FS.Unguarded(func() {
		if _, err := a.FS.Stat(absolute(name)); err != nil {
			near = relative(a.nearestFile(absolute(name)))
		}
	})
	return near
}

func absolute(name string) string {
	if path.IsAbs(name) {
		return name
	}
	return path.Join(workspace.Dir, name)
}

var missing = regexp.MustCompile(`^(?:ENOENT: no such file or directory, \w+|Cannot find module) '([^']+)'`)

func missingFile(message string) string {
	if match := missing.FindStringSubmatch(message[:min(len(message), 1100)]); match != nil {
		return match[1]
	}
	return ""
}

const listFilesHint = "The user's files are under files/: list them with fs.readdirSync('files')."

// suggestFile says where a file that the script did not find may be.
func (a *attempt) suggestFile(name string) (hint string) {
	wanted := absolute(name)
	// The names go to the caller and never to the script, so listing them costs it nothing.
	a.FS.Unguarded(func() {
		_, noFolder := a.FS.Stat(path.Dir(wanted))
		switch near := a.nearestFile(wanted); {
		case near != "":
			hint = fmt.Sprintf("Did you mean %s?", relative(near))
		case noFolder != nil:
			hint = fmt.Sprintf("The folder %s does not exist. To write there, make it first with fs.mkdirSync(%[1]q, "+
				"{ recursive: true }).", relative(path.Dir(wanted)))
		case a.run.job.FilesDir != "":
			hint = listFilesHint
		case a.run.session == nil:
			hint = "Each job starts with an empty folder: write the file in the same script, or use a session."
		}
	})
	return hint
}

func relative(guestPath string) string { return strings.TrimPrefix(guestPath, workspace.Dir+"/") }

// nearestFile looks in the file's own folder, and in the first levels of ./files.
func (a *attempt) nearestFile(wanted string) (nearest string) {
	const mostFolders, mostNames = 20, 20_000
	name := strings.ToLower(path.Base(strings.ReplaceAll(wanted, `\`, "/")))
	stem, best := strings.TrimSuffix(name, path.Ext(name)), min(3, len(name)/4)+1
	loosest := best - 1
	folders, seen := []string{path.Dir(wanted), workspace.FilesPath}, 0
	for i := 0; i < min(len(folders), mostFolders) && best > 0 && seen < mostNames; i++ {
		entries, _ := a.FS.ReadDir(folders[i]) // A folder that cannot be read has no near match.
		seen += len(entries)
		for _, entry := range entries[:min(len(entries), mostNames)] {
			candidate, lower := path.Join(folders[i], entry.Name), strings.ToLower(entry.Name)
			if entry.IsDir() && i > 0 && !strings.HasPrefix(lower, ".") && lower != "node_modules" {
				folders = append(folders, candidate)
			}
			distance := levenshtein.ComputeDistance(name, lower)
			if stem == strings.TrimSuffix(lower, path.Ext(lower)) {
				distance = min(distance, 1)
			} else if len(stem) > 3 && strings.Contains(lower, stem) && path.Ext(lower) == path.Ext(name) {
				distance = min(distance, loosest)
			}
			if distance < best && candidate != wanted && !a.FS.Provided(candidate) {
				nearest, best = candidate, distance
			}
		}
	}
	return nearest
}

var refusedPath = regexp.MustCompile(`^Requires (?:read|write) access to "([^"]+)"`)

// suggestFilesDir helps a script that names one of the user's files by its path on the host, or by that of
// another sandbox, such as /mnt/data.
func (a *attempt) suggestFilesDir(message string) string {
	match := refusedPath.FindStringSubmatch(message[:min(len(message), 1100)])
	if match == nil {
		return ""
	}
	dir := a.run.job.FilesDir
	switch inside, err := filepath.Rel(dir, match[1]); {
	case dir != "" && err == nil && filepath.IsLocal(inside):
		return fmt.Sprintf("A script sees that folder as files/: use %s.", path.Join("files", filepath.ToSlash(inside)))
	case strings.HasPrefix(message, "Requires write"):
		return fmt.Sprintf("To give the user a file, write to files/%s. For scratch files, use /tmp.",
			path.Base(match[1]))
	case dir == "":
		return ""
	}
	if near := a.nearMatch(path.Base(match[1])); near != "" {
		return fmt.Sprintf("Did you mean %s?", near)
	}
	return listFilesHint
}

var topLevelFunction = regexp.MustCompile(
	`(?m)(?:^|; *)(?:export\s+)?(?:default\s+)?` +
		`(?:(?:async\s+)?function\s+([\w$]+)|const\s+([\w$]+)\s*=\s*(?:async\b|function\b|\(.*\)\s*=>))`)

// wholeFunction matches a script that is a function without a name, which other sandboxes call.
var wholeFunction = regexp.MustCompile(`(?m)^(?:export\s+default\s+|module\.exports\s*=\s*)?(?:async\s*)?` +
	`(?:function\s*\(|\([^()\n]*\)\s*=>)`)

// explainSilence returns a note for a script that succeeded and left nothing to see. A job that
// streams its output runs in a terminal or a pipeline, where silence is normal.
func (a *attempt) explainSilence(result *job.Result) string {
	shown := len(result.Stdout) + len(result.Stderr) + len(result.Value) + len(result.Files) + len(result.SessionFiles)
	if a.Program == nil || a.Program.Cell != nil || result.Error != nil || shown > 0 || a.run.job.Stdout != nil {
		return ""
	}
	const mostFunctions = 20
	name := ""
	for _, match := range topLevelFunction.FindAllStringSubmatch(a.Program.Code, mostFunctions) {
		if name = match[1] + match[2]; strings.Count(a.Program.Code, name) == 1 {
			return fmt.Sprintf("The script printed nothing. It defines %s but never calls it: "+
				"end with console.log(await %[1]s()).", name)
		}
	}
	switch {
	case a.run.job.Value != job.IgnoreValue:
	case wholeFunction.MatchString(a.Program.Code):
		return "The script printed nothing. As in Node, nothing calls its function: write the body alone, and print " +
			"with console.log()."
	case a.Program.EndsInValue:
		return "The script printed nothing. As in Node, the value of a last expression or a return is not shown: " +
			"pass it to console.log()."
	case name != "":
		return fmt.Sprintf("The script printed nothing. To run %s, end with console.log(await %[1]s()).", name)
	}
	return ""
}
