package abi

// Op is an opcode of QuickJS's bytecode.
type Op byte

// The opcodes, named and ordered as in quickjs-opcode.h.
const (
	OpInvalid Op = iota
	OpPushI32
	OpPushConst
	OpFclosure
	OpPushAtomValue
	OpPrivateSymbol
	OpUndefined
	OpNull
	OpPushThis
	OpPushFalse
	OpPushTrue
	OpObject
	OpSpecialObject
	OpRest
	OpDrop
	OpNip
	OpNip1
	OpDup
	OpDup1
	OpDup2
	OpDup3
	OpInsert2
	OpInsert3
	OpInsert4
	OpPerm3
	OpPerm4
	OpPerm5
	OpSwap
	OpSwap2
	OpRot3L
	OpRot3R
	OpRot4L
	OpRot5L
	OpCallConstructor
	OpCall
	OpTailCall
	OpCallMethod
	OpTailCallMethod
	OpArrayFrom
	OpApply
	OpReturn
	OpReturnUndef
	OpCheckCtorReturn
	OpCheckCtor
	OpInitCtor
	OpCheckBrand
	OpAddBrand
	OpReturnAsync
	OpThrow
	OpThrowError
	OpEval
	OpApplyEval
	OpRegexp
	OpGetSuper
	OpImport
	OpGetVarUndef
	OpGetVar
	OpPutVar
	OpPutVarInit
	OpGetRefValue
	OpPutRefValue
	OpDefineVar
	OpCheckDefineVar
	OpDefineFunc
	OpGetField
	OpGetField2
	OpPutField
	OpGetPrivateField
	OpPutPrivateField
	OpDefinePrivateField
	OpGetArrayEl
	OpGetArrayEl2
	OpPutArrayEl
	OpGetSuperValue
	OpPutSuperValue
	OpDefineField
	OpSetName
	OpSetNameComputed
	OpSetProto
	OpSetHomeObject
	OpDefineArrayEl
	OpAppend
	OpCopyDataProperties
	OpDefineMethod
	OpDefineMethodComputed
	OpDefineClass
	OpDefineClassComputed
	OpGetLoc
	OpPutLoc
	OpSetLoc
	OpGetArg
	OpPutArg
	OpSetArg
	OpGetVarRef
	OpPutVarRef
	OpSetVarRef
	OpSetLocUninitialized
	OpGetLocCheck
	OpPutLocCheck
	OpPutLocCheckInit
	OpGetVarRefCheck
	OpPutVarRefCheck
	OpPutVarRefCheckInit
	OpCloseLoc
	OpIfFalse
	OpIfTrue
	OpGoto
	OpCatch
	OpGosub
	OpRet
	OpNipCatch
	OpCheckObject
	OpToObject
	OpToPropkey
	OpToPropkey2
	OpWithGetVar
	OpWithPutVar
	OpWithDeleteVar
	OpWithMakeRef
	OpWithGetRef
	OpWithGetRefUndef
	OpMakeLocRef
	OpMakeArgRef
	OpMakeVarRefRef
	OpMakeVarRef
	OpForInStart
	OpForOfStart
	OpForAwaitOfStart
	OpForInNext
	OpForOfNext
	OpIteratorGetValueDone
	OpIteratorClose
	OpIteratorNext
	OpIteratorCall
	OpInitialYield
	OpYield
	OpYieldStar
	OpAsyncYieldStar
	OpAwait
	OpNeg
	OpPlus
	OpDec
	OpInc
	OpPostDec
	OpPostInc
	OpDecLoc
	OpIncLoc
	OpAddLoc
	OpNot
	OpLnot
	OpTypeof
	OpDelete
	OpDeleteVar
	OpMul
	OpDiv
	OpMod
	OpAdd
	OpSub
	OpShl
	OpSar
	OpShr
	OpAnd
	OpXor
	OpOr
	OpPow
	OpLt
	OpLte
	OpGt
	OpGte
	OpInstanceof
	OpIn
	OpEq
	OpNeq
	OpStrictEq
	OpStrictNeq
	OpIsUndefinedOrNull
	OpPrivateIn
	OpPushBigintI32
	OpUsingDisposeInit
	OpUsingDispose
	OpUsingDisposeAsync
	OpUsingDisposeMerge
	OpUsingDisposeEnd
	OpUsingCheck
	OpNop
	OpPushMinus1
	OpPush0
	OpPush1
	OpPush2
	OpPush3
	OpPush4
	OpPush5
	OpPush6
	OpPush7
	OpPushI8
	OpPushI16
	OpPushConst8
	OpFclosure8
	OpPushEmptyString
	OpGetLoc8
	OpPutLoc8
	OpSetLoc8
	OpGetLoc0Loc1
	OpGetLoc0
	OpGetLoc1
	OpGetLoc2
	OpGetLoc3
	OpPutLoc0
	OpPutLoc1
	OpPutLoc2
	OpPutLoc3
	OpSetLoc0
	OpSetLoc1
	OpSetLoc2
	OpSetLoc3
	OpGetArg0
	OpGetArg1
	OpGetArg2
	OpGetArg3
	OpPutArg0
	OpPutArg1
	OpPutArg2
	OpPutArg3
	OpSetArg0
	OpSetArg1
	OpSetArg2
	OpSetArg3
	OpGetVarRef0
	OpGetVarRef1
	OpGetVarRef2
	OpGetVarRef3
	OpPutVarRef0
	OpPutVarRef1
	OpPutVarRef2
	OpPutVarRef3
	OpSetVarRef0
	OpSetVarRef1
	OpSetVarRef2
	OpSetVarRef3
	OpGetLength
	OpIfFalse8
	OpIfTrue8
	OpGoto8
	OpGoto16
	OpCall0
	OpCall1
	OpCall2
	OpCall3
	OpIsUndefined
	OpIsNull
	OpTypeofIsUndefined
	OpTypeofIsFunction
	// OpCount is one more than the last opcode.
	OpCount
)

