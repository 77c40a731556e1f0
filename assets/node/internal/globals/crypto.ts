import { CryptoKey } from '../crypto/web/crypto-key.ts';
import { Crypto, SubtleCrypto, webcrypto } from '../crypto/web/subtle.ts';
import { defineGlobals } from '../define.ts';

defineGlobals({ Crypto, CryptoKey, SubtleCrypto });
Object.defineProperty(globalThis, 'crypto', { get: () => webcrypto, enumerable: true, configurable: true });
