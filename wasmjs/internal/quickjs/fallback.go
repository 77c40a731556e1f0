package quickjs

import (
	"context"
	"reflect"
	"strings"

	"github.com/tetratelabs/wazero"
)

// IsInterpreted reports that wazero cannot make machine code here, and falls back to its interpreter. It does so
// silently, so this looks at a private field, which TestDoctorTellsOfTheInterpreter guards.
func IsInterpreted() bool {
	runtime := wazero.NewRuntime(context.Background())
	defer func() { _ = runtime.Close(context.Background()) }()
	field := reflect.ValueOf(runtime)
	for _, name := range [...]string{"store", "Engine"} {
		if field = reflect.Indirect(field); field.Kind() != reflect.Struct {
			return false
		}
		field = field.FieldByName(name)
	}
	return field.Kind() == reflect.Interface && !field.IsNil() &&
		strings.HasPrefix(field.Elem().Type().String(), "*interpreter.")
}
