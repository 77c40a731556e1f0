package main

import (
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestServeMakesAPrivateTokenAndKeepsIt(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the folder of the token differs")
	}
	t.Parallel()
	cmd := program(t, "--allow-read")
	url := launchServer(t, cmd)
	file := filepath.Join(cmd.Dir, ".config", "jsandbox", "token")
	token, _ := os.ReadFile(file)
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 || len(token) < 32 {
		t.Fatalf("the token file: %v, %v", info, err)
	}
	answer, err := http.Post(url, "application/json", strings.NewReader("{}"))
	if err != nil || answer.StatusCode != http.StatusUnauthorized {
		t.Fatalf("with no token: %v, %v", answer, err)
	}
	_ = answer.Body.Close()

	again := program(t, "--allow-read")
	again.Env = append(again.Env, "HOME="+cmd.Dir)
	session := connect(t, overHTTP(launchServer(t, again), strings.TrimSpace(string(token)), http.DefaultTransport))
	wantAll(t, runScript(t, session, "require('fs').readFileSync('"+file+"')"), "private to the host")

	if err := os.Chmod(file, 0o644); err != nil {
		t.Fatal(err)
	}
	exposed := program(t, "serve")
	exposed.Env = again.Env
	output, _ := exposed.CombinedOutput()
	wantAll(t, string(output), "other users can read")
}

func TestATokenFileAsAnEditorSavesIt(t *testing.T) {
	t.Parallel()
	cmd := program(t, "--token-file", "token.txt")
	save(t, cmd.Dir, "token.txt", "\ufeffsecret\r\n")
	session := connect(t, overHTTP(launchServer(t, cmd), "secret", http.DefaultTransport))
	wantAll(t, runScript(t, session, "console.log(6 * 7)"), `42\n`)
}
