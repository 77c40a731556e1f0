// Has Node trust the host's proxy that adds secret headers (internal/netpolicy/headers.go). This Node
// may have been started before the job was known, which is too early for NODE_EXTRA_CA_CERTS.

import type { SecureContext } from 'node:tls';
import { wrap } from './wrap.ts';

export function trustAuthority(): void {
  const certificate = process.env.SANDBOX_CA_CERT;
  if (!certificate) return;
  const tls = require('node:tls') as typeof import('node:tls');
  wrap(tls, 'createSecureContext', (create, self, args) => {
    const created = create.apply(self, args) as SecureContext;
    created.context.addCACert(certificate);
    return created;
  });
}
