// The errors that Node's C++ and OpenSSL report, and the wrappers that turn a failed op into one of them.

import { plainCodedError } from '../errors.ts';
import { type HostArgument, hostAsync, hostSync } from '../host.ts';
import { Semaphore } from '../semaphore.ts';

const codePrefixes: Record<string, string> = {
  'rsa routines': 'RSA_',
  'PEM routines': 'PEM_',
  'digital envelope routines': 'EVP_',
  'asn1 encoding routines': 'ASN1_',
  'common libcrypto routines': 'CRYPTO_',
};

/** By reason: OpenSSL's number and library, and whether Node lists the error in opensslErrorStack too. */
const opensslErrors: Record<string, [number: string, library: string, stacked?: boolean]> = {
  'bad decrypt': ['1C800064', 'Provider routines', true],
  'wrong final block length': ['1C80006B', 'Provider routines', true],
  'invalid digest': ['1C80007A', 'Provider routines'],
  'mismatching domain parameters': ['1C8000CB', 'Provider routines'],
  'failed during derivation': ['1C8000A4', 'Provider routines'],
  unsupported: ['1E08010C', 'DECODER routines', true],
  'no start line': ['0480006C', 'PEM routines'],
  'wrong tag': ['068000A8', 'asn1 encoding routines', true],
  'interrupted or cancelled': ['07880109', 'common libcrypto routines', true],
  'not XOF or invalid length': ['030000B2', 'digital envelope routines'],
  'operation not supported for this keytype': ['03000096', 'digital envelope routines'],
  'data too large for key size': ['0200006E', 'rsa routines'],
  'data too small for key size': ['0200007A', 'rsa routines'],
  'data too large for modulus': ['02000084', 'rsa routines'],
  'data greater than mod len': ['0200006C', 'rsa routines'],
  'oaep decoding error': ['02000079', 'rsa routines'],
  'invalid padding': ['0200008A', 'rsa routines'],
};

const nodeErrors: Record<string, [Base: ErrorConstructor, message: string, code?: string]> = {
  'deriving failed': [Error, 'Deriving bits failed'],
  'not authentic': [Error, 'Unsupported state or unable to authenticate data'],
  'data refused': [Error, 'Trying to add data in unsupported state'],
  'bad spki': [Error, 'Failed to read asymmetric key'],
  'passphrase needed': [TypeError, 'Passphrase required for encrypted key', 'ERR_MISSING_PASSPHRASE'],
  'bad RSA key': [TypeError, 'Invalid JWK RSA key', 'ERR_CRYPTO_INVALID_JWK'],
  'bad EC key': [TypeError, 'Invalid JWK EC key', 'ERR_CRYPTO_INVALID_JWK'],
  'bad OKP key': [TypeError, 'Invalid JWK data', 'ERR_CRYPTO_INVALID_JWK'],
  'bad point': [Error, 'Public key is not valid for specified curve', 'ERR_CRYPTO_ECDH_INVALID_PUBLIC_KEY'],
  'bad scalar': [RangeError, 'Private key is not valid for specified curve.', 'ERR_CRYPTO_INVALID_KEYTYPE'],
  'malformed signature': [Error, 'Malformed signature', 'ERR_CRYPTO_OPERATION_FAILED'],
};

export function cryptoError(reason: string): Error {
  if (reason in opensslErrors) {
    const [number, library, stacked] = opensslErrors[reason];
    const message = `error:${number}:${library}::${reason}`;
    const code = `ERR_OSSL_${codePrefixes[library] ?? ''}${reason.toUpperCase().replaceAll(' ', '_')}`;
    return Object.assign(new Error(message), stacked && { opensslErrorStack: [message] }, { library, reason, code });
  }
  const [Base, message, code] = nodeErrors[reason] ?? [Error, `The operation failed: ${reason}`];
  return code ? plainCodedError(Base, code, message) : new Base(message);
}

function rethrowAsNodeError(error: unknown): never {
  const { code, message } = error as { code?: string; message: string };
  throw code === 'CRYPTO_FAULT' ? cryptoError(message) : error;
}

/** Whether an error is the sandbox's own, which must reach the script as it is. */
export const isSandboxError = (error: unknown): boolean =>
  String((error as { code?: unknown } | undefined)?.code).startsWith('ERR_SANDBOX');

export function op<Args extends HostArgument[], Result>(name: string): (...args: Args) => Result {
  const call = hostSync<Args, Result>(`crypto.${name}`);
  return (...args) => {
    try {
      return call(...args);
    } catch (error) {
      return rethrowAsNodeError(error);
    }
  };
}

/** Long work with its arguments checked, which can run synchronously or in the background. */
export interface Task<Result> {
  now(): Result;
  later(): Promise<Result>;
}

const tasksOnHost = new Semaphore(64);
const leaveHost = (): void => tasksOnHost.release();

export function taskOp<Args extends HostArgument[], Result>(name: string): (...args: Args) => Task<Result> {
  const [now, later] = [op<Args, Result>(name), hostAsync<Args, Result>(`crypto.${name}.queued`)];
  function queue(args: Args): Promise<Result> {
    const turn = tasksOnHost.acquire();
    // The script may change its buffers once the call has returned.
    const kept = turn ? (args.map((arg) => (arg instanceof Uint8Array ? new Uint8Array(arg) : arg)) as Args) : args;
    const result = turn ? turn.then(() => later(...kept)) : later(...kept);
    result.then(leaveHost, leaveHost);
    return result.catch(rethrowAsNodeError);
  }
  return (...args) => ({ now: () => now(...args), later: () => queue(args) });
}

export function mapTask<From, To>(task: Task<From>, convert: (result: From) => To): Task<To> {
  return { now: () => convert(task.now()), later: () => task.later().then(convert) };
}

/** Resolves in the turn of the event loop in which Node's thread pool would answer at the earliest. */
export const nextTurn: () => Promise<void> = hostAsync<[], void>('crypto.turn');

/** Wraps short work as a task. The work is done at once either way, since the script may then change its input. */
export function shortTask<Result>(work: () => Result): Task<Result> {
  async function later(): Promise<Result> {
    try {
      return work();
    } finally {
      await nextTurn();
    }
  }
  return { now: work, later };
}

const close = hostSync<[handle: number], void>('crypto.close');
const abandoned = new FinalizationRegistry(close);

/** A handle to state on the host. It is freed explicitly, or else when it is garbage collected. */
export class Handle {
  readonly id: number;

  constructor(id: number) {
    this.id = id;
    abandoned.register(this, id, this);
  }

  close(): void {
    abandoned.unregister(this);
    close(this.id);
  }
}
