import type { ConnectOptions, TlsOptions } from "./options.ts";
import { fieldAt, isRecord, unknownField, wrongKind } from "./shape-errors.ts";

const OPTIONS: Record<keyof ConnectOptions, true> = {
  server: true,
  token: true,
  tokenFile: true,
  tls: true,
  allowPlaintextToken: true,
  retryForMs: true,
  attemptTimeoutMs: true,
  metadata: true,
  tracer: true,
  context: true,
  onOutcome: true,
  env: true,
  clock: true,
};

const TLS: Record<keyof TlsOptions, true> = {
  caFile: true,
  certFile: true,
  keyFile: true,
  serverName: true,
};

/** Without this, `address` would dial the default server, and a misplaced `caFile` use no TLS. */
export function checkOptions(options: unknown): void {
  if (!isRecord(options)) throw wrongKind("options", "an object", options);
  checkKeys("", options, OPTIONS);
  if (isRecord(options.tls)) checkKeys("tls", options.tls, TLS);
}

function checkKeys(path: string, given: Record<string, unknown>, known: object): void {
  for (const [key, value] of Object.entries(given)) {
    if (value !== undefined && !Object.hasOwn(known, key)) {
      throw unknownField(fieldAt(path, key), known);
    }
  }
}
