// Every public export and global of Node 24 exists, if only to say that it is unsupported.
const exported = {
  'assert': `AssertionError CallTracker ok fail equal notEqual deepEqual notDeepEqual deepStrictEqual notDeepStrictEqual
    strictEqual notStrictEqual partialDeepStrictEqual match doesNotMatch throws rejects doesNotThrow doesNotReject
    ifError strict Assert`,
  'async_hooks': `AsyncLocalStorage createHook executionAsyncId triggerAsyncId executionAsyncResource asyncWrapProviders
    AsyncResource`,
  'buffer': `Buffer SlowBuffer transcode isUtf8 isAscii kMaxLength kStringMaxLength btoa atob constants INSPECT_MAX_BYTES
    Blob resolveObjectURL File`,
  'child_process': `ChildProcess exec execFile execFileSync execSync fork spawn spawnSync`,
  'cluster': `isWorker isMaster isPrimary Worker workers settings SCHED_NONE SCHED_RR schedulingPolicy setupPrimary
    setupMaster fork disconnect`,
  'console': `log info debug warn error dir time timeEnd timeLog trace assert clear count countReset group groupEnd table
    dirxml groupCollapsed Console profile profileEnd timeStamp context createTask`,
  'crypto': `argon2 argon2Sync checkPrime checkPrimeSync createCipheriv createDecipheriv createDiffieHellman
    createDiffieHellmanGroup createECDH createHash createHmac createPrivateKey createPublicKey createSecretKey
    createSign createVerify diffieHellman generatePrime generatePrimeSync getCiphers getCipherInfo getCurves
    getDiffieHellman getHashes hkdf hkdfSync pbkdf2 pbkdf2Sync generateKeyPair generateKeyPairSync generateKey
    generateKeySync privateDecrypt privateEncrypt publicDecrypt publicEncrypt randomBytes randomFill
    randomFillSync randomInt randomUUID randomUUIDv7 scrypt scryptSync sign setEngine timingSafeEqual getFips
    setFips verify hash encapsulate decapsulate Certificate Cipheriv Decipheriv DiffieHellman DiffieHellmanGroup
    ECDH Hash Hmac KeyObject Sign Verify X509Certificate secureHeapUsed constants webcrypto subtle getRandomValues`,
  'dgram': `createSocket Socket`,
  'diagnostics_channel': `channel hasSubscribers subscribe tracingChannel unsubscribe Channel`,
  'dns': `lookup lookupService Resolver getDefaultResultOrder setDefaultResultOrder setServers ADDRCONFIG ALL V4MAPPED
    NODATA FORMERR SERVFAIL NOTFOUND NOTIMP REFUSED BADQUERY BADNAME BADFAMILY BADRESP CONNREFUSED TIMEOUT EOF
    FILE NOMEM DESTRUCTION BADSTR BADFLAGS NONAME BADHINTS NOTINITIALIZED LOADIPHLPAPI ADDRGETNETWORKPARAMS
    CANCELLED getServers resolve resolve4 resolve6 resolveAny resolveCaa resolveCname resolveMx resolveNaptr
    resolveNs resolvePtr resolveSoa resolveSrv resolveTlsa resolveTxt reverse promises`,
  'dns/promises': `lookup lookupService Resolver getDefaultResultOrder setDefaultResultOrder setServers NODATA FORMERR SERVFAIL
    NOTFOUND NOTIMP REFUSED BADQUERY BADNAME BADFAMILY BADRESP CONNREFUSED TIMEOUT EOF FILE NOMEM DESTRUCTION
    BADSTR BADFLAGS NONAME BADHINTS NOTINITIALIZED LOADIPHLPAPI ADDRGETNETWORKPARAMS CANCELLED getServers resolve
    resolve4 resolve6 resolveAny resolveCaa resolveCname resolveMx resolveNaptr resolveNs resolvePtr resolveSoa
    resolveSrv resolveTlsa resolveTxt reverse`,
  'domain': `Domain createDomain create active`,
  'events': `addAbortListener once on getEventListeners getMaxListeners listenerCount EventEmitter usingDomains
    captureRejectionSymbol captureRejections EventEmitterAsyncResource errorMonitor defaultMaxListeners
    setMaxListeners init`,
  'fs': `appendFile appendFileSync access accessSync chown chownSync chmod chmodSync close closeSync copyFile
    copyFileSync cp cpSync createReadStream createWriteStream exists existsSync fchown fchownSync fchmod
    fchmodSync fdatasync fdatasyncSync fstat fstatSync fsync fsyncSync ftruncate ftruncateSync futimes futimesSync
    glob globSync lchown lchownSync lchmod lchmodSync link linkSync lstat lstatSync lutimes lutimesSync mkdir
    mkdirSync mkdtemp mkdtempSync mkdtempDisposableSync open openSync openAsBlob readdir readdirSync read readSync
    readv readvSync readFile readFileSync readlink readlinkSync realpath realpathSync rename renameSync rm rmSync
    rmdir rmdirSync stat statfs statSync statfsSync symlink symlinkSync truncate truncateSync unwatchFile unlink
    unlinkSync utimes utimesSync watch watchFile writeFile writeFileSync write writeSync writev writevSync Dirent
    Stats ReadStream WriteStream FileReadStream FileWriteStream Utf8Stream Dir opendir opendirSync constants
    promises`,
  'fs/promises': `access copyFile cp glob open opendir rename truncate rm rmdir mkdir readdir readlink symlink lstat stat statfs
    link unlink chmod lchmod lchown chown utimes lutimes realpath mkdtemp mkdtempDisposable writeFile appendFile
    readFile watch constants`,
  'http': `METHODS STATUS_CODES Agent ClientRequest IncomingMessage OutgoingMessage Server ServerResponse createServer
    validateHeaderName validateHeaderValue get request setMaxIdleHTTPParsers setGlobalProxyFromEnv maxHeaderSize
    globalAgent WebSocket CloseEvent MessageEvent`,
  'http2': `connect constants createServer createSecureServer getDefaultSettings getPackedSettings getUnpackedSettings
    performServerHandshake sensitiveHeaders Http2ServerRequest Http2ServerResponse`,
  'https': `Agent globalAgent Server createServer get request`,
  'inspector': `open close url waitForDebugger console Session Network NetworkResources DOMStorage`,
  'inspector/promises': `open close url waitForDebugger console Session Network NetworkResources DOMStorage`,
  'module': `globalPaths isBuiltin createRequire syncBuiltinESMExports Module registerHooks builtinModules runMain register
    constants enableCompileCache findPackageJSON flushCompileCache getCompileCacheDir stripTypeScriptTypes
    findSourceMap SourceMap getSourceMapsSupport setSourceMapsSupport`,
  'net': `BlockList SocketAddress connect createConnection createServer isIP isIPv4 isIPv6 Server Socket Stream
    getDefaultAutoSelectFamily setDefaultAutoSelectFamily getDefaultAutoSelectFamilyAttemptTimeout
    setDefaultAutoSelectFamilyAttemptTimeout`,
  'os': `arch availableParallelism cpus endianness freemem getPriority homedir hostname loadavg networkInterfaces
    platform release setPriority tmpdir totalmem type userInfo uptime version machine constants EOL devNull`,
  'path': `resolve normalize isAbsolute join relative toNamespacedPath dirname basename extname format parse matchesGlob
    sep delimiter win32 posix`,
  'perf_hooks': `Performance PerformanceEntry PerformanceMark PerformanceMeasure PerformanceObserver
    PerformanceObserverEntryList PerformanceResourceTiming monitorEventLoopDelay eventLoopUtilization timerify
    createHistogram performance constants`,
  'process': `version versions arch platform release moduleLoadList binding domain exitCode config dlopen uptime
    getActiveResourcesInfo reallyExit loadEnvFile cpuUsage threadCpuUsage resourceUsage memoryUsage
    constrainedMemory availableMemory kill exit execve ref unref finalization hrtime openStdin getuid geteuid
    getgid getegid getgroups allowedNodeEnvironmentFlags features setUncaughtExceptionCaptureCallback
    hasUncaughtExceptionCaptureCallback emitWarning nextTick sourceMapsEnabled setSourceMapsEnabled
    getBuiltinModule stdout stdin stderr abort umask chdir cwd initgroups setgroups setegid seteuid setgid setuid
    env title argv execArgv pid ppid execPath debugPort argv0 noProcessWarnings report`,
  'punycode': `version ucs2 decode encode toASCII toUnicode`,
  'querystring': `unescapeBuffer unescape escape stringify encode parse decode`,
  'readline': `Interface clearLine clearScreenDown createInterface cursorTo emitKeypressEvents moveCursor promises`,
  'readline/promises': `Interface Readline createInterface`,
  'repl': `start writer REPLServer REPL_MODE_SLOPPY REPL_MODE_STRICT Recoverable isValidSyntax`,
  'stream': `isDestroyed isDisturbed isErrored isReadable isWritable Readable Writable Duplex Transform PassThrough
    duplexPair pipeline addAbortSignal finished destroy compose setDefaultHighWaterMark getDefaultHighWaterMark
    promises Stream`,
  'stream/consumers': `arrayBuffer blob buffer bytes text json`,
  'stream/promises': `finished pipeline`,
  'stream/web': `ReadableStream ReadableStreamDefaultReader ReadableStreamBYOBReader ReadableStreamBYOBRequest
    ReadableByteStreamController ReadableStreamDefaultController TransformStream TransformStreamDefaultController
    WritableStream WritableStreamDefaultWriter WritableStreamDefaultController ByteLengthQueuingStrategy
    CountQueuingStrategy TextEncoderStream TextDecoderStream CompressionStream DecompressionStream`,
  'string_decoder': `StringDecoder`,
  'timers': `setTimeout clearTimeout setImmediate clearImmediate setInterval clearInterval promises`,
  'timers/promises': `setTimeout setImmediate setInterval scheduler`,
  'tls': `CLIENT_RENEG_LIMIT CLIENT_RENEG_WINDOW DEFAULT_CIPHERS DEFAULT_ECDH_CURVE DEFAULT_MIN_VERSION
    DEFAULT_MAX_VERSION getCiphers rootCertificates getCACertificates setDefaultCACertificates
    convertALPNProtocols checkServerIdentity createSecureContext SecureContext TLSSocket Server createServer
    connect`,
  'trace_events': `createTracing getEnabledCategories`,
  'tty': `isatty ReadStream WriteStream`,
  'url': `Url parse resolve resolveObject format URL URLPattern URLSearchParams domainToASCII domainToUnicode
    pathToFileURL fileURLToPath fileURLToPathBuffer urlToHttpOptions`,
  'util': `callbackify convertProcessSignalToExitCode debug debuglog deprecate format styleText formatWithOptions
    getCallSites getSystemErrorMap getSystemErrorName getSystemErrorMessage inherits inspect isArray
    isDeepStrictEqual promisify stripVTControlCharacters toUSVString transferableAbortSignal
    transferableAbortController aborted types parseEnv parseArgs TextDecoder TextEncoder MIMEType MIMEParams diff
    setTraceSigInt`,
  'util/types': `isArgumentsObject isArrayBuffer isAsyncFunction isBigIntObject isBooleanObject isDate isExternal
    isGeneratorFunction isGeneratorObject isMap isMapIterator isModuleNamespaceObject isNativeError isNumberObject
    isPromise isProxy isRegExp isSet isSetIterator isSharedArrayBuffer isStringObject isSymbolObject isWeakMap
    isWeakSet isAnyArrayBuffer isBoxedPrimitive isArrayBufferView isDataView isTypedArray isUint8Array
    isUint8ClampedArray isUint16Array isUint32Array isInt8Array isInt16Array isInt32Array isFloat16Array
    isFloat32Array isFloat64Array isBigInt64Array isBigUint64Array isKeyObject isCryptoKey`,
  'v8': `cachedDataVersionTag getHeapSnapshot getHeapStatistics getHeapSpaceStatistics getHeapCodeStatistics
    getCppHeapStatistics setFlagsFromString Serializer Deserializer DefaultSerializer DefaultDeserializer
    deserialize takeCoverage stopCoverage serialize writeHeapSnapshot promiseHooks queryObjects startupSnapshot
    setHeapSnapshotNearHeapLimit GCProfiler isStringOneByteRepresentation startCpuProfile`,
  'vm': `Script createContext createScript runInContext runInNewContext runInThisContext isContext compileFunction
    measureMemory constants`,
  'wasi': `WASI`,
  'worker_threads': `isInternalThread isMainThread MessagePort MessageChannel markAsUncloneable markAsUntransferable
    isMarkedAsUntransferable moveMessagePortToContext receiveMessageOnPort resourceLimits postMessageToThread
    threadId threadName SHARE_ENV Worker parentPort workerData BroadcastChannel setEnvironmentData
    getEnvironmentData locks`,
  'zlib': `crc32 Deflate Inflate Gzip Gunzip DeflateRaw InflateRaw Unzip BrotliCompress BrotliDecompress ZstdCompress
    ZstdDecompress deflate deflateSync gzip gzipSync deflateRaw deflateRawSync unzip unzipSync inflate inflateSync
    gunzip gunzipSync inflateRaw inflateRawSync brotliCompress brotliCompressSync brotliDecompress
    brotliDecompressSync zstdCompress zstdCompressSync zstdDecompress zstdDecompressSync createDeflate
    createInflate createDeflateRaw createInflateRaw createGzip createGunzip createUnzip createBrotliCompress
    createBrotliDecompress createZstdCompress createZstdDecompress constants codes`,
  'node:sea': `isSea getAsset getRawAsset getAssetAsBlob getAssetKeys`,
  'node:sqlite': `DatabaseSync StatementSync Session constants backup`,
  'node:test': `expectFailure skip todo only after afterEach before beforeEach describe it run suite test mock snapshot assert`,
  'node:test/reporters': `dot junit spec tap lcov`,
};
const globals = `Object Function Array Number parseFloat parseInt Infinity NaN undefined Boolean String Symbol Date Promise
    RegExp Error AggregateError EvalError RangeError ReferenceError SyntaxError TypeError URIError globalThis JSON
    Math Intl ArrayBuffer Atomics Uint8Array Int8Array Uint16Array Int16Array Uint32Array Int32Array
    BigUint64Array BigInt64Array Uint8ClampedArray Float32Array Float64Array DataView Map BigInt Set Iterator
    WeakMap WeakSet Proxy Reflect FinalizationRegistry WeakRef decodeURI decodeURIComponent encodeURI
    encodeURIComponent escape unescape eval isFinite isNaN console SuppressedError DisposableStack
    AsyncDisposableStack Float16Array SharedArrayBuffer WebAssembly process global Buffer clearImmediate
    setImmediate URL URLSearchParams DOMException AbortController AbortSignal Event EventTarget CustomEvent
    TextEncoder TextDecoder TransformStream TransformStreamDefaultController WritableStream
    WritableStreamDefaultController WritableStreamDefaultWriter ReadableStream ReadableStreamDefaultReader
    ReadableStreamBYOBReader ReadableStreamBYOBRequest ReadableByteStreamController
    ReadableStreamDefaultController ByteLengthQueuingStrategy CountQueuingStrategy TextEncoderStream
    TextDecoderStream CompressionStream DecompressionStream clearInterval clearTimeout setInterval setTimeout
    queueMicrotask structuredClone atob btoa BroadcastChannel MessageChannel MessagePort Blob File Performance
    PerformanceEntry PerformanceMark PerformanceMeasure PerformanceObserver PerformanceObserverEntryList
    PerformanceResourceTiming performance URLPattern fetch FormData Headers Request Response MessageEvent
    CloseEvent WebSocket crypto Crypto CryptoKey SubtleCrypto Navigator navigator`;

let count = 0;
function check(ownerName, owner, names) {
  for (const name of names.split(/\s+/).filter(Boolean)) {
    if (name in owner) count++;
    else console.log(`${ownerName} lacks ${name}`);
  }
}
for (const [name, names] of Object.entries(exported)) check(name, process.getBuiltinModule(name) ?? {}, names);
check('globalThis', globalThis, globals);
const listed = new Set(globals.split(/\s+/));
console.log(count, 'names; beyond them:', Object.getOwnPropertyNames(globalThis).filter((name) => !listed.has(name) && !name.startsWith('__')));
