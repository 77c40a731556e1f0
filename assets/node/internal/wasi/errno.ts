/** WASI numbers its errors in this order, from 1. */
const names = `2BIG ACCES ADDRINUSE ADDRNOTAVAIL AFNOSUPPORT AGAIN ALREADY BADF BADMSG BUSY CANCELED CHILD CONNABORTED
  CONNREFUSED CONNRESET DEADLK DESTADDRREQ DOM DQUOT EXIST FAULT FBIG HOSTUNREACH IDRM ILSEQ INPROGRESS INTR INVAL IO
  ISCONN ISDIR LOOP MFILE MLINK MSGSIZE MULTIHOP NAMETOOLONG NETDOWN NETRESET NETUNREACH NFILE NOBUFS NODEV NOENT NOEXEC
  NOLCK NOLINK NOMEM NOMSG NOPROTOOPT NOSPC NOSYS NOTCONN NOTDIR NOTEMPTY NOTRECOVERABLE NOTSOCK NOTSUP NOTTY NXIO
  OVERFLOW OWNERDEAD PERM PIPE PROTO PROTONOSUPPORT PROTOTYPE RANGE ROFS SPIPE SRCH STALE TIMEDOUT TXTBSY XDEV
  NOTCAPABLE`;

/** Ends a system call with the error of that code, such as 'EBADF'. */
export function fail(code: string): never {
  throw { code };
}

/** Returns WASI's number for what a system call threw, or 0 if that is not an error for the module to handle. */
export function errnoOf(thrown: unknown): number {
  const code = (thrown as { code?: unknown } | undefined)?.code;
  if (typeof code !== 'string') return 0;
  numbers ??= new Map(names.split(/\s+/).map((name, index) => [`E${name}`, index + 1]));
  return numbers.get(code === 'ERR_ACCESS_DENIED' ? 'EACCES' : code) ?? 0;
}

let numbers: Map<string, number> | undefined;
