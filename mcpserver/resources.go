package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/job"
)

// keptRoot begins the path in the URI of a file that is kept in memory: /jsandbox/<key>/<path>.
const keptRoot = "/jsandbox"

func (s *Server) addFileResources() {
	s.mcp.AddResourceTemplate(&mcp.ResourceTemplate{
		Name:        "file",
		Title:       "A script's file",
		Description: "A file that a script returned, or one in its ./files folder.",
		URITemplate: "file://{+filepath}",
	}, s.readResource)
}

func (s *Server) readResource(_ context.Context, request *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
	uri := request.Params.URI
	name, ok := pathOf(uri)
	if !ok {
		return nil, mcp.ResourceNotFoundError(uri)
	}
	content, err := s.readFile(name)
	if refusal, ok := errors.AsType[*job.Error](err); ok && refusal.Code == job.CodeLimit {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams,
			Message: fmt.Sprintf("%s See %s.", refusal.Message, optionResource)}
	}
	if err != nil {
		// One answer for all, so that a client learns nothing of the host's other files.
		return nil, mcp.ResourceNotFoundError(uri)
	}
	mimeType, _ := classify(name, content)
	if content == nil {
		content = []byte{}
	}
	return &mcp.ReadResourceResult{
		Cacheable: mcp.Cacheable{CacheScope: "private"},
		Contents:  []*mcp.ResourceContents{{URI: uri, MIMEType: mimeType, Blob: content}},
	}, nil
}

// tailorResourceRead takes a URI whose spaces and accents are not encoded, which the template
// would not match, and reports a missing resource by the code of the client's protocol.
func tailorResourceRead(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		read, ok := request.(*mcp.ReadResourceRequest)
		if !ok || read.Params == nil {
			return next(ctx, method, request)
		}
		if name, ok := pathOf(read.Params.URI); ok &&
			strings.ContainsFunc(read.Params.URI, func(r rune) bool { return r <= ' ' || r > '~' }) {
			read.Params.URI = fileURI(name)
		}
		result, err := next(ctx, method, request)
		const notFoundBefore2026 = -32002
		refusal, ok := errors.AsType[*jsonrpc.Error](err)
		if ok && refusal.Message == mcp.ResourceNotFoundError("").Error() &&
			read.Params.Meta[mcp.MetaKeyProtocolVersion] == nil {
			return nil, &jsonrpc.Error{Code: notFoundBefore2026, Message: refusal.Message, Data: refusal.Data}
		}
		return result, err
	}
}

var errNotOffered = errors.New("no script can see this file")

func (s *Server) readFile(name string) ([]byte, error) {
	if rest, ok := strings.CutPrefix(name, keptRoot+"/"); ok {
		key, _, _ := strings.Cut(rest, "/")
		if content, ok := s.kept.Get(key); ok {
			return content, nil
		}
	}
	if s.options.FilesDir == "" {
		return nil, errNotOffered
	}
	relative, err := filepath.Rel(s.options.FilesDir, hostPath(name))
	if err != nil || !filepath.IsLocal(relative) {
		return nil, errNotOffered
	}
	return s.sandbox.ReadFile(s.options.FilesDir, filepath.ToSlash(relative), int64(s.options.Limits.Resource))
}

// fileURI returns the percent-encoded URI of an absolute path.
func fileURI(name string) string {
	name = filepath.ToSlash(name)
	if !strings.HasPrefix(name, "/") {
		name = "/" + name // A Windows drive.
	}
	return (&url.URL{Scheme: "file", Path: name}).String()
}

// pathOf undoes fileURI, but for the slashes.
func pathOf(uri string) (string, bool) {
	parsed, err := url.Parse(uri)
	if err != nil || parsed.Scheme != "file" || parsed.Host != "" && parsed.Host != "localhost" {
		return "", false
	}
	return parsed.Path, strings.HasPrefix(parsed.Path, "/")
}

func hostPath(name string) string {
	if filepath.VolumeName(name[1:]) != "" {
		name = name[1:]
	}
	return filepath.FromSlash(name)
}
