package mcpserver

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/job"
)

// keptRoot begins the path in the URI of a file that is kept in memory: /jsandbox/<key>/<path>.
const keptRoot = "/jsandbox"

func (s *Server) addFileResources() {
	s.mcp.AddResourceTemplate(&mcp.ResourceTemplate{
		Name:  "file",
		Title: "A script's file",
		Description: "A file that a script returned, one in its ./files folder, or output that was cut. " +
			"Add ?offset=N for a page of its text.",
		URITemplate: "file://{+filepath}",
	}, s.readResource)
}

func (s *Server) readResource(_ context.Context, request *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
	uri := request.Params.URI
	name, ok := s.pathOf(uri)
	if !ok {
		return nil, mcp.ResourceNotFoundError(uri)
	}
	if _, query, _ := strings.Cut(uri, "?"); query != "" {
		return s.readPage(request, name, query)
	}
	content, err := s.readFile(name)
	if refusal, ok := errors.AsType[*job.Error](err); ok && refusal.Code == job.CodeLimit {
		return nil, tooLarge(refusal.Message)
	}
	if err != nil {
		// One answer for all, so that a client learns nothing of the host's other files.
		return nil, mcp.ResourceNotFoundError(uri)
	}
	if _, isKept := s.keptContent(name); isKept && path.Base(name) == textName {
		return s.inOneLine(request, &mcp.ResourceContents{URI: uri, MIMEType: "text/plain", Text: string(content)})
	}
	mimeType, _ := classify(name, content)
	return s.inOneLine(request, &mcp.ResourceContents{URI: uri, MIMEType: mimeType, Blob: nonNil(content)})
}

func nonNil(content []byte) []byte {
	if content == nil {
		return []byte{}
	}
	return content
}

// inOneLine refuses what would end the connection: over stdio, the official TypeScript clients hang up on a message
// of more than 10 MiB, and all sessions go with it. An operator whose client takes more sets the limit.
func (s *Server) inOneLine(
	request *mcp.ReadResourceRequest, contents *mcp.ResourceContents,
) (*mcp.ReadResourceResult, error) {
	const longestLine = 10<<20 - 128<<10
	size := base64.StdEncoding.EncodedLen(len(contents.Blob)) + len(contents.Text)
	if contents.Text != "" && size <= longestLine {
		quoted, _ := json.Marshal(contents.Text) // A string always marshals.
		size = len(quoted)
	}
	if size > longestLine && !s.hasResourceLimit && !isRemote(request.Extra) {
		return nil, tooLarge(fmt.Sprintf("Its %d bytes are more than many clients take in one message.",
			len(contents.Blob)+len(contents.Text)))
	}
	return privateResource(contents), nil
}

func tooLarge(why string) error {
	return invalidRead("%s Read it in parts, by adding ?offset=0 for a page of text or ?offset=0&length=4000000 for "+
		"bytes, or raise %s.", why, optionResource)
}

func invalidRead(format string, args ...any) error {
	return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: fmt.Sprintf(format, args...)}
}

func privateResource(contents ...*mcp.ResourceContents) *mcp.ReadResourceResult {
	return &mcp.ReadResourceResult{Cacheable: mcp.Cacheable{CacheScope: "private"}, Contents: contents}
}

// readPage answers ?offset=N with as much text as a result may hold, and &length=M with those bytes. The next page's
// URI follows.
func (s *Server) readPage(request *mcp.ReadResourceRequest, name, query string) (*mcp.ReadResourceResult, error) {
	uri := request.Params.URI
	start, count, wantsBytes := strings.Cut(strings.TrimPrefix(query, "offset="), "&length=")
	offset, err := strconv.ParseUint(start, 10, 62)
	length := max(s.options.Limits.ResultText*9/10, utf8.UTFMax)
	if wantsBytes && err == nil {
		length, err = strconv.Atoi(count)
		length = min(length, s.options.Limits.Resource)
	}
	if err != nil || length < 1 {
		return nil, invalidRead("The query is ?offset=N for a page of text, or ?offset=N&length=M for bytes. " +
			"N counts bytes from 0.")
	}
	part, size, err := s.readPart(name, int64(offset), length+1)
	if err != nil {
		return nil, mcp.ResourceNotFoundError(uri)
	}
	contents, rest := &mcp.ResourceContents{URI: uri, MIMEType: "text/plain"}, ""
	if wantsBytes {
		contents.MIMEType, contents.Blob = "application/octet-stream", nonNil(part[:min(length, len(part))])
		rest = "&length=" + count
	} else {
		contents.Text = startOf(string(part), length)
	}
	page, err := s.inOneLine(request, contents)
	if next := int64(offset) + int64(len(contents.Text)+len(contents.Blob)); err == nil && next < size {
		nextURI := fmt.Sprintf("%s?offset=%d%s", s.uriOf(name), next, rest)
		page.Contents = append(page.Contents, &mcp.ResourceContents{
			URI: nextURI, MIMEType: "text/plain", Text: fmt.Sprintf("[%d more bytes follow at %s]", size-next, nextURI),
		})
	}
	return page, err
}

