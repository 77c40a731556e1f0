package files

import (
	"io"

	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"github.com/jsandbox/jsandbox/wasmjs/internal/units"
)

// descriptors is the guest's table of open files.
type descriptors struct {
	files map[int]*workspace.File
	free  []int
	// retired is how many numbers an earlier table of the same heap has used.
	retired int
	// paid counts the descriptors that memory is reserved for.
	paid int
}

const (
	// firstDescriptor leaves room for the standard streams and the devices that the guest serves itself.
	firstDescriptor = 17
	maxDescriptors  = 1 << 16
	// descriptorCost covers an open file and its path, and is charged for all but the first few.
	descriptorCost, freeDescriptors = 5 << 10, 64
	// pieceSize is how much is moved between two looks at the deadline.
	pieceSize = 1 << 20
)

// Close closes what a process has left open.
func (d *descriptors) Close() error {
	for _, open := range d.files {
		_ = open.Close() // As when a process exits, nobody is left to be told.
	}
	return nil
}

// InUse reports whether any file is open.
func (d *descriptors) InUse() bool { return len(d.files) > 0 }

// Successor returns the table for a copy of the script's heap, in which no old number names a file.
func (d *descriptors) Successor() any {
	return &descriptors{retired: d.retired + len(d.files) + len(d.free)}
}

// Share returns the file of a descriptor for another process, which closes it. It is nil if there is none.
func Share(j *hostcall.Job, fd int) *workspace.File {
	if open := hostcall.State[descriptors](j).files[fd]; open != nil {
		return open.Share()
	}
	return nil
}

func failure(code string) error { return &workspace.Error{Code: code} }

// file returns the open file that argument i names. The op must be wrapped by onOpen.
func file(c *hostcall.Call, i int) *workspace.File {
	return hostcall.State[descriptors](c.Job).files[c.Int(i)]
}

// onOpen guards an op whose first count arguments are descriptors.
func onOpen(count int, op hostcall.Op) hostcall.Op {
	return func(c *hostcall.Call) (any, error) {
		for i := range count {
			if file(c, i) == nil {
				return nil, failure("EBADF")
			}
		}
		return op(c)
	}
}

func open(c *hostcall.Call) (any, error) {
	table := hostcall.State[descriptors](c.Job)
	if len(table.files) >= maxDescriptors {
		return nil, failure("EMFILE")
	}
	if len(table.files) == table.paid+freeDescriptors {
		if err := c.Reserve(descriptorCost); err != nil {
			return nil, err
		}
		table.paid++
	}
	opened, err := c.FS.Open(c.String(0), workspace.Flag(c.Int(1))|workspace.CheckMode, perm(c, 2))
	if err != nil {
		return nil, err
	}
	fd := firstDescriptor + table.retired + len(table.files)
	if last := len(table.free) - 1; last >= 0 {
		fd, table.free = table.free[last], table.free[:last]
	}
	if table.files == nil {
		table.files = map[int]*workspace.File{}
	}
	table.files[fd] = opened
	return fd, nil
}

func closeFile(c *hostcall.Call) (any, error) {
	if err := file(c, 0).Close(); err != nil {
		return nil, err
	}
	table := hostcall.State[descriptors](c.Job)
	delete(table.files, c.Int(0))
	table.free = append(table.free, c.Int(0))
	return nil, nil
}

func fstat(c *hostcall.Call) (any, error) {
	info, err := file(c, 0).Stat()
	return statFields(info), err
}

// transfer moves bytes piece by piece: at a position or, if that is negative, at the file's own.
func transfer(c *hostcall.Call, data []byte, position int64, here func([]byte) (int, error),
	at func([]byte, int64) (int, error)) (int, error) {
	done := 0
	for {
		piece := data[done:min(done+pieceSize, len(data))]
		var n int
		var err error
		if position < 0 {
			n, err = here(piece)
		} else {
			n, err = at(piece, position+int64(done))
		}
		if err == nil || err == io.EOF {
			err = c.Burn(int64(n / bytesPerFuel))
		}
		if done += n; err != nil || n < len(piece) || done == len(data) {
			return done, err
		}
	}
}

func read(c *hostcall.Call) (any, error) {
	f := file(c, 0)
	return transfer(c, c.Bytes(1), int64(c.Int(2)), f.Read, f.ReadAt)
}

// write takes bytes, or text for UTF-8.
func write(c *hostcall.Call) (any, error) {
	f := file(c, 0)
	return transfer(c, c.Data(1), int64(c.Int(2)), f.Write, f.WriteAt)
}

// readRest reads to the end. Asked for text, it returns a string if the bytes are valid UTF-8,
// which spares the guest a copy.
func readRest(c *hostcall.Call) (any, error) {
	f := file(c, 0)
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	size := max(info.Size-f.Offset(), 0)
	data, err := c.Buffer(int(size))
	if err != nil {
		return nil, err
	}
	n, err := transfer(c, data[:size], -1, f.Read, nil)
	if data = data[:n]; err != nil || !c.Bool(1) {
		return data, err
	}
	if isText, err := hostcall.IsUTF8(c, data); !isText {
		return data, err
	}
	return units.TextOf(data), nil
}

// copyRest copies from one descriptor to another.
func copyRest(c *hostcall.Call) (any, error) {
	source, target := file(c, 0), file(c, 1)
	info, err := source.Stat()
	if err != nil {
		return nil, err
	}
	buffer := make([]byte, min(info.Size+1, pieceSize))
	for {
		n, err := transfer(c, buffer, -1, source.Read, nil)
		if err == nil {
			_, err = target.Write(buffer[:n])
		}
		if err != nil || n < len(buffer) {
			return nil, err
		}
	}
}
