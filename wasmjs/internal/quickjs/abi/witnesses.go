package abi

import "github.com/jsandbox/jsandbox/wasmjs/internal/wasm"

// witness names a function that cannot do its work without a number that we rely on. It is the smallest such
// function, so that the number is unlikely to be there for another reason.
type witness struct {
	fact     string
	value    int64
	function string
}

// holdsIn looks for the value as a constant or as the offset of an access to memory.
func (w witness) holdsIn(body []wasm.Instruction) bool {
	for _, in := range body {
		isAccess := in.Op >= wasm.I32Load && in.Op <= wasm.I64Store32
		if (isAccess || in.Op == wasm.I32Const || in.Op == wasm.I64Const) && in.Value == w.value {
			return true
		}
	}
	return false
}

func witnesses() []witness {
	return []witness{
		{"JSRuntime.mf.js_malloc", RuntimeMalloc, "js_malloc_rt"},
		{"JSRuntime.mf.js_free", RuntimeFree, "js_free_rt"},
		{"JSRuntime.mf.js_malloc_usable_size", RuntimeUsableSize, "js_malloc_usable_size_rt"},
		{"JSRuntime.malloc_state.malloc_size", RuntimeAllocated, "js_free_rt"},
		{"JSRuntime.atom_array", RuntimeAtoms, "JS_DupAtom"},
		{"JSRuntime.class_array", RuntimeClasses, "JS_IsRegisteredClass"},
		{"JSRuntime.malloc_gc_threshold", RuntimeCollectAt, "JS_SetGCThreshold"},
		{"JSRuntime.stack_limit", RuntimeStackLimit, "js_call_c_function"},
		{"JSRuntime.current_stack_frame", RuntimeFrame, "js_call_c_function"},
		{"JSRuntime.host_promise_rejection_tracker", RuntimeRejectionTracker, "JS_SetHostPromiseRejectionTracker"},
		{"JSRuntime.job_list", RuntimeJobList, "JS_IsJobPending"},
		{"sizeof(JSClass)", ClassSize, "JS_IsRegisteredClass"},
		{"JSClass.class_name", ClassName, "JS_NewClass1"},
		{"list_head.next", RuntimeJobList + ListNext, "JS_IsJobPending"},

		{"the size of the interpreter's C frame", InterpreterFrameSize, Interpreter},
		{"the place of the JSStackFrame in it", InterpreterStackFrame, Interpreter},

		{"JSContext.rt", ContextRuntime, "JS_GetRuntime"},
		{"JSContext.std_array_prototype", ContextArrayFlags, "js_array_push"},
		{"JSContext.class_proto", ContextPrototypes, "JS_GetClassProto"},
		{"JSContext.global_obj", ContextGlobal, "JS_GetGlobalObject"},
		{"JSContext.global_var_obj", ContextGlobalLexicals, Interpreter},
		{"JSContext.random_state", ContextRandom, "js_math_random"},
		{"JSContext.interrupt_counter", ContextInterruptCounter, "__js_poll_interrupts"},

		{"JSObject's flags", ObjectFlags, "JS_SetConstructorBit"},
		{"JSObject.class_id", ObjectClass, "JS_GetClassID"},
		{"JSObject.shape", ObjectShape, "JS_GetPrototype"},
		{"JSObject.prop", ObjectProperties, "resize_properties"},
		{"JSObject.u.opaque", ObjectOpaque, "JS_GetOpaque"},
		{"JSObject.u.array.u1.size", ArrayCapacity, "expand_fast_array"},
		{"JSObject.u.array.u.values", ArrayData, "expand_fast_array"},
		{"JSObject.u.array.count", ArrayCount, "js_typed_array_get_length"},
		{"JSObject.u.func.function_bytecode", FunctionBody, "js_bytecode_function_mark"},
		{"JSObject.u.func.var_refs", FunctionCaptured, "js_bytecode_function_mark"},
		{"JSObject.u.func.home_object", FunctionHome, "js_bytecode_function_mark"},
		{"JSObject.u.cfunc.c_function", BuiltInPointer, "JS_IteratorNext2"},
		{"JSObject.u.cfunc.magic", BuiltInMagic, "JS_IteratorNext2"},
		{"JSObject.is_constructor", ObjectIsConstructor, "JS_SetConstructorBit"},
		{"JSObject.extensible and fast_array", ObjectIsExtensible | ObjectIsFastArray, "js_array_push"},

		{"JSShape.is_hashed", ShapeIsHashed, "js_free_shape0"},
		{"JSShape.prop_hash_mask", ShapeHashMask, "js_free_shape0"},
		{"JSShape.prop_size", ShapeCapacity, "js_clone_shape"},
		{"JSShape.prop_count", ShapeCount, "js_free_shape0"},
		{"JSShape.proto", ShapePrototype, "JS_GetPrototype"},
		{"JSShape.prop", ShapeEntries, "add_property"},
		{"JSShapeProperty.flags", EntryFlagsShift, "add_property"},
		{"JSShapeProperty.atom", ShapeEntries + EntryAtom, "js_free_shape0"},

		{"JSArrayBuffer.byte_length", BufferLength, "js_array_buffer_get_byteLength"},
		{"JSArrayBuffer.data", BufferData, "JS_GetArrayBuffer"},
		{"JSTypedArray.buffer", ViewBuffer, "js_dataview_get_buffer"},
		{"JSTypedArray.offset", ViewOffset, "js_dataview_get_byteOffset"},
		{"JSTypedArray.length", ViewLength, "js_dataview_get_byteLength"},

		{"JSString.len", StringLength, "js_string_charCodeAt"},
		{"JSString.kind", StringKind, "js_string_charCodeAt"},
		{"the bits of JSString.kind", StringKindShift, "js_string_charCodeAt"},
		{"sizeof(JSString)", StringData, "js_string_charCodeAt"},
		{"JSStringSlice.start", SliceStart, "js_string_charCodeAt"},

		{"JSProxyData.target", ProxyTarget, "js_proxy_mark"},
		{"JSProxyData.handler", ProxyHandler, "js_proxy_mark"},
		{"JSProxyData.is_revoked", ProxyRevoked, "js_proxy_revoke"},
		{"JSMapIteratorData.obj", IteratorSource, "js_map_iterator_mark"},
		{"JSMapIteratorData.kind", IteratorKind, "js_create_map_iterator"},
		{"JSMapIteratorData.cur_record", IteratorPosition, "js_map_iterator_finalizer"},
		{"JSArrayIteratorData.idx", IteratorPosition, "js_array_iterator_next"},
		{"JSMapState.records", MapRecords, "js_map_mark"},
		{"JSMapRecord.empty", RecordEmpty, "js_map_iterator_next"},
		{"JSMapRecord.link", RecordLink, "js_map_iterator_next"},
		{"JSMapRecord.key", RecordKey - RecordLink, "js_map_mark"},
		{"JSMapRecord.value", RecordValue - RecordLink, "js_map_mark"},

		{"JSStackFrame.prev_frame", FramePrevious, "JS_GetScriptOrModuleName"},
		{"JSStackFrame.cur_func", FrameFunction, "get_var_ref"},
		{"JSStackFrame.arg_buf", FrameArguments, "get_var_ref"},
		{"JSStackFrame.var_buf", FrameLocals, "get_var_ref"},
		{"JSStackFrame.var_refs", FrameReferences, "close_var_refs"},
		{"JSStackFrame.cur_pc", SuspendedFrame + FramePosition, "async_func_init"},
		{"JSStackFrame.var_ref_count", FrameReferenceSize, "close_var_refs"},
		{"JSStackFrame.arg_count", SuspendedFrame + FrameArgumentCount, "async_func_init"},
		{"JSStackFrame.is_strict_mode", SuspendedFrame + FrameIsStrict, "async_func_init"},
		{"JSAsyncFunctionState.throw_flag", SuspendedThrows, Interpreter},
		{"JSStackFrame.cur_sp", SuspendedFrame + FrameStackTop, "async_func_init"},

		{"JSFunctionBytecode's flags", BodyFlags, "async_func_init"},
		{"JSFunctionBytecode.byte_code_buf", BodyCode, "async_func_init"},
		{"JSFunctionBytecode.byte_code_len", BodyCodeLength, "free_gc_object"},
		{"JSFunctionBytecode.vardefs", BodyVariables, "get_var_ref"},
		{"JSFunctionBytecode.closure_var", BodyCaptures, "js_closure2"},
		{"JSFunctionBytecode.arg_count", BodyArgumentCount, "get_var_ref"},
		{"JSFunctionBytecode.var_count", BodyLocalCount, "async_func_init"},
		{"JSFunctionBytecode.stack_size", BodyStackSize, "async_func_init"},
		{"JSFunctionBytecode.var_ref_count", BodyReferenceCount, "async_func_init"},
		{"JSFunctionBytecode.realm", BodyRealm, "JS_GetFunctionRealm"},
		{"JSFunctionBytecode.cpool", BodyConstants, "free_gc_object"},
		{"JSFunctionBytecode.filename", BodyFile, "JS_GetScriptOrModuleName"},
		{"sizeof(JSVarDef)", VariableSize, "get_var_ref"},
		{"JSVarDef.is_captured", VariableFlags, "get_var_ref"},
		{"sizeof(JSClosureVar)", CaptureSize, "js_closure2"},
		{"JSClosureVar.var_name", CaptureName, "free_gc_object"},
		{"JSVarRef.pvalue", CapturedValue, "close_var_refs"},

		{"array_sort_context.ctx", SortRealm, "js_array_cmp_generic"},
		{"array_sort_context.exception", SortFailed, "js_array_cmp_generic"},
		{"array_sort_context.has_method", SortHasComparator, "js_array_cmp_generic"},
		{"array_sort_context.method", SortComparator, "js_array_cmp_generic"},
		{"sizeof(ValueSlot)", SortSlotSize, "js_array_sort"},
		{"ValueSlot.str", SortSlotString, "js_array_cmp_generic"},
		{"ValueSlot.pos", SortSlotPosition, "js_array_cmp_generic"},

		{"JSParseState.ctx", ParserRealm, "js_parse_error"},
		{"JSParseState.line_num", ParserScannerLine, "js_parse_error"},
		{"JSParseState.col_num", ParserScannerColumn, "js_parse_error"},
		{"JSParseState.token.line_num", ParserTokenLine, "next_token"},
		{"JSParseState.token.ptr", ParserTokenStart, "next_token"},
		{"JSParseState.buf_start", ParserTextStart, "next_token"},
		{"JSParseState.cur_func", ParserFunction, "emit_label"},
		{"JSFunctionDef.func_kind", DefinitionFlags, "emit_return"},
		{"JSFunctionDef.scope_level", DefinitionScope, "push_scope"},
		{"JSFunctionDef.scope_count", DefinitionScopeCount, "push_scope"},
		{"JSFunctionDef.top_break", DefinitionInnermost, "emit_break"},
		{"JSFunctionDef.module", DefinitionModule, "js_parse_destructuring_element"},
		{"BlockEnv.has_iterator", StatementFlags, "emit_break"},
		{"BlockEnv.using_scope_level", StatementScope, "emit_return"},
		{"tm.tm_gmtoff", TimeZoneOffset, "__localtime_r"},

		{"JS_CLASS_ARRAY", ClassArray, "JS_IsArray"},
		{"JS_CLASS_MODULE_NS", ClassModule, "JS_GetModuleNamespace"},
		{"JS_CLASS_C_FUNCTION", ClassBuiltIn, "JS_IteratorNext2"},
		{"JS_CLASS_BYTECODE_FUNCTION", ClassFunction, "JS_IsFunction"},
		{"JS_CLASS_ARRAY_BUFFER", ClassArrayBuffer, "JS_IsArrayBuffer"},
		{"JS_CLASS_UINT8C_ARRAY", -ClassFirstTypedArray, "js_typed_array_get_length"},
		{"JS_CLASS_DATAVIEW", ClassDataView, "JS_IsDataView"},
		{"JS_CLASS_MAP_ITERATOR", ClassMapIterator, "js_map_iterator_next"},
		{"JS_CLASS_ARRAY_ITERATOR", ClassArrayIterator, "js_array_iterator_next"},
		{"JS_CLASS_PROXY", ClassProxy, "JS_IsProxy"},
		{"JS_CLASS_ASYNC_FUNCTION", ClassAsyncFunction, "JS_IsAsyncFunction"},
		{"JS_TAG_FIRST", TagBigInt << 32, "JS_DupValue"},
		{"JS_TAG_STRING", TagString << 32, "js_new_string8_len"},
		{"JS_TAG_OBJECT", TagObject << 32, "JS_GetClassID"},
		{"JS_TAG_UNINITIALIZED", ValueUninitialized, "JS_GetException"},
		{"JS_TAG_EXCEPTION", ValueException, "JS_Throw"},
		{"JS_FLOAT64_TAG_ADDEND", FloatOffset, "js_string_charCodeAt"},
	}
}