// tailorResourceRead takes a URI whose spaces and accents are not encoded, which the template
// would not match, and reports a missing resource by the code of the client's protocol.
func (s *Server) tailorResourceRead(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		read, ok := request.(*mcp.ReadResourceRequest)
		if !ok || read.Params == nil {
			return next(ctx, method, request)
		}
		if uri, err := url.Parse(read.Params.URI); err == nil && uri.Scheme == "file" && s.replica() != "" {
			if uri.Host != "" && uri.Host != "localhost" && !strings.EqualFold(uri.Host, s.replica()) {
				return nil, invalidRead("The file is on the replica %.100s, which is gone or cannot be reached. "+
					"Make it again, or if the replicas share the folder, read %s.", uri.Host, fileURI(uri.Path))
			}
		}
		if name, ok := s.pathOf(read.Params.URI); ok &&
			strings.ContainsFunc(read.Params.URI, func(r rune) bool { return r <= ' ' || r > '~' }) {
			query := ""
			if at := strings.Index(read.Params.URI, "?"); at >= 0 {
				query = read.Params.URI[at:]
			}
			read.Params.URI = s.uriOf(name) + query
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
	if content, ok := s.keptContent(name); ok {
		return content, nil
	}
	relative, err := s.inFilesDir(name)
	if err != nil {
		return nil, err
	}
	return s.sandbox.ReadFile(s.options.FilesDir, relative, int64(s.options.Limits.Resource))
}

func (s *Server) readPart(name string, offset int64, length int) (part []byte, size int64, err error) {
	if content, ok := s.keptContent(name); ok {
		part = content[min(offset, int64(len(content))):]
		return part[:min(length, len(part))], int64(len(content)), nil
	}
	relative, err := s.inFilesDir(name)
	if err != nil {
		return nil, 0, err
	}
	return s.sandbox.ReadFileAt(s.options.FilesDir, relative, offset, length)
}

func (s *Server) keptContent(name string) ([]byte, bool) {
	rest, ok := strings.CutPrefix(name, keptRoot+"/")
	if !ok {
		return nil, false
	}
	key, _, _ := strings.Cut(rest, "/")
	return s.kept.Get(key)
}

// inFilesDir returns the path of a host file below FilesDir.
func (s *Server) inFilesDir(name string) (string, error) {
	relative, err := filepath.Rel(s.options.FilesDir, hostPath(name))
	if s.options.FilesDir == "" || err != nil || !filepath.IsLocal(relative) {
		return "", errNotOffered
	}
	return filepath.ToSlash(relative), nil
}

// fileURI returns the percent-encoded URI of an absolute path.
func fileURI(name string) string {
	name = filepath.ToSlash(name)
	if !strings.HasPrefix(name, "/") {
		name = "/" + name // A Windows drive.
	}
	return (&url.URL{Scheme: "file", Path: name}).String()
}

// uriOf returns the URI of a file of this server. Among replicas, its host says whose it is.
func (s *Server) uriOf(name string) string {
	return "file://" + s.replica() + strings.TrimPrefix(fileURI(name), "file://")
}

// pathOf undoes uriOf.
func (s *Server) pathOf(uri string) (string, bool) {
	if own := "file://" + s.replica() + "/"; len(uri) > len(own) && strings.EqualFold(uri[:len(own)], own) {
		uri = "file:///" + uri[len(own):]
	}
	return pathOf(uri)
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
