package journal

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
)

// maxLogSize is reached after about a million operations. It bounds the time and memory of a revert.
const maxLogSize = 256 << 20

// entry is the folder in the store that holds one job's journal. A nil entry records nothing.
type entry struct {
	dir string
	// owner is the locked file that tells other processes that this entry is in use.
	owner  *os.File
	shared *sharedFolder

	log, states, data                 *os.File
	logSize, dataSize, syncedDataSize int64
	// keptSize and keptCount describe the whole files that are kept.
	keptSize, keptCount int64
	// changed is false while the job has only opened files.
	changed bool
}

// openFiles opens the entry's three files, and creates those that are missing.
func (e *entry) openFiles() (err error) {
	for name, file := range map[string]**os.File{"log": &e.log, "states": &e.states, "data": &e.data} {
		if *file, err = os.OpenFile(filepath.Join(e.dir, name), os.O_RDWR|os.O_CREATE, 0o600); err != nil {
			return err
		}
	}
	return nil
}

func (e *entry) closeFiles() {
	for _, file := range []*os.File{e.log, e.states, e.data} {
		_ = file.Close() // Every write was checked, and a nil file returns an error.
	}
}

// release lets other processes take the entry, if it is still where it was.
func (e *entry) release() {
	e.closeFiles()
	e.shared.close()
	if e.owner != nil {
		_ = e.owner.Close()
		_ = os.Remove(e.owner.Name()) // Recovery removes one that is left over.
	}
}

func (e *entry) keptPath(number int64) string {
	return filepath.Join(e.dir, "kept-"+strconv.FormatInt(number, 10))
}

// size is roughly the space that the entry takes on disk.
func (e *entry) size() int64 { return e.logSize + e.dataSize + e.keptSize }

// mark is a position in the log.
type mark struct {
	logSize int64
	changed bool
}

func (e *entry) mark() mark {
	if e == nil {
		return mark{}
	}
	return mark{e.logSize, e.changed}
}

func (e *entry) rewind(to mark) {
	if e != nil {
		// If this fails, the next record overwrites what is left, and a revert skips what did not happen.
		_ = e.log.Truncate(to.logSize)
		e.logSize, e.changed = to.logSize, to.changed
	}
}

func (e *entry) append(records ...record) error {
	if e == nil {
		return nil
	}
	if e.logSize > maxLogSize {
		return ErrTooManyChanges
	}
	var lines []byte
	for _, r := range records {
		line, err := json.Marshal(r)
		if err != nil {
			return err
		}
		lines = append(append(lines, line...), '\n')
		e.changed = e.changed || r.Op != opKeep && (r.Op != opOpen || r.Was == nil)
	}
	return e.appendLines(lines)
}

func (e *entry) appendLines(lines []byte) error {
	if _, err := e.log.WriteAt(lines, e.logSize); err != nil {
		e.rewind(e.mark())
		return &StoreError{err}
	}
	e.logSize += int64(len(lines))
	crashPoint()
	return nil
}

func (e *entry) writeState(file int, state *fileState) error {
	if e == nil {
		return nil
	}
	var slot [slotSize]byte
	state.encode(&slot)
	if _, err := e.states.WriteAt(slot[:], int64(file)*slotSize); err != nil {
		return &StoreError{err}
	}
	e.changed = e.changed || state.Changed
	crashPoint()
	return nil
}

// readState returns the zero state for a slot that was never written.
func (e *entry) readState(file int) (state fileState, err error) {
	var slot [slotSize]byte
	if _, err := e.states.ReadAt(slot[:], int64(file)*slotSize); err != nil && err != io.EOF {
		return state, err
	}
	return state, state.decode(&slot)
}

// writeProgress stores how many records have been reverted, counting from the end. It uses slot 0.
func (e *entry) writeProgress(reverted int) error {
	_, err := e.states.WriteAt(binary.LittleEndian.AppendUint64(nil, uint64(reverted)), 0)
	crashPoint()
	return err
}

func (e *entry) readProgress() (int, error) {
	var slot [8]byte
	if _, err := e.states.ReadAt(slot[:], 0); err != nil && err != io.EOF {
		return 0, err
	}
	return int(min(binary.LittleEndian.Uint64(slot[:]), math.MaxInt32)), nil
}

// ErrDamaged is the error of a journal that cannot be read, as after a power cut.
var ErrDamaged = errors.New("the job's journal is damaged")

func damaged(how string) error { return fmt.Errorf("%w: %s", ErrDamaged, how) }

// errEmptyLog is the error of a log whose process was killed before it had written the header.
var errEmptyLog = damaged("its log is empty")

// scanLog reads a log from the start. It calls visit with each record and the offset of its end, and
// returns the header and the offset of the first record. A last line that is incomplete is ignored.
func scanLog(log io.ReaderAt, visit func(r *record, end int64) error) (h header, start int64, err error) {
	lines := bufio.NewReader(io.NewSectionReader(log, 0, math.MaxInt64))
	line, err := lines.ReadBytes('\n')
	if err == io.EOF {
		return h, 0, errEmptyLog
	}
	if err == nil {
		err = json.Unmarshal(line, &h)
	}
	if err != nil {
		return h, 0, damaged(err.Error())
	}
	if h.Version != formatVersion {
		return h, 0, fmt.Errorf("the journal has format %d, which needs a later release of jsandbox", h.Version)
	}
	start = int64(len(line))
	for end := start; ; {
		if line, err = lines.ReadBytes('\n'); err == io.EOF {
			break
		}
		var r record
		if err == nil {
			err = parseRecord(line, &r)
		}
		if end += int64(len(line)); err == nil {
			err = visit(&r, end)
		}
		if err != nil {
			return h, start, err
		}
	}
	return h, start, nil
}

func parseRecord(line []byte, r *record) error {
	if err := json.Unmarshal(line, r); err != nil {
		return damaged(err.Error())
	}
	valid := false
	switch r.Op {
	case opOpen, opRange, opAppend, opLost:
		valid = r.File > 0 && r.Span.Offset >= 0 && r.Span.Length >= 0
	case opMkdir, opKeep:
		valid = true
	case opSymlink:
		valid = r.Now != nil
	case opLink, opRename, opRemove:
		valid = r.Was != nil
	case opAttributes:
		valid = r.Was != nil && r.Now != nil
	}
	if !valid {
		return damaged(fmt.Sprintf("it has an invalid record of type %.20q", r.Op))
	}
	return nil
}
