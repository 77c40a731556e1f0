package webassembly

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// Script is what a [Store] needs of the JavaScript that uses it. Any of its methods may run JavaScript.
type Script interface {
	// CallImport calls a function of the script's. The stack holds the arguments, and gets the results.
	CallImport(callable uint64, t wasm.Type, stack []uint64) error
	// Catch takes the exception behind [ErrThrown], as an external reference. It leaves a trap, and returns that error.
	Catch() (exception uint64, err error)
	// Grown says that a memory has grown, so that its buffer is out of date.
	Grown(memory Handle)
	// Mapped says by how many bytes the memories in use have grown or shrunk. They lie outside Go's heap.
	Mapped(bytes int64)
	// Pin says that an owner's objects can no longer be freed, so that the script must keep its side of them.
	Pin(owner int)
	// Collect asks the script to find the owners that it can no longer reach, and to [Store.Release] them.
	Collect()
	// Sleep waits, and returns early if the job ends.
	Sleep(d time.Duration)
}

// Store holds one job's WebAssembly objects. It is used on the job's goroutine only, and its creator closes it.
//
// A value is given as the bits that wazero uses, except that a function reference is the function's ID. An external
// reference is any number that the script chooses. Zero is null for both.
type Store struct {
	compiler *Compiler
	job      *hostcall.Job
	script   Script
	space    space
	runtime  wazero.Runtime

	objects map[int]any
	lastID  int
	modules map[[sha256.Size]byte]*Module
	// functions has the function that each known reference stands for. The references of unindexed are not in it yet.
	functions map[uint64]*Function
	unindexed map[*Instance]bool
	// held is the memory of all owners, and collectAt the amount at which to look for unreachable ones.
	held, collectAt int64

	// state has the globals that all instances share: room is for meter.GuardDepth, and site tells traps apart.
	state      api.Module
	room, site api.MutableGlobal
	// running is the innermost call under way, and failure the reason why a host function is unwinding it.
	running *caller
	failure error
}

// NewStore returns an empty store, whose IDs follow lastID.
func NewStore(compiler *Compiler, running *hostcall.Job, script Script, addresses Addresses, lastID int) *Store {
	return &Store{
		compiler: compiler, job: running, script: script, space: space{Addresses: addresses}, lastID: lastID,
		runtime: compiler.engine.newRuntime(), objects: map[int]any{}, modules: map[[sha256.Size]byte]*Module{},
		functions: map[uint64]*Function{}, unindexed: map[*Instance]bool{},
	}
}

// LastID is the highest ID that the store has given out.
func (s *Store) LastID() int { return s.lastID }

// Close frees everything.
func (s *Store) Close() error {
	err := s.runtime.Close(context.Background())
	for _, object := range s.objects {
		if o, ok := object.(*owner); ok {
			o.closeModules()
		}
	}
	for _, m := range s.modules {
		_ = m.compiled.Close(context.Background()) // It only counts down.
		s.compiler.release(m.entry)
	}
	return err
}

// Handle names an object, and the owner that it is freed with.
type Handle struct {
	ID    int
	owner *owner
}

// Owner is the ID of the object's owner.
func (h Handle) Owner() int { return h.owner.id }

func (s *Store) register(object any) int {
	s.lastID++
	s.objects[s.lastID] = object
	return s.lastID
}

// Object is what has an ID.
type Object interface {
	*Module | *Instance | *Function | *Memory | *Table | *Global
}

// Find returns the object that has this ID.
func Find[T Object](s *Store, id int) (T, error) {
	object, ok := s.objects[id].(T)
	if !ok {
		return nil, errUnknownObject
	}
	return object, nil
}

// Module is a compiled module. It lasts as long as the job.
type Module struct {
	ID int
	*entry
	compiled wazero.CompiledModule
}

const (
	// loadFuel is charged for each byte of a module. Compiling is not, so that fuel does not depend on the cache.
	loadFuel = 2
	// copiesInPreparation is how many times over a module's bytes are held while it is decoded, checked and lowered.
	copiesInPreparation = 8
)