// The parser emits temporary opcodes, which share their numbers with the short forms that follow [OpNop].
const (
	temporaryOps = 19
	// OpLeaveScope is the temporary opcode that detaches a scope's variables from their closures.
	OpLeaveScope = OpNop + 2
)

// Form is an instruction's size in bytes and its effect on the operand stack. A call also pops its arguments.
type Form struct{ Size, Pops, Pushes byte }

// Form returns the zero Form for a byte that is no opcode.
func (op Op) Form() Form { return forms[op] }

var forms = [256]Form{
	OpInvalid: {1, 0, 0}, OpPushI32: {5, 0, 1}, OpPushConst: {5, 0, 1}, OpFclosure: {5, 0, 1},
	OpPushAtomValue: {5, 0, 1}, OpPrivateSymbol: {5, 0, 1}, OpUndefined: {1, 0, 1}, OpNull: {1, 0, 1},
	OpPushThis: {1, 0, 1}, OpPushFalse: {1, 0, 1}, OpPushTrue: {1, 0, 1}, OpObject: {1, 0, 1},
	OpSpecialObject: {2, 0, 1}, OpRest: {3, 0, 1}, OpDrop: {1, 1, 0}, OpNip: {1, 2, 1}, OpNip1: {1, 3, 2},
	OpDup: {1, 1, 2}, OpDup1: {1, 2, 3}, OpDup2: {1, 2, 4}, OpDup3: {1, 3, 6}, OpInsert2: {1, 2, 3},
	OpInsert3: {1, 3, 4}, OpInsert4: {1, 4, 5}, OpPerm3: {1, 3, 3}, OpPerm4: {1, 4, 4}, OpPerm5: {1, 5, 5},
	OpSwap: {1, 2, 2}, OpSwap2: {1, 4, 4}, OpRot3L: {1, 3, 3}, OpRot3R: {1, 3, 3}, OpRot4L: {1, 4, 4},
	OpRot5L: {1, 5, 5}, OpCallConstructor: {3, 2, 1}, OpCall: {3, 1, 1}, OpTailCall: {3, 1, 0},
	OpCallMethod: {3, 2, 1}, OpTailCallMethod: {3, 2, 0}, OpArrayFrom: {3, 0, 1}, OpApply: {3, 3, 1},
	OpReturn: {1, 1, 0}, OpReturnUndef: {1, 0, 0}, OpCheckCtorReturn: {1, 1, 2}, OpCheckCtor: {1, 0, 0},
	OpInitCtor: {1, 0, 1}, OpCheckBrand: {1, 2, 2}, OpAddBrand: {1, 2, 0}, OpReturnAsync: {1, 1, 0},
	OpThrow: {1, 1, 0}, OpThrowError: {6, 0, 0}, OpEval: {5, 1, 1}, OpApplyEval: {3, 2, 1}, OpRegexp: {1, 2, 1},
	OpGetSuper: {1, 1, 1}, OpImport: {1, 2, 1}, OpGetVarUndef: {5, 0, 1}, OpGetVar: {5, 0, 1}, OpPutVar: {5, 1, 0},
	OpPutVarInit: {5, 1, 0}, OpGetRefValue: {1, 2, 3}, OpPutRefValue: {1, 3, 0}, OpDefineVar: {6, 0, 0},
	OpCheckDefineVar: {6, 0, 0}, OpDefineFunc: {6, 1, 0}, OpGetField: {5, 1, 1}, OpGetField2: {5, 1, 2},
	OpPutField: {5, 2, 0}, OpGetPrivateField: {1, 2, 1}, OpPutPrivateField: {1, 3, 0},
	OpDefinePrivateField: {1, 3, 1}, OpGetArrayEl: {1, 2, 1}, OpGetArrayEl2: {1, 2, 2}, OpPutArrayEl: {1, 3, 0},
	OpGetSuperValue: {1, 3, 1}, OpPutSuperValue: {1, 4, 0}, OpDefineField: {5, 2, 1}, OpSetName: {5, 1, 1},
	OpSetNameComputed: {1, 2, 2}, OpSetProto: {1, 2, 1}, OpSetHomeObject: {1, 2, 2}, OpDefineArrayEl: {1, 3, 2},
	OpAppend: {1, 3, 2}, OpCopyDataProperties: {2, 3, 3}, OpDefineMethod: {6, 2, 1},
	OpDefineMethodComputed: {2, 3, 1}, OpDefineClass: {6, 2, 2}, OpDefineClassComputed: {6, 3, 3},
	OpGetLoc: {3, 0, 1}, OpPutLoc: {3, 1, 0}, OpSetLoc: {3, 1, 1}, OpGetArg: {3, 0, 1}, OpPutArg: {3, 1, 0},
	OpSetArg: {3, 1, 1}, OpGetVarRef: {3, 0, 1}, OpPutVarRef: {3, 1, 0}, OpSetVarRef: {3, 1, 1},
	OpSetLocUninitialized: {3, 0, 0}, OpGetLocCheck: {3, 0, 1}, OpPutLocCheck: {3, 1, 0},
	OpPutLocCheckInit: {3, 1, 0}, OpGetVarRefCheck: {3, 0, 1}, OpPutVarRefCheck: {3, 1, 0},
	OpPutVarRefCheckInit: {3, 1, 0}, OpCloseLoc: {3, 0, 0}, OpIfFalse: {5, 1, 0}, OpIfTrue: {5, 1, 0},
	OpGoto: {5, 0, 0}, OpCatch: {5, 0, 1}, OpGosub: {5, 0, 0}, OpRet: {1, 1, 0}, OpNipCatch: {1, 2, 1},
	OpCheckObject: {1, 1, 1}, OpToObject: {1, 1, 1}, OpToPropkey: {1, 1, 1}, OpToPropkey2: {1, 2, 2},
	OpWithGetVar: {10, 1, 0}, OpWithPutVar: {10, 2, 1}, OpWithDeleteVar: {10, 1, 0}, OpWithMakeRef: {10, 1, 0},
	OpWithGetRef: {10, 1, 0}, OpWithGetRefUndef: {10, 1, 0}, OpMakeLocRef: {7, 0, 2}, OpMakeArgRef: {7, 0, 2},
	OpMakeVarRefRef: {7, 0, 2}, OpMakeVarRef: {5, 0, 2}, OpForInStart: {1, 1, 1}, OpForOfStart: {1, 1, 3},
	OpForAwaitOfStart: {1, 1, 3}, OpForInNext: {1, 1, 3}, OpForOfNext: {2, 3, 5}, OpIteratorGetValueDone: {1, 1, 2},
	OpIteratorClose: {1, 3, 0}, OpIteratorNext: {1, 4, 4}, OpIteratorCall: {2, 4, 5}, OpInitialYield: {1, 0, 0},
	OpYield: {1, 1, 2}, OpYieldStar: {1, 1, 2}, OpAsyncYieldStar: {1, 1, 2}, OpAwait: {1, 1, 1}, OpNeg: {1, 1, 1},
	OpPlus: {1, 1, 1}, OpDec: {1, 1, 1}, OpInc: {1, 1, 1}, OpPostDec: {1, 1, 2}, OpPostInc: {1, 1, 2},
	OpDecLoc: {2, 0, 0}, OpIncLoc: {2, 0, 0}, OpAddLoc: {2, 1, 0}, OpNot: {1, 1, 1}, OpLnot: {1, 1, 1},
	OpTypeof: {1, 1, 1}, OpDelete: {1, 2, 1}, OpDeleteVar: {5, 0, 1}, OpMul: {1, 2, 1}, OpDiv: {1, 2, 1},
	OpMod: {1, 2, 1}, OpAdd: {1, 2, 1}, OpSub: {1, 2, 1}, OpShl: {1, 2, 1}, OpSar: {1, 2, 1}, OpShr: {1, 2, 1},
	OpAnd: {1, 2, 1}, OpXor: {1, 2, 1}, OpOr: {1, 2, 1}, OpPow: {1, 2, 1}, OpLt: {1, 2, 1}, OpLte: {1, 2, 1},
	OpGt: {1, 2, 1}, OpGte: {1, 2, 1}, OpInstanceof: {1, 2, 1}, OpIn: {1, 2, 1}, OpEq: {1, 2, 1}, OpNeq: {1, 2, 1},
	OpStrictEq: {1, 2, 1}, OpStrictNeq: {1, 2, 1}, OpIsUndefinedOrNull: {1, 1, 1}, OpPrivateIn: {1, 2, 1},
	OpPushBigintI32: {5, 0, 1}, OpUsingDisposeInit: {1, 0, 1}, OpUsingDispose: {3, 1, 1},
	OpUsingDisposeAsync: {3, 0, 1}, OpUsingDisposeMerge: {1, 2, 1}, OpUsingDisposeEnd: {1, 1, 0},
	OpUsingCheck: {2, 1, 2}, OpNop: {1, 0, 0}, OpPushMinus1: {1, 0, 1}, OpPush0: {1, 0, 1}, OpPush1: {1, 0, 1},
	OpPush2: {1, 0, 1}, OpPush3: {1, 0, 1}, OpPush4: {1, 0, 1}, OpPush5: {1, 0, 1}, OpPush6: {1, 0, 1},
	OpPush7: {1, 0, 1}, OpPushI8: {2, 0, 1}, OpPushI16: {3, 0, 1}, OpPushConst8: {2, 0, 1}, OpFclosure8: {2, 0, 1},
	OpPushEmptyString: {1, 0, 1}, OpGetLoc8: {2, 0, 1}, OpPutLoc8: {2, 1, 0}, OpSetLoc8: {2, 1, 1},
	OpGetLoc0Loc1: {1, 0, 2}, OpGetLoc0: {1, 0, 1}, OpGetLoc1: {1, 0, 1}, OpGetLoc2: {1, 0, 1}, OpGetLoc3: {1, 0, 1},
	OpPutLoc0: {1, 1, 0}, OpPutLoc1: {1, 1, 0}, OpPutLoc2: {1, 1, 0}, OpPutLoc3: {1, 1, 0}, OpSetLoc0: {1, 1, 1},
	OpSetLoc1: {1, 1, 1}, OpSetLoc2: {1, 1, 1}, OpSetLoc3: {1, 1, 1}, OpGetArg0: {1, 0, 1}, OpGetArg1: {1, 0, 1},
	OpGetArg2: {1, 0, 1}, OpGetArg3: {1, 0, 1}, OpPutArg0: {1, 1, 0}, OpPutArg1: {1, 1, 0}, OpPutArg2: {1, 1, 0},
	OpPutArg3: {1, 1, 0}, OpSetArg0: {1, 1, 1}, OpSetArg1: {1, 1, 1}, OpSetArg2: {1, 1, 1}, OpSetArg3: {1, 1, 1},
	OpGetVarRef0: {1, 0, 1}, OpGetVarRef1: {1, 0, 1}, OpGetVarRef2: {1, 0, 1}, OpGetVarRef3: {1, 0, 1},
	OpPutVarRef0: {1, 1, 0}, OpPutVarRef1: {1, 1, 0}, OpPutVarRef2: {1, 1, 0}, OpPutVarRef3: {1, 1, 0},
	OpSetVarRef0: {1, 1, 1}, OpSetVarRef1: {1, 1, 1}, OpSetVarRef2: {1, 1, 1}, OpSetVarRef3: {1, 1, 1},
	OpGetLength: {1, 1, 1}, OpIfFalse8: {2, 1, 0}, OpIfTrue8: {2, 1, 0}, OpGoto8: {2, 0, 0}, OpGoto16: {3, 0, 0},
	OpCall0: {1, 1, 1}, OpCall1: {1, 1, 1}, OpCall2: {1, 1, 1}, OpCall3: {1, 1, 1}, OpIsUndefined: {1, 1, 1},
	OpIsNull: {1, 1, 1}, OpTypeofIsUndefined: {1, 1, 1}, OpTypeofIsFunction: {1, 1, 1},
}
