// The timeline's entry for one HTTP request. An HTTP client from npm, such as undici, adds them.

import { defineInterface } from '../web/interface.ts';
import { PerformanceEntry } from './entries.ts';

/** The "fetch timing info" of the Fetch standard. */
export interface TimingInfo extends Record<string, unknown> {
  startTime: number;
  endTime: number;
  encodedBodySize: number;
  finalConnectionTimingInfo?: Record<string, unknown> | null;
}

export interface ResourceRequest {
  timing: TimingInfo;
  url: string;
  initiatorType: string;
  cacheMode: string;
  responseStatus: number;
  deliveryType: string;
}

/** The standard counts this much for a response's headers, whatever their size. */
const headerSize = 300;

function fieldsOf({ timing, initiatorType, cacheMode, responseStatus, deliveryType }: ResourceRequest) {
  const connection = timing.finalConnectionTimingInfo;
  const bodySize = cacheMode === 'validated' ? 0 : timing.encodedBodySize;
  return {
    initiatorType,
    nextHopProtocol: connection?.ALPNNegotiatedProtocol,
    workerStart: timing.finalServiceWorkerStartTime,
    redirectStart: timing.redirectStartTime,
    redirectEnd: timing.redirectEndTime,
    fetchStart: timing.postRedirectStartTime,
    domainLookupStart: connection?.domainLookupStartTime,
    domainLookupEnd: connection?.domainLookupEndTime,
    connectStart: connection?.connectionStartTime,
    connectEnd: connection?.connectionEndTime,
    secureConnectionStart: connection?.secureConnectionStartTime,
    requestStart: timing.finalNetworkRequestStartTime,
    responseStart: timing.finalNetworkResponseStartTime,
    responseEnd: timing.endTime,
    transferSize: cacheMode === 'local' ? 0 : bodySize + headerSize,
    encodedBodySize: timing.encodedBodySize,
    decodedBodySize: timing.decodedBodySize,
    deliveryType,
    responseStatus,
  };
}

export class PerformanceResourceTiming extends PerformanceEntry {
  readonly #fields: Record<string, unknown>;

  static {
    for (const name of Object.keys(fieldsOf({ timing: {} } as ResourceRequest))) {
      Object.defineProperty(PerformanceResourceTiming.prototype, name, {
        get(this: PerformanceResourceTiming) {
          return this.#fields[name];
        },
        configurable: true,
      });
    }
  }

  constructor(token: unknown, request?: ResourceRequest) {
    const { startTime = 0, endTime = 0 } = request?.timing ?? {};
    super(token, { name: `${request?.url}`, entryType: 'resource', startTime, duration: endTime - startTime });
    this.#fields = fieldsOf(request as ResourceRequest);
  }

  override toJSON(): ReturnType<PerformanceEntry['toJSON']> {
    return { ...super.toJSON(), ...this.#fields };
  }
}

defineInterface(PerformanceResourceTiming);
