package containers_test

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jsandbox/jsandbox/containers"
	"github.com/jsandbox/jsandbox/internal/dockertest"
	"github.com/jsandbox/jsandbox/job"
)

func engineHost(t *testing.T) string {
	t.Helper()
	return must(dockertest.Backend(t, containers.Options{}).Diagnose(t.Context(), "jsandbox-test-absent")).Host
}

// dockerCommand returns a function that runs the docker command on the tests' engine.
func dockerCommand(t *testing.T) func(args ...string) (string, error) {
	t.Helper()
	cli, err := exec.LookPath("docker")
	if err != nil {
		dockertest.Missing(t, "it needs the docker command")
	}
	host := engineHost(t)
	return func(args ...string) (string, error) {
		command := exec.Command(cli, append([]string{"--host", host}, args...)...)
		command.Env = append(os.Environ(), "DOCKER_BUILDKIT=0") // Podman has no BuildKit.
		output, err := command.CombinedOutput()
		return strings.TrimSpace(string(output)), err
	}
}

func removeImageLater(t *testing.T, image string) {
	docker := dockerCommand(t)
	t.Cleanup(func() { _, _ = docker("rmi", "--force", image) })
}

// buildImage adds files to the tests' image, under a working folder.
func buildImage(t *testing.T, workingDir string, files map[string]string) (image string) {
	t.Helper()
	docker, image := dockerCommand(t), "jsandbox-test-"+strings.ToLower(rand.Text())
	removeImageLater(t, image)
	base, err := docker("inspect", "--format", "{{.Id}}", dockertest.Image())
	if err != nil {
		t.Fatalf("%v: %s", err, base)
	}
	dir := t.TempDir()
	writeFiles(t, filepath.Join(dir, "root"), files)
	writeFiles(t, dir, map[string]string{"Dockerfile": "FROM " + base + "\nCOPY root /\nWORKDIR " + workingDir})
	if output, err := docker("build", "--network", "none", "--tag", image, dir); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return image
}

func TestAnImagesOwnModulesStayVisible(t *testing.T) {
	t.Parallel()
	const modules = "workspace/node_modules/"
	image := buildImage(t, "/workspace", map[string]string{
		modules + "chart/index.js":     "module.exports = 'chart with ' + require('leaf')",
		modules + "leaf/index.js":      "module.exports = 'leaf of the image'",
		modules + "built/index.js":     "module.exports = 'built in the image'",
		modules + "built/package.json": `{"version":"1.0.0"}`,
		"workspace/other.txt":          "hidden",

		"run/jsandbox-store/planted": "by the image",
		"node_modules/planted":       "by the image",
	})
	volume := dockertest.Volume(t)
	open := func() *box {
		docker := dockertest.Backend(t, containers.Options{WarmFor: -1, StoreVolume: volume})
		return newBox(t, boxOptions{docker: docker, image: image})
	}
	b := open()
	b.run(`import chart from 'chart'; console.log(chart)`).prints("chart with leaf of the image").changes()
	b.shell(`ls other.txt /run/jsandbox-store/planted 2>/dev/null; ls /node_modules
		touch /node_modules/x 2>/dev/null || echo read-only`).prints("built", "chart", "leaf", "read-only")

	// A second server finds the copy. The job's own packages come first, but for one that only the image has built.
	b = open()
	b.install(testInstaller(t), job.Dependency{Name: "leaf"}, job.Dependency{Name: "built"})
	b.run(`for (const name of ['leaf', 'built', 'chart']) console.log(require(name))`).
		prints("leaf 2", "built in the image", "chart with leaf of the image")
}
