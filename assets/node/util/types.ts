import { natives } from '../internal/natives.ts';
import * as is from '../internal/types.ts';

const { classOf } = natives;

type Test = (value: unknown) => boolean;

function ofClass(...kinds: string[]): Test {
  return (value) => kinds.includes(classOf(value));
}

function typedArray(name: string): Test {
  return (value) => is.typedArrayName(value) === name;
}

export default {
  isArgumentsObject: ofClass('Arguments'),
  isArrayBuffer: ofClass('ArrayBuffer'),
  isAsyncFunction: ofClass('AsyncFunction', 'AsyncGeneratorFunction'),
  isBigIntObject: ofClass('BigInt'),
  isBooleanObject: ofClass('Boolean'),
  isDate: ofClass('Date'),
  // Only a native addon can make an external value, and none runs here.
  isExternal: ofClass(),
  isGeneratorFunction: ofClass('GeneratorFunction', 'AsyncGeneratorFunction'),
  isGeneratorObject: ofClass('Generator', 'AsyncGenerator'),
  isMap: is.isMap,
  isMapIterator: ofClass('Map Iterator'),
  isModuleNamespaceObject: ofClass('Module'),
  isNativeError: is.isNativeError,
  isNumberObject: ofClass('Number'),
  isPromise: is.isPromise,
  isProxy: (value: unknown): boolean => ofClass('Proxy')(value) && !is.ordinaryProxies.has(value as object),
  isRegExp: is.isRegExp,
  isSet: is.isSet,
  isSetIterator: ofClass('Set Iterator'),
  isSharedArrayBuffer: ofClass('SharedArrayBuffer'),
  isStringObject: ofClass('String'),
  isSymbolObject: ofClass('Symbol'),
  isWeakMap: ofClass('WeakMap'),
  isWeakSet: ofClass('WeakSet'),
  isAnyArrayBuffer: is.isAnyArrayBuffer,
  isBoxedPrimitive: (value: unknown): boolean => is.isBoxClass(classOf(value)),
  isArrayBufferView: ArrayBuffer.isView,
  isDataView: is.isDataView,
  isTypedArray: is.isTypedArray,
  isUint8Array: is.isUint8Array,
  isUint8ClampedArray: typedArray('Uint8ClampedArray'),
  isUint16Array: typedArray('Uint16Array'),
  isUint32Array: typedArray('Uint32Array'),
  isInt8Array: typedArray('Int8Array'),
  isInt16Array: typedArray('Int16Array'),
  isInt32Array: typedArray('Int32Array'),
  isFloat16Array: typedArray('Float16Array'),
  isFloat32Array: typedArray('Float32Array'),
  isFloat64Array: typedArray('Float64Array'),
  isBigInt64Array: typedArray('BigInt64Array'),
  isBigUint64Array: typedArray('BigUint64Array'),
  isKeyObject: (value: unknown): boolean => is.keyBrands.keyObjects.has(value as object),
  isCryptoKey: (value: unknown): boolean => is.keyBrands.cryptoKeys.has(value as object),
};
