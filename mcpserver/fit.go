package mcpserver

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// All of a result's text ends up in a model's context, and clients cut or reject a long one. So
// every built-in tool's result passes through fit, which shortens the longest blocks and keeps
// their whole text for resources/read.

// textName is the file name in the URI of a block's whole text.
const textName = "full-text"

// fit cuts the text blocks of result so that all of its text is within Limits.ResultText.
func (s *Server) fit(result *mcp.CallToolResult) {
	var blocks []*mcp.TextContent
	room, total := s.options.Limits.ResultText, 0
	for _, content := range result.Content {
		if block, ok := content.(*mcp.TextContent); ok {
			blocks, total = append(blocks, block), total+len(block.Text)
		} else {
			room -= textSize(content)
		}
	}
	if total <= room {
		return
	}
	// Short blocks stay whole, and the long ones share equally what is left.
	slices.SortStableFunc(blocks, func(a, b *mcp.TextContent) int { return len(a.Text) - len(b.Text) })
	for i, block := range blocks {
		block.Text = s.shorten(block.Text, room/(len(blocks)-i))
		room -= len(block.Text)
	}
}

// textSize is how much a block adds to a model's context, images and audio aside.
func textSize(content mcp.Content) int {
	switch block := content.(type) {
	case *mcp.TextContent:
		return len(block.Text)
	case *mcp.EmbeddedResource:
		return len(block.Resource.URI) + len(block.Resource.Text) + len(block.Resource.Blob)*4/3
	case *mcp.ResourceLink:
		return len(block.URI) + len(block.Name)
	}
	return 0
}

// shorten cuts the middle out of text that is over limit, and says there how to read all of it.
func (s *Server) shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	// A block's heading is no part of what a reader wants back.
	heading := ""
	for _, marker := range []string{outputMarker, stderrMarker} {
		if rest, ok := strings.CutPrefix(text, marker); ok {
			heading, text, limit = marker, rest, limit-len(marker)
		}
	}
	remedy := fmt.Sprintf("It is too long to keep (%s): print less.", optionKeptFiles)
	if key, kept := s.kept.Put([]byte(text)); kept {
		remedy = fmt.Sprintf("Read all of it with resources/read at %s (or a page, by adding ?offset=N), "+
			"or print less.",
			s.uriOf(path.Join(keptRoot, key, textName)))
	}
	const format = "\n[... %d bytes cut, from offset %d. %s ...]\n"
	each := max(0, limit-len(fmt.Sprintf(format, len(text), len(text), remedy))) / 2
	head, tail := startOf(text, each), endOf(text, each)
	return heading + head + fmt.Sprintf(format, len(text)-len(head)-len(tail), len(head), remedy) + tail
}

// startOf returns at most limit bytes from the start of text. It ends with a line, unless that
// would waste much of the room, and never within a character.
func startOf(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	if end := strings.LastIndexByte(text[:limit], '\n'); end > limit*3/4 {
		return text[:end+1]
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}

// endOf is like startOf, for the end of text.
func endOf(text string, limit int) string {
	start := max(0, len(text)-limit)
	if skipped := strings.IndexByte(text[start:], '\n'); start > 0 && skipped >= 0 && skipped < limit/4 {
		return text[start+skipped+1:]
	}
	for start < len(text) && !utf8.RuneStart(text[start]) {
		start++
	}
	return text[start:]
}

// dropNewerBlocks is for clients of a protocol that has no resource links, or no audio. The text names each URI too.
func dropNewerBlocks(result *mcp.CallToolResult, request *mcp.CallToolRequest) {
	const firstWithAudio, firstWithLinks = "2025-03-26", "2025-06-18"
	if request.ProtocolVersion() < firstWithLinks {
		result.Content = slices.DeleteFunc(result.Content, func(content mcp.Content) bool {
			_, isLink := content.(*mcp.ResourceLink)
			_, isAudio := content.(*mcp.AudioContent)
			return isLink || isAudio && request.ProtocolVersion() < firstWithAudio
		})
	}
}
