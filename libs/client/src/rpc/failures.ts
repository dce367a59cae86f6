import { ClientError, Status } from "nice-grpc-common";
import { RichClientError } from "nice-grpc-error-details";
import { type ErrorCode, PaddockError } from "../error.ts";
import type { Replica } from "./replicas.ts";
import { handshakeFailure, tlsRequired } from "./tls-failures.ts";

/** Turns what gRPC threw into a {@link PaddockError}. Anything else is a bug, and is kept. */
export async function toPaddockError(
  error: unknown,
  { address, tls }: Replica,
  addresses: readonly string[],
): Promise<unknown> {
  if (!(error instanceof ClientError)) return error;
  const code = Status[error.code] as ErrorCode;
  const info = detailOf(error, "google.rpc.ErrorInfo");
  if (info) {
    const delay = detailOf(error, "google.rpc.RetryInfo")?.retryDelay;
    const delayMs = delay && Math.ceil(Number(delay.seconds) * 1000 + delay.nanos / 1e6);
    const details = { ...info.metadata, ...(delayMs && { retry_after_ms: String(delayMs) }) };
    return new PaddockError(code, info.reason, error.details, details);
  }
  if (lostConnection(error)) {
    const { details } = error;
    const tlsFault = tls ? handshakeFailure(address, details) : await tlsRequired(address, details);
    return tlsFault ?? unreachable(addresses, causeOf(error), error);
  }
  const server = addresses.join(",");
  const message = `the call to ${server} failed with ${code}: ${error.details}`;
  return new PaddockError(code, code, message, { server }, { cause: error });
}

export function unreachable(addresses: readonly string[], why: string, cause?: unknown) {
  const server = addresses.join(",");
  const message = `cannot reach Paddock at ${server} (${why})`;
  return new PaddockError("UNAVAILABLE", "UNREACHABLE", message, { server }, { cause });
}

type Detail = RichClientError["extra"][number];

function detailOf<Type extends Detail["$type"]>(error: ClientError, type: Type) {
  if (!(error instanceof RichClientError)) return undefined;
  return error.extra.find(
    (detail): detail is Extract<Detail, { $type: Type }> => detail.$type === type,
  );
}

/** grpc-js reports a connection that dies in mid-call under any of three codes. */
function lostConnection({ code, details }: ClientError): boolean {
  if (code === Status.INTERNAL) return details.includes("RST_STREAM");
  return code === Status.UNAVAILABLE || code === Status.CANCELLED;
}

function causeOf({ details }: ClientError): string {
  if (details.includes("ECONNREFUSED")) return "connection refused";
  if (details.includes("Name resolution failed")) return "no such host";
  if (details.includes("Protocol error")) return "what listens there does not speak gRPC";
  return /\bE(?:HOSTUNREACH|NETUNREACH|TIMEDOUT)\b/.exec(details)?.[0] ?? "connection lost";
}
