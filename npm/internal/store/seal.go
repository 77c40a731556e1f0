package store

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/internal/boot"
	"github.com/jsandbox/jsandbox/internal/cachedir"
)

// A power cut, a disk cleaner or an edit can damage a package after it was verified, and a script would
// then get a wrong result with no error. So each package has a seal, which is checked before it is used.
//
// Reading every file for every job would be slow. The files' sizes and times are compared instead, and their
// contents only when those differ or cannot be trusted: a power cut can lose the data of a new file, and yet
// keep its size and times. That needs a restart of the machine, and not only of the process.

const (
	// settleTime is how long after they are written files are taken to be on the disk.
	settleTime = 2 * time.Minute
	// clockTick is how long after it is written a file may change again and keep its times.
	clockTick = 20 * time.Millisecond
	// rereadAfter is how long a check of the contents is relied on.
	rereadAfter = 7 * 24 * time.Hour
	// restFactor keeps checks to 1% of the time: a package that takes a millisecond to check is taken to be
	// sound for the next hundred.
	restFactor = 100
)

type seal struct {
	// Copy tells this copy of the package from a damaged one that came before it.
	Copy string
	// Contents sums up the files' names, sizes and bytes, and Stamps their names, sizes and times.
	Contents, Stamps uint32
	// Written is when the files were unpacked, and Read when they last matched Contents.
	Written, Read time.Time
	// Boot is the run of the machine in which Read lies.
	Boot string
}

// trustsStamps reports that the files still have the contents that were read, if they have their stamps.
func (s seal) trustsStamps() bool {
	age := s.Read.Sub(s.Written)
	return age > settleTime || age > clockTick && s.Boot != "" && s.Boot == boot.ID()
}

// verdict is what this process has found of a sound package.
type verdict struct {
	copyName string
	until    time.Time
}

func sealFile(packageDir string) string { return filepath.Join(packageDir, "seal.json") }

func (s seal) write(packageDir string) error {
	data, _ := json.Marshal(s)
	return cachedir.WriteFile(sealFile(packageDir), data)
}

func (s *Store) damageFile(key string) string { return filepath.Join(s.dir, "damaged", key) }

// noteDamage gives later copies of a package a new name. Until then all copies share one, and so their caches.
func (s *Store) noteDamage(key string) {
	_ = os.MkdirAll(filepath.Dir(s.damageFile(key)), 0o700)
	_ = os.WriteFile(s.damageFile(key), []byte(rand.Text()), 0o600) // If it fails, the download will too.
}

func (s *Store) copyName(key string) string {
	note, _ := os.ReadFile(s.damageFile(key))
	return fmt.Sprintf("%x", crc32.ChecksumIEEE(note))
}

func newSeal(packageDir, copyName string) (s seal, err error) {
	s = seal{Copy: copyName, Written: time.Now(), Read: time.Now(), Boot: boot.ID()}
	if s.Stamps, err = sum(packageDir, writeStamp); err == nil {
		s.Contents, err = sum(packageDir, writeContent)
	}
	return s, err
}

// sum walks a package's files in order. It guards against accidents only, since whoever can write to the
// store can rewrite a seal too.
func sum(packageDir string, describe func(to io.Writer, file string) error) (uint32, error) {
	hash, root := crc32.New(crc32.MakeTable(crc32.Castagnoli)), filepath.Join(packageDir, "files")
	err := filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		_, _ = fmt.Fprintf(hash, "%s\x00%d", filepath.ToSlash(file[len(root):]), entry.Type())
		if !entry.Type().IsRegular() {
			return nil
		}
		return describe(hash, file)
	})
	return hash.Sum32(), err
}

func writeContent(to io.Writer, name string) error {
	file, err := os.OpenFile(name, os.O_RDONLY|openFlags, 0)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	_, _ = fmt.Fprint(to, info.Size(), info.Mode()&0o100)
	_, err = io.Copy(to, io.LimitReader(file, info.Size())) // The limit also keeps a small file's buffer small.
	return err
}

// Use reports whether a package is there and undamaged, and marks it as recently used. It returns a name
// for the stored copy, under which to cache what is derived from its files: the name changes when a
// damaged copy is replaced, so that nothing derived from that one is used again.
func (s *Store) Use(key string) (name string, sound bool) {
	start := time.Now()
	if os.Chtimes(s.infoFile(key), start, start) != nil {
		return "", false
	}
	kept, _ := s.verdicts.Load(key)
	known, _ := kept.(verdict)
	if start.After(known.until) {
		if known.copyName, sound = s.check(key, known.copyName); !sound {
			s.verdicts.Delete(key)
			s.noteDamage(key)
			return "", false
		}
		const longestRest = 5 * time.Second
		s.verdicts.Store(key, verdict{known.copyName, time.Now().Add(min(restFactor*time.Since(start), longestRest))})
	}
	return key + "-" + known.copyName, true
}

// KeyOf returns the key in a name that [Store.Use] gave.
func KeyOf(name string) string { return name[:strings.LastIndexByte(name, '-')] }

// check compares a package with its seal. seen is the copy that this process has found sound before, and
// which no power cut can have damaged since.
func (s *Store) check(key, seen string) (copyName string, sound bool) {
	dir := s.packageDir(key)
	var want seal
	data, err := os.ReadFile(sealFile(dir))
	if err != nil || json.Unmarshal(data, &want) != nil || want.Copy == "" {
		return "", false
	}
	stamps, err := sum(dir, writeStamp)
	trusted := (want.trustsStamps() || seen == want.Copy) && time.Since(want.Read) < rereadAfter
	if err == nil && stamps == want.Stamps && trusted {
		return want.Copy, true
	}
	if contents, err := sum(dir, writeContent); err != nil || contents != want.Contents {
		return "", false
	}
	want.Stamps, want.Read, want.Boot = stamps, time.Now(), boot.ID()
	_ = want.write(dir) // Without it, the next check only takes longer.
	return want.Copy, true
}
