package journal

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"strings"
)

// preview is the folder as it would be part of the way through a revert. It holds only the names that the
// revert has touched, and finds all others on disk.
type preview struct {
	*reverter
	ctx context.Context
	top *previewNode
}

type previewNode struct {
	// onDisk is where the file really is. It is empty for one that the revert has restored.
	onDisk string
	// stamp is nil for a name that is vacant.
	stamp *stamp
	// kept is the path in the store of a restored file's content.
	kept     string
	children map[string]*previewNode
}

func newPreview(ctx context.Context, r *reverter) *preview {
	return &preview{reverter: r, ctx: ctx, top: &previewNode{onDisk: ".", stamp: &stamp{Mode: fs.ModeDir}}}
}

func (p *preview) context() context.Context { return p.ctx }

func (p *preview) find(name text) (*previewNode, error) {
	n := p.top
	if name == "." {
		return n, nil
	}
	for part := range strings.SplitSeq(string(name), "/") {
		child := n.children[part]
		if child == nil {
			child = &previewNode{}
			if n.onDisk != "" && n.stamp != nil && n.stamp.Mode.IsDir() {
				var err error
				child.onDisk = path.Join(n.onDisk, part)
				if child.stamp, err = stampIfPresent(p.root, child.onDisk); err != nil {
					return nil, err
				}
			}
			if n.children == nil {
				n.children = map[string]*previewNode{}
			}
			n.children[part] = child
		}
		n = child
	}
	return n, nil
}

func (p *preview) stat(name text) (*stamp, error) {
	n, err := p.find(name)
	if err != nil {
		return nil, err
	}
	return n.stamp, nil
}

func (p *preview) open(name text) (*os.File, error) {
	n, err := p.find(name)
	switch {
	case err != nil:
		return nil, err
	case n.onDisk == "":
		return os.Open(n.kept)
	}
	return p.root.OpenFile(n.onDisk, os.O_RDONLY|WithoutWaiting, 0)
}

func (p *preview) remove(name text, what *stamp) error {
	n, err := p.find(name)
	if err != nil {
		return err
	}
	if what.Mode.IsDir() {
		if empty, err := p.isEmpty(n); !empty {
			return err
		}
	}
	*n = previewNode{}
	return nil
}

func (p *preview) isEmpty(dir *previewNode) (bool, error) {
	for _, child := range dir.children {
		if child.stamp != nil {
			return false, nil
		}
	}
	if dir.onDisk == "" {
		return true, nil
	}
	file, err := p.root.OpenFile(dir.onDisk, os.O_RDONLY|WithoutWaiting, 0)
	if err != nil {
		return false, err
	}
	defer func() { _ = file.Close() }()
	names, err := file.Readdirnames(-1)
	for _, name := range names {
		if dir.children[name] == nil {
			return false, nil
		}
	}
	return err == nil, err
}

func (p *preview) rename(from, to text) error {
	source, err := p.find(from)
	target, targetErr := p.find(to)
	if err = cmp.Or(err, targetErr); err == nil {
		*target, *source = *source, previewNode{}
	}
	return err
}

func (p *preview) restore(rec *record) error {
	n, err := p.find(rec.Path)
	if err != nil {
		return err
	}
	restored := *rec.Was
	*n = previewNode{stamp: &restored, kept: p.entry.keptPath(rec.At)}
	if rec.Kept == keptLink {
		// Whoever still had the file open may have written to it since.
		info, err := os.Lstat(n.kept)
		if err != nil {
			return err
		}
		restored.Mode, restored.Size = info.Mode(), info.Size()
		restored.setModified(info.ModTime())
	}
	return nil
}

// restoreContent only checks that the store still has the old bytes.
func (p *preview) restoreContent(_ text, file *fileHistory) error {
	for _, kept := range file.ranges {
		if ok, err := kept.Span.isIn(p.ctx, p.entry.data, kept.At); !ok {
			return cmp.Or(err, errNotKept)
		}
	}
	return nil
}

func (p *preview) cut(text, *fileHistory, []span) error { return nil }

func (p *preview) setAttributes(name text, _, to *stamp) error {
	n, err := p.find(name)
	if err == nil {
		n.stamp.Mode = to.Mode
	}
	return err
}
