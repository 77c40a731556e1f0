package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/internal/cachedir"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs"
)

func newDoctorCommand(c *config) *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Tell what works on this machine, what does not, and the remedy",
		Long: "Tells what works on this machine under the current settings, what does not, and the remedy.\n" +
			"The exit status is 1 only if scripts cannot run, or their files cannot be saved.",
		Args: noArguments,
		RunE: c.action(diagnose),
	}
}

// report prints a line for each finding.
type report struct {
	out    io.Writer
	failed bool
}

const (
	gradeOK   = "ok"
	gradeWarn = "warn"
	gradeFail = "FAIL"
)

func (r *report) add(grade, subject, format string, args ...any) {
	r.failed = r.failed || grade == gradeFail
	text := strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", "\n"+strings.Repeat(" ", 15))
	fmt.Fprintf(r.out, "%-5s %-8s %s\n", grade, subject, text)
}

func diagnose(c *config, cmd *cobra.Command, _ []string) error {
	c.docker.WarmFor = -1
	p, err := c.openParts()
	if err != nil {
		return err
	}
	defer p.close()
	r := &report{out: cmd.OutOrStdout()}
	fmt.Fprintf(r.out, "jsandbox %s, %s/%s, backend %s\n", cmd.Root().Version, runtime.GOOS, runtime.GOARCH,
		cmp.Or(c.sandbox.Route, job.RouteAuto))
	c.checkEngine(cmd.Context(), r)
	c.checkFolders(r)
	c.checkContainers(cmd.Context(), r, p)
	checkRegistry(cmd.Context(), r, p)
	c.checkUpstreams(cmd.Context(), r)
	if r.failed {
		return exitStatus(1)
	}
	return nil
}

func (c *config) checkEngine(ctx context.Context, r *report) {
	if slowness := wasmjs.Slowness(); slowness != "" {
		r.add(gradeWarn, "engine", "%s", slowness)
	}
	options := c.sandbox
	options.Route = job.RouteWasm
	sandbox, err := jsandbox.New(options)
	if err != nil {
		r.add(gradeFail, "engine", "%s", withHint(err))
		return
	}
	defer sandbox.Close()
	var times [2]time.Duration
	for i := range times {
		start := time.Now()
		result, err := sandbox.Run(ctx, job.Job{Code: "console.log(6 * 7)"})
		switch {
		case err == nil && result.Error != nil:
			err = result.Error
		case err == nil && result.Stdout != "42\n":
			err = fmt.Errorf("it printed %q for 6 * 7", result.Stdout)
		}
		if err != nil {
			r.add(gradeFail, "engine", "a test script failed: %s", withHint(err))
			return
		}
		times[i] = time.Since(start)
	}
	r.add(gradeOK, "engine", "the first script took %v, and the next %v", times[0].Round(time.Millisecond),
		times[1].Round(10*time.Microsecond))
	r.add(gradeOK, "memory", "%d MiB for a script, %d MiB for all together", sandbox.Limits().Memory>>20,
		sandbox.Stats().MemoryBudget>>20)
}

func (c *config) checkFolders(r *report) {
	dir, err := cachedir.Open(c.sandbox.CacheDir)
	if err == nil {
		err = tryWriting(dir)
	}
	if err != nil {
		r.add(gradeWarn, "cache",
			"%v\nEach start compiles the engine and fetches packages again. Name a writable folder with --cache-dir.",
			err)
	} else {
		r.add(gradeOK, "cache", "%s", dir)
	}

	if c.filesDir == "" {
		r.add(gradeOK, "files", "no --files-dir: scripts' files are returned, and not saved")
	} else if err := tryWriting(c.filesDir); errors.Is(err, fs.ErrNotExist) {
		r.add(gradeWarn, "files", "%s does not exist; the first file saved will make it", c.filesDir)
	} else if err != nil {
		r.add(gradeFail, "files", "%v\nMake the folder writable, or name another with --files-dir.", err)
	} else {
		r.add(gradeOK, "files", "%s", c.filesDir)
	}
}

func tryWriting(dir string) error {
	file, err := os.CreateTemp(dir, ".doctor-*")
	if err != nil {
		return fmt.Errorf("%s cannot be written to: %w", dir, errors.Unwrap(err))
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

func (c *config) checkContainers(ctx context.Context, r *report, p parts) {
	if p.docker == nil {
		r.add(gradeOK, "docker", "not used, under --backend wasm")
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	image := cmp.Or(c.sandbox.Image, job.DefaultImage)
	found, err := p.docker.Diagnose(ctx, image)
	if found.Version != "" {
		r.add(gradeOK, "docker", "%s (API %s) at %s, from %s", found.Version, found.APIVersion, found.Host,
			found.Origin)
	}
	switch {
	case err != nil && c.sandbox.Route == job.RouteDocker:
		r.add(gradeFail, "docker", "%s", withHint(err))
		return
	case err != nil:
		r.add(gradeWarn, "docker",
			"%s\nScripts and shell commands still run. Native modules and programs, and other images, do not.",
			withHint(err))
		return
	case found.ImagePresent:
		r.add(gradeOK, "image", "%s has Node %s", image, found.NodeVersion)
	default:
		r.add(gradeWarn, "image",
			"%s will be pulled on first use. Until then, slow scripts stay embedded.\nTo fetch it now: "+
				"docker pull %s", image, image)
	}
	if len(found.Unenforced) > 0 {
		r.add(gradeWarn, "docker",
			"the engine cannot enforce these limits: %s\nGive it those cgroup controllers, or set --allow-unenforced.",
			strings.Join(found.Unenforced, ", "))
	}
	if !found.SharesDisk {
		r.add(gradeWarn, "docker",
			"the engine does not share this disk, so containers get no file of over 1 GiB")
	}
}

func checkRegistry(ctx context.Context, r *report, p parts) {
	ctx, cancel := context.WithTimeout(ctx, 8*time.Second)
	defer cancel()
	// Unlike an install, a look-up of types always asks the registry.
	const smallPackage = "ms"
	_, err := p.npm.Types(ctx, job.Dependency{Name: smallPackage})
	if ctx.Err() != nil {
		err = errors.New("the registry did not answer in time")
	}
	if err != nil {
		r.add(gradeWarn, "npm",
			"the package %s cannot be fetched: %s\nScripts without new dependencies still run. See --npm-registry.",
			smallPackage, withHint(err))
		return
	}
	r.add(gradeOK, "npm", "the registry answers")
}