// withCopy runs work on bytes that stay as they are, even if the work outlasts the job.
func (s *Store) withCopy(binary []byte, work func(copied []byte) error) error {
	size := copiesInPreparation * int64(len(binary))
	if err := errors.Join(s.job.Reserve(size), s.job.Burn(loadFuel*int64(len(binary)))); err != nil {
		return err
	}
	defer s.job.Release(size)
	err := work(bytes.Clone(binary))
	if lacking, ok := errors.AsType[*wasm.UnsupportedError](err); ok {
		return job.Errorf(job.CodeUnsupported, "WebAssembly with %s", lacking.Proposal)
	} else if errors.Is(err, errCompilerFailed) {
		return job.Errorf(job.CodeUnsupported, "a module on which %v", err)
	}
	return err
}

// Validate returns the error that [Store.Compile] would, without compiling.
func (s *Store) Validate(binary []byte) error {
	return s.withCopy(binary, func(binary []byte) error {
		done := make(chan error, 1)
		go func() {
			done <- recovering(func() error {
				_, err := validate(s.job, binary)
				return err
			})
		}()
		select {
		case err := <-done:
			return err
		case <-s.job.Context.Done():
			return context.Cause(s.job.Context)
		}
	})
}

// Compile returns the module that these bytes encode.
func (s *Store) Compile(binary []byte) (m *Module, err error) {
	err = s.withCopy(binary, func(binary []byte) error {
		m, err = s.module(sha256.Sum256(binary), func(e *entry) error { return s.compiler.build(e, s.job, binary) })
		return err
	})
	return m, err
}

func (s *Store) module(key [sha256.Size]byte, build func(*entry) error) (*Module, error) {
	if m, ok := s.modules[key]; ok {
		return m, nil
	}
	e, err := s.compiler.acquire(s.job.Context, key, build)
	if err != nil {
		return nil, err
	}
	m := &Module{entry: e}
	if err = s.job.Reserve(e.blueprint.size()); err == nil {
		m.compiled, err = s.runtime.CompileModule(context.Background(), e.blueprint.Binary)
	}
	if err != nil {
		s.compiler.release(e)
		return nil, err
	}
	m.ID, s.modules[key] = s.register(m), m
	return m, nil
}

// instantiateOwn makes an instance of a small module of the host's own, which is neither lowered nor metered.
func (s *Store) instantiateOwn(ctx context.Context, o *owner, own *wasm.Module) (api.Module, error) {
	binary := own.Encode()
	// Scripts cannot get this entry, since what they compile must start with the magic word.
	m, err := s.module(sha256.Sum256(append([]byte("own"), binary...)), func(e *entry) (err error) {
		e.blueprint = &blueprint{Binary: binary}
		e.unload, err = s.compiler.engine.load(binary, machineCode{})
		return err
	})
	if err != nil {
		return nil, err
	}
	delete(s.objects, m.ID)
	return s.instantiate(ctx, o, m.compiled)
}

// instanceSize is what wazero holds for even the smallest instance, and instanceFuel the price of making one.
const instanceSize, instanceFuel = 8 << 10, 2000

func (s *Store) instantiate(ctx context.Context, o *owner, compiled wazero.CompiledModule) (api.Module, error) {
	if err := errors.Join(s.charge(o, instanceSize), s.job.Burn(instanceFuel)); err != nil {
		return nil, err
	}
	config := wazero.NewModuleConfig().WithName("").WithStartFunctions().WithRandSource(bytes.NewReader(nil))
	module, err := s.runtime.InstantiateModule(ctx, compiled, config)
	if err != nil {
		return nil, err
	}
	o.closers = append(o.closers, module)
	return module, nil
}

// Description lists a module's imports and exports.
type Description struct {
	Imports []wasm.Import `json:"imports"`
	Exports []wasm.Export `json:"exports"`
	// Helpers counts the last imports, which the script supplies itself. Tags has the types of each tag's values.
	Helpers int      `json:"helpers"`
	Tags    []string `json:"tags"`
}

// Describe returns the module's imports and exports, in order.
func (m *Module) Describe() Description {
	b := m.blueprint
	return Description{b.Imports, b.Exports, b.Helpers, b.Tags}
}

// CustomSections returns the contents of the sections that have this name.
func (m *Module) CustomSections(name string) (sections [][]byte) {
	for _, custom := range m.blueprint.Customs {
		if custom.Name == name {
			sections = append(sections, custom.Bytes)
		}
	}
	return sections
}
