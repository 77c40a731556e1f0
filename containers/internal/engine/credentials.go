package engine

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/docker/docker/api/types/registry"
)

const (
	// hubKey is the name under which `docker login` files the credentials of the default registry.
	hubKey        = "https://index.docker.io/v1/"
	hubDomain     = "docker.io"
	helperTimeout = 30 * time.Second
)

type storedAuth struct {
	Auth          string `json:"auth"`
	Username      string `json:"username"`
	Password      string `json:"password"`
	IdentityToken string `json:"identitytoken"`
	RegistryToken string `json:"registrytoken"`
}

// credentials returns what `docker login` stored for a registry. With nothing stored, or a helper
// that fails, the pull is anonymous: most images are public. The helper's error explains a refusal.
func (s Settings) credentials(ctx context.Context, domain string) (_ registry.AuthConfig, helperErr error) {
	server := domain
	if domain == hubDomain {
		server = hubKey
	}
	config := s.config()
	if helper := cmp.Or(config.CredHelpers[server], config.CredHelpers[domain], config.CredsStore); helper != "" {
		var found *registry.AuthConfig
		if found, helperErr = askHelper(ctx, helper, server); found != nil {
			return *found, nil
		}
	}
	stored, ok := config.Auths[server]
	for key, candidate := range config.Auths {
		if !ok && hostOf(key) == hostOf(server) {
			stored, ok = candidate, true
		}
	}
	if plain, err := base64.StdEncoding.DecodeString(stored.Auth); err == nil && len(plain) > 0 {
		stored.Username, stored.Password, _ = strings.Cut(string(plain), ":")
	}
	return registry.AuthConfig{
		ServerAddress: server,
		Username:      stored.Username,
		Password:      stored.Password,
		IdentityToken: stored.IdentityToken,
		RegistryToken: stored.RegistryToken,
	}, helperErr
}

// askHelper speaks the credential helper protocol itself, since the helpers' own client can be
// neither timed out nor kept off the server's stderr. It returns nil and no error if nothing is stored.
func askHelper(ctx context.Context, helper, server string) (*registry.AuthConfig, error) {
	ctx, cancel := context.WithTimeout(ctx, helperTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, "docker-credential-"+helper, "get")
	command.Stdin, command.WaitDelay = strings.NewReader(server), time.Second
	var answer struct{ Username, Secret string }
	output, err := command.Output()
	if err == nil {
		err = json.Unmarshal(output, &answer)
	} else if strings.Contains(string(output), "credentials not found") {
		return nil, nil
	}
	if err != nil { // Its output is left out, since that may hold a secret.
		return nil, fmt.Errorf("the credential helper docker-credential-%s failed: %w", helper, err)
	}
	if answer.Secret == "" {
		return nil, nil
	}
	if answer.Username == "<token>" {
		return &registry.AuthConfig{ServerAddress: server, IdentityToken: answer.Secret}, nil
	}
	return &registry.AuthConfig{ServerAddress: server, Username: answer.Username, Password: answer.Secret}, nil
}

func hostOf(address string) string {
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = rest
	}
	host, _, _ := strings.Cut(address, "/")
	return host
}
