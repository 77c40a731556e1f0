package meter

import "github.com/jsandbox/jsandbox/wasmjs/internal/wasm"

// Functions is a set of function indexes.
type Functions map[uint32]bool

// Calls says what [Recursive] may assume about a module.
type Calls struct {
	// ForeignTargets says that a table may hold functions of other modules, so that any indirect call may lead back.
	// Otherwise an indirect call reaches only the module's own referenced or exported functions of its type.
	ForeignTargets bool
	// Hubs are functions that many cycles are known to pass through. Naming them makes the result smaller.
	Hubs []uint32
}

// Recursive returns a set of functions that every cycle of calls passes through. It leaves out cycles through imports,
// which are for the host to bound.
func Recursive(m *wasm.Module, calls Calls) Functions {
	found := Functions{}
	edges := callGraph(m, calls, found)

	// A depth-first search meets every cycle at an edge that leads back to its own path. It keeps its own stack, since
	// a hostile module may have a chain of a million calls.
	const unseen, onPath, done = 0, 1, 2
	state := make([]byte, len(edges))
	search := func(root uint32) {
		if state[root] != unseen {
			return
		}
		state[root] = onPath
		for path := []uint32{root}; len(path) > 0; {
			node := path[len(path)-1]
			if len(edges[node]) == 0 {
				state[node], path = done, path[:len(path)-1]
				continue
			}
			next := edges[node][0]
			edges[node] = edges[node][1:]
			switch {
			case state[next] == unseen:
				state[next], path = onPath, append(path, next)
			case state[next] == done:
			case int(next) < len(m.Functions):
				found[next] = true
			default: // The node is a signature, so the function that calls through it stands in for it.
				found[node] = true
			}
		}
	}
	for _, hub := range calls.Hubs {
		search(hub)
	}
	for index := range m.Functions {
		search(uint32(index))
	}
	return found
}

// callGraph has a node for each function, and after those one for each signature that stands for the targets of an
// indirect call. That keeps the number of edges linear. Functions that may call foreign targets are added to found.
func callGraph(m *wasm.Module, calls Calls, found Functions) [][]uint32 {
	edges := make([][]uint32, len(m.Functions)+len(m.Types))
	nodeOfType, nodeOfKey := make([]uint32, len(m.Types)), map[string]uint32{}
	for index, t := range m.Types {
		key := t.Key()
		if _, ok := nodeOfKey[key]; !ok {
			nodeOfKey[key] = uint32(len(m.Functions) + index)
		}
		nodeOfType[index] = nodeOfKey[key]
	}
	targets := m.Referenced()
	for _, export := range m.Exports {
		if export.Kind == wasm.ExportFunction { // A ref.func may name it.
			targets = append(targets, export.Index)
		}
	}
	for _, target := range targets {
		node := nodeOfType[m.Functions[target].Type]
		edges[node] = append(edges[node], target)
	}
	for index, body := range m.Bodies() {
		for i := range body {
			switch in := &body[i]; {
			case in.Op.CallsDirectly():
				edges[index] = append(edges[index], uint32(in.Value))
			case in.Op.CallsIndirectly() && calls.ForeignTargets:
				found[index] = true
			case in.Op.CallsIndirectly():
				edges[index] = append(edges[index], nodeOfType[in.Value])
			}
		}
	}
	return edges
}
