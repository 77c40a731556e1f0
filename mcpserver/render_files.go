package mcpserver

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"path"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/internal/option"
	"github.com/jsandbox/jsandbox/job"
)

const (
	// blockOverhead covers the JSON around a block's strings.
	blockOverhead = 96
	// referenceAllowance is set aside for each file still to come, so that a large early file does
	// not leave later ones without even a reference.
	referenceAllowance = 400
)

// encodedSize is what a block that holds text takes on the wire.
func encodedSize(text string) int {
	quoted, _ := json.Marshal(text) // A string always marshals.
	return len(quoted) + blockOverhead
}

// renderFiles lists the changes, and then gives each file's content, or else its URI, within room
// bytes.
func (s *Server) renderFiles(files []job.File, room int) []mcp.Content {
	list := listChanges(files, max(room/2, 4<<10))
	content := []mcp.Content{textBlock(list)}
	room -= encodedSize(list) + referenceAllowance

	reserveLimit := room / 8
	omitted := 0
	for i, file := range files {
		if file.Change == job.Deleted {
			continue
		}
		uri, readable := s.publish(file)
		reserved := min((len(files)-1-i)*referenceAllowance, reserveLimit)
		blocks, size := s.inline(file, uri, room-reserved)
		if blocks == nil {
			line := s.reference(file, uri, readable)
			blocks, size = []mcp.Content{textBlock(line)}, encodedSize(line)
		}
		// The first reference is always given, however small the limits are.
		if size > room && len(content) > 1 {
			omitted++
			continue
		}
		content = append(content, blocks...)
		room -= size
	}
	if omitted > 0 {
		content = append(content, textBlock(s.omission(omitted)))
	}
	return content
}

func listChanges(files []job.File, room int) string {
	var list strings.Builder
	list.WriteString(filesMarker)
	for i, file := range files {
		line := fmt.Sprintf("\n- %s was %s", file.Path, file.Change)
		if room -= encodedSize(line) - blockOverhead; room < 0 {
			fmt.Fprintf(&list, "\n... and %d more", len(files)-i)
			break
		}
		list.WriteString(line)
	}
	return list.String()
}

// inline returns the blocks that hold a file and their size, or nil if it is past the limits.
func (s *Server) inline(file job.File, uri string, room int) ([]mcp.Content, int) {
	if int64(len(file.Content)) != file.Size || len(file.Content) > room {
		return nil, 0
	}
	mimeType, form := classify(file.Path, file.Content)
	resource := &mcp.ResourceContents{URI: uri, MIMEType: mimeType}
	blocks := []mcp.Content{&mcp.EmbeddedResource{Resource: resource}}
	size := encodedSize(uri) + 2*len(mimeType)
	switch form {
	case formImage:
		resource.Text = path.Base(file.Path)
		blocks = []mcp.Content{&mcp.ImageContent{Data: file.Content, MIMEType: mimeType}, blocks[0]}
		size += base64.StdEncoding.EncodedLen(len(file.Content)) + encodedSize(resource.Text)
	case formText:
		if len(file.Content) > s.options.Limits.InlineText {
			return nil, 0
		}
		resource.Text = string(file.Content)
		size += encodedSize(resource.Text)
	case formBinary:
		resource.Blob = file.Content
		size += base64.StdEncoding.EncodedLen(len(file.Content))
	}
	if size > room {
		return nil, 0
	}
	return blocks, size
}

func (s *Server) reference(file job.File, uri string, readable bool) string {
	if !readable {
		return fmt.Sprintf("%s (%d bytes) was not kept: this server holds %s of returned files "+
			"("+optionKeptFiles.String()+"). "+
			"Write a smaller file, or start the server with "+option.FilesDir.String()+".",
			file.Path, file.Size, formatSize(int64(s.options.Limits.KeptFiles)))
	}
	return fmt.Sprintf("%s (%d bytes) is too large to include here. It is at %s", file.Path, file.Size, uri)
}

func (s *Server) omission(count int) string {
	remedy := "Write fewer files, or one archive."
	if s.options.FilesDir != "" {
		remedy = "They are saved under " + fileURI(s.options.FilesDir)
	}
	return fmt.Sprintf("%d more files do not fit in a result of %s ("+optionInlineTotal.String()+"). %s",
		count, formatSize(int64(s.options.Limits.InlineTotal)), remedy)
}

// publish returns the URI of a file, and whether it can be read from there.
func (s *Server) publish(file job.File) (uri string, readable bool) {
	if file.HostPath != "" {
		return fileURI(file.HostPath), true
	}
	key, kept := s.kept.Put(file.Content)
	return fileURI(path.Join(keptRoot, key, file.Path)), kept && int64(len(file.Content)) == file.Size
}
