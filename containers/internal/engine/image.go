package engine

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"time"

	"github.com/containerd/errdefs"
	"github.com/distribution/reference"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/registry"
	"github.com/docker/docker/client"

	"github.com/jsandbox/jsandbox/job"
)

const (
	inspectTimeout = 20 * time.Second
	// pullSilence ends a pull that has stalled. One that progresses may take as long as it needs.
	pullSilence      = 3 * time.Minute
	progressInterval = 250 * time.Millisecond
)

// Image is an image that the engine holds.
type Image struct {
	Name, ID string
	// Env holds the variables that the image sets, as NAME=value.
	Env []string
	// Volumes are the folders for which the engine would make unbounded volumes.
	Volumes []string
	// WorkingDir may hold modules: see [Engine.ImageModules].
	WorkingDir     string
	HasHealthcheck bool
}

// Inspect returns the image, or nil if the engine does not hold it.
func (e *Engine) Inspect(ctx context.Context, name string) (*Image, error) {
	if _, err := reference.ParseAnyReference(name); err != nil {
		return nil, job.Errorf(job.CodeInvalidInput, "%q is not an image name: %v", name, err).
			WithHint("An image is named like " + job.DefaultImage + ".")
	}
	ctx, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()
	found, err := e.client.ImageInspect(ctx, name)
	if errdefs.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, failure(ctx, "look up the image "+name, err)
	}
	result := &Image{Name: name, ID: found.ID}
	if found.Config != nil {
		result.Env, result.WorkingDir = found.Config.Env, found.Config.WorkingDir
		result.HasHealthcheck = found.Config.Healthcheck != nil
		for volume := range found.Config.Volumes {
			result.Volumes = append(result.Volumes, volume)
		}
	}
	return result, nil
}

// Pull fetches an image with the user's credentials.
func (e *Engine) Pull(caller context.Context, name string, progress func(job.Progress)) error {
	named, err := reference.ParseNormalizedNamed(name)
	if err != nil {
		return job.Errorf(job.CodeNotFound, "the engine has no image %s", name)
	}
	credentials, helperErr := e.settings.credentials(caller, reference.Domain(named))
	auth, err := registry.EncodeAuthConfig(credentials)
	if err != nil {
		return job.Errorf(job.CodeInternal, "encoding the credentials for %s: %v", name, err)
	}
	ctx, cancel := context.WithCancel(caller)
	defer cancel()
	stall := time.AfterFunc(pullSilence, cancel)
	defer stall.Stop()
	events, err := e.client.ImagePull(ctx, reference.TagNameOnly(named).String(), image.PullOptions{RegistryAuth: auth})
	if err == nil {
		defer func() { _ = events.Close() }()
		err = followPull(events, func() { stall.Reset(pullSilence) }, func(done, total int64) {
			progress(job.Progress{Message: "Pulling " + name, Done: done, Total: total})
		})
	}
	switch {
	case err == nil:
		return nil
	case caller.Err() != nil || client.IsErrConnectionFailed(err):
		return failure(caller, "pull "+name, err)
	case ctx.Err() != nil:
		return job.Errorf(job.CodeDockerUnavailable, "the pull of %s made no progress for %v", name, pullSilence)
	case mentions(err, `toomanyrequests|rate limit|too many requests`):
		return job.Errorf(job.CodeBusy, "the registry limits how often %s may be pulled: %s", name, reason(err)).
			WithHint("Try again later, or run `docker login` on the server's machine for a higher limit.")
	case mentions(err, `no space left`):
		return job.Errorf(job.CodeDockerUnavailable, "Docker has no room for the image %s: %s", name, reason(err)).
			WithHint("Free some of Docker's disk, for example with `docker image prune`.")
	case mentions(err, `no matching manifest|no image found in (manifest|image index)`):
		return job.Errorf(job.CodeNotFound, "the image %s is not built for this machine: %s", name, reason(err)).
			WithHint("Use an image for the engine's processor.")
	case mentions(err, `x509|tls:|HTTP response to HTTPS`):
		return job.Errorf(job.CodeNotFound, "the image %s could not be pulled, since Docker does not trust its "+
			"registry: %s", name, reason(err)).
			WithHint("Give the engine the certificate of that registry, or of the proxy before it.")
	case mentions(err, `dial tcp|proxyconnect|no such host|Client\.Timeout|deadline exceeded|connection reset`):
		return job.Errorf(job.CodeNotFound, "the image %s could not be pulled, since Docker cannot reach its "+
			"registry: %s", name, reason(err)).
			WithHint("Check the registry's name, and the engine's own network and proxy settings.")
	case helperErr != nil && refusedPull(err):
		return job.Errorf(job.CodeNotFound, "the image %s may not be pulled without credentials, and %v", name,
			helperErr).
			WithHint("Put that program on the server's PATH and unlock its store, or correct Docker's config.json.")
	case refusedPull(err):
		return job.Errorf(job.CodeNotFound, "the image %s was not found, or may not be pulled: %s", name, reason(err)).
			WithHint("Check its name and tag. For a private image, run `docker login` on the server's machine.")
	}
	return job.Errorf(job.CodeNotFound, "the image %s is not on this machine, and could not be pulled: %s", name,
		reason(err)).
		WithHint("Check its name, and that Docker can reach its registry.")
}

// refusedPull also recognises the refusals that older engines report with status 500.
func refusedPull(err error) bool {
	return errdefs.IsNotFound(err) || errdefs.IsUnauthorized(err) ||
		mentions(err, `unauthorized|denied|not found|manifest unknown|no basic auth|authentication required`)
}

// mentions looks at an error's text, since an engine passes on a registry's errors as no more than that.
func mentions(err error, pattern string) bool {
	return regexp.MustCompile("(?i)" + pattern).MatchString(err.Error())
}

// followPull reads the engine's events to their end, and reports the bytes downloaded so far.
func followPull(events io.Reader, alive func(), report func(done, total int64)) error {
	type layer struct{ done, total int64 }
	layers := map[string]layer{}
	var reported time.Time
	sum := func() {
		var all layer
		for _, each := range layers {
			all.done, all.total = all.done+each.done, all.total+each.total
		}
		if all.total > 0 {
			report(all.done, all.total)
			reported = time.Now()
		}
	}
	for decoder := json.NewDecoder(events); ; {
		var event struct {
			ID, Status, Error string
			ErrorDetail       struct{ Message string }
			ProgressDetail    struct{ Current, Total int64 }
		}
		if err := decoder.Decode(&event); err == io.EOF {
			sum()
			return nil
		} else if err != nil {
			return err
		}
		alive()
		switch {
		case event.ErrorDetail.Message != "":
			return errors.New(event.ErrorDetail.Message)
		case event.Error != "":
			return errors.New(event.Error)
		case event.Status == "Downloading":
			layers[event.ID] = layer{event.ProgressDetail.Current, event.ProgressDetail.Total}
		case event.Status == "Download complete" || event.Status == "Pull complete":
			layers[event.ID] = layer{layers[event.ID].total, layers[event.ID].total}
		}
		if time.Since(reported) >= progressInterval {
			sum()
		}
	}
}
