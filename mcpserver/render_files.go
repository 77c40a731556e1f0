package mcpserver

import (
	"bytes"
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
	// previewLines and previewSize bound what is shown of a large text file.
	previewLines, previewSize = 5, 600
)

// room is what is left of a result, in bytes: of its text, and of all of it on the wire.
type room struct{ text, wire int }

// take reports whether blocks fit, and if so counts them.
func (r *room) take(blocks []mcp.Content) bool {
	left := *r
	for _, content := range blocks {
		left.text -= textSize(content)
		switch block := content.(type) {
		case *mcp.ImageContent:
			left.wire -= base64.StdEncoding.EncodedLen(len(block.Data)) + blockOverhead
		case *mcp.AudioContent:
			left.wire -= base64.StdEncoding.EncodedLen(len(block.Data)) + blockOverhead
		default:
			encoded, _ := json.Marshal(block) // Its fields are strings and numbers.
			left.wire -= len(encoded) + 1
		}
	}
	if len(blocks) == 0 || left.text < 0 || left.wire < 0 {
		return false
	}
	*r = left
	return true
}

// renderFiles lists the changes, and then gives each file in the fullest form that there is room
// for: its content, or its first lines and a link, or one line in a last block.
func (s *Server) renderFiles(files []job.File, left room) []mcp.Content {
	list := listChanges(filesMarker, files)
	content := []mcp.Content{textBlock(list)}
	left.text -= min(len(list), left.text/4)
	var rest []string
	for _, file := range files {
		if file.Change == job.Deleted {
			continue
		}
		uri, readable := s.publish(file)
		if !readable && !s.isSmall(file) {
			rest = append(rest, s.notKept(file))
			continue
		}
		if blocks := picture(file, uri); left.take(blocks) {
			if content = append(content, blocks...); len(blocks) > 1 {
				continue
			}
		}
		if blocks := s.inline(file, uri); left.take(blocks) {
			content = append(content, blocks...)
		} else if blocks := s.preview(file, uri, left); readable && left.take(blocks) {
			content = append(content, blocks...)
		} else {
			rest = append(rest, reference(file, uri))
		}
	}
	if len(rest) > 0 {
		content = append(content, textBlock(strings.Join(rest, "\n")))
	}
	return content
}

func listChanges(heading string, files []job.File) string {
	var list strings.Builder
	list.WriteString(heading)
	for _, file := range files {
		fmt.Fprintf(&list, "\n- %s was %s", file.Path, file.Change)
		if file.WrittenAs != "" {
			fmt.Fprintf(&list, " (under this name, since %s exists; to overwrite that, write to files/%[1]s)",
				file.WrittenAs)
		}
	}
	return list.String()
}

func (s *Server) isSmall(file job.File) bool { return file.Size <= int64(s.options.Limits.InlineText) }

// pictureBytes is the size of the pictures that a result can hold, once they are encoded.
func (s *Server) pictureBytes() int { return base64.StdEncoding.DecodedLen(s.roomForFiles(nil).wire) }

// picture returns a file's image block. If that is the file itself, a block with its name follows.
func picture(file job.File, uri string) []mcp.Content {
	if file.Picture == nil {
		return nil
	}
	blocks := []mcp.Content{&mcp.ImageContent{Data: file.Picture.Content, MIMEType: file.Picture.MIMEType}}
	if !bytes.Equal(file.Picture.Content, file.Content) {
		return blocks
	}
	resource := &mcp.ResourceContents{URI: uri, MIMEType: file.Picture.MIMEType, Text: path.Base(file.Path)}
	return append(blocks, &mcp.EmbeddedResource{Resource: resource})
}

// audioBlocks returns a block for each sound among the files that there is room for.
func audioBlocks(files []job.File, left *room) (blocks []mcp.Content) {
	for _, file := range files {
		if file.Size == 0 || int64(len(file.Content)) != file.Size {
			continue
		}
		mimeType, _ := classify(file.Path, file.Content)
		block := &mcp.AudioContent{Data: file.Content, MIMEType: mimeType}
		if strings.HasPrefix(mimeType, "audio/") && left.take([]mcp.Content{block}) {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

// inline returns the block that holds a small text, and nil for any other file.
func (s *Server) inline(file job.File, uri string) []mcp.Content {
	if int64(len(file.Content)) != file.Size || !s.isSmall(file) {
		return nil
	}
	mimeType, form := classify(file.Path, file.Content)
	if form != formText {
		return nil
	}
	resource := &mcp.ResourceContents{URI: uri, MIMEType: mimeType, Text: string(file.Content)}
	return []mcp.Content{&mcp.EmbeddedResource{Resource: resource}}
}

// preview gives a file's size and link, and the first lines of a text.
func (s *Server) preview(file job.File, uri string, left room) []mcp.Content {
	if left.text < previewSize {
		return nil
	}
	start := s.startOfFile(file)
	mimeType, form := classify(file.Path, []byte(start))
	text := reference(file, uri)
	if form == formText && start != "" {
		lines := strings.SplitAfterN(start, "\n", previewLines+1)
		text += "\nIt begins:\n" + strings.TrimRight(strings.Join(lines[:min(len(lines), previewLines)], ""), "\r\n")
	}
	link := &mcp.ResourceLink{URI: uri, Name: file.Path, MIMEType: mimeType, Size: &file.Size}
	return []mcp.Content{textBlock(text), link}
}

// startOfFile returns the first bytes of a file, which the result does not hold if it is very large.
func (s *Server) startOfFile(file job.File) string {
	start := file.Content[:min(len(file.Content), previewSize+1)]
	if len(start) == 0 && file.HostPath != "" {
		// Without them, the link will do.
		start, _, _ = s.sandbox.ReadFileAt(s.options.FilesDir, file.Path, 0, previewSize+1)
	}
	return startOf(string(start), previewSize)
}

func reference(file job.File, uri string) string {
	return fmt.Sprintf("%s (%d bytes) is at %s", file.Path, file.Size, uri)
}

func (s *Server) notKept(file job.File) string {
	return fmt.Sprintf("%s (%d bytes) was not kept: this server holds %s of returned files (%s). "+
		"Write a smaller file, or start the server with %s.",
		file.Path, file.Size, formatSize(int64(s.options.Limits.KeptFiles)), optionKeptFiles, option.FilesDir)
}

// publish returns the URI of a file, and whether it can be read from there.
func (s *Server) publish(file job.File) (uri string, readable bool) {
	if file.HostPath != "" {
		return s.uriOf(file.HostPath), true
	}
	key, kept := s.kept.Put(file.Content)
	return s.uriOf(path.Join(keptRoot, key, file.Path)), kept && int64(len(file.Content)) == file.Size
}
