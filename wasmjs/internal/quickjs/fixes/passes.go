package fixes

// passes lists the passes in the order in which they run.
func (r *rewriter) passes() []func() error {
	return []func() error{
		// The host takes the place of the system.
		r.dropWASI,
		r.replaceLocalTime,
		r.replaceParseFloat,

		// These close the gaps between QuickJS and V8 that JavaScript cannot close, or not cheaply.
		r.replaceWallOffset,
		r.keepOffsetSeconds,
		r.replaceDateParser,
		r.redirectDateCall,
		r.invalidateDates,
		r.traceAggregateErrors,
		r.pointAtToken,
		r.handleModuleFailures,
		r.keepCapturedFrames,
		r.awaitIteratorClose,
		r.awaitOuterBreaks,
		r.awaitReturns,
		r.closeOnRejection,
		r.drainGeneratorQueues,
		r.skipDelegatedAwait,
		r.forwardRejectedReturn,
		r.exportArrayPatterns,
		r.renewLoopVariables,
		r.renewBlockVariables,
		r.replaceSort,
		r.divertRegExps,
		r.recordLastMatch,
		r.hideImpliedFlag,
		r.stepByCodePoints,
		r.allowMoreArguments,
		r.trustDefineTrap,
		r.compareNegativeBigInts,
		r.equateRopes,
		r.spreadStrings,
		r.breakJoinCycles,
		r.isolateThenableJob,
		r.shortenNativeSource,
		r.replaceHypot,
		r.replaceLog,
		r.replaceTanh,
		r.shortenPowers,
		r.boundAcosh,
		r.printShortest,
		r.allowLargerBigInts,
		r.allowProxyAsGlobal,

		// The host's way in. It can reach functions that the passes above have added.
		r.addCallbacks,
		r.exportInvoke,

		// Speed.
		r.padHeap,
		r.branchOnOpcode,
		r.pollOnDemand,
		r.addFastPaths,
		r.speedUpAllocator,
		r.addSecondTier,
		r.inline,
		r.outlineBulk,

		// The limits come last, so that they cover all that was added.
		r.makeRoomForTraces,
		r.findRecursive,
		r.moveStack,
		r.addFuel,
		r.addIntercepts,
		r.exportForCompiledCode,
		r.tune,
	}
}
