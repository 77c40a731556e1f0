package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/job"
)

func (c *config) secretHeaderSetting() setting {
	return setting{
		flag: "secret-header", secret: true, example: "api.example.com=X-Api-Key:abc123",
		usage: "HOST=NAME:VALUE, added to scripts' requests to that host; ${VAR} is expanded",
		parse: into(kindList, &c.permissions.Headers, c.parseSecretHeaders),
	}
}

// parseSecretHeaders splits a list only where an entry starts, since a value may have commas too.
// The variables that it expands are hidden from scripts.
func (c *config) parseSecretHeaders(text string) (headers []job.SecretHeader, err error) {
	starts := regexp.MustCompile(`(?:^|,)\s*([\w.:/*\[\]-]+)\s*=\s*([\w-]+)\s*:`).FindAllStringSubmatchIndex(text, -1)
	if starts == nil || starts[0][0] != 0 {
		return nil, errors.New("each entry must be a host, =, a header's name, : and its value")
	}
	expand := func(reference string) string {
		name := reference[len("${") : len(reference)-len("}")]
		c.sandbox.SecretVariables = append(c.sandbox.SecretVariables, name)
		if os.Getenv(name) == "" {
			err = fmt.Errorf("the variable %s is not set", name)
		}
		return os.Getenv(name)
	}
	for i, at := range starts {
		end := len(text)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		value := regexp.MustCompile(`\$\{[^{}]*\}`).ReplaceAllStringFunc(text[at[1]:end], expand)
		headers = append(headers, job.SecretHeader{
			Host: text[at[2]:at[3]], Name: text[at[4]:at[5]], Value: strings.TrimSpace(value),
		})
	}
	if err != nil {
		return nil, err
	}
	return headers, netpolicy.ValidateHeaders(headers)
}
