import { ClientError, Status } from "nice-grpc-common";
import { type ErrorInfo, RichClientError } from "nice-grpc-error-details";
import { type ErrorCode, PaddockError } from "../error.ts";

/** Turns what gRPC threw into a {@link PaddockError}. Anything else is a bug, and is kept. */
export function toPaddockError(error: unknown, addresses: readonly string[]): unknown {
  if (!(error instanceof ClientError)) return error;
  const code = Status[error.code] as ErrorCode;
  const info = errorInfoOf(error);
  if (info) return new PaddockError(code, info.reason, error.details, info.metadata);
  if (lostConnection(error)) return unreachable(addresses, causeOf(error), error);
  const server = addresses.join(",");
  const message = `the call to ${server} failed with ${code}: ${error.details}`;
  return new PaddockError(code, code, message, { server }, { cause: error });
}

export function unreachable(addresses: readonly string[], why: string, cause?: unknown) {
  const server = addresses.join(",");
  const message = `cannot reach Paddock at ${server} (${why})`;
  return new PaddockError("UNAVAILABLE", "UNREACHABLE", message, { server }, { cause });
}

function errorInfoOf(error: ClientError): ErrorInfo | undefined {
  if (!(error instanceof RichClientError)) return undefined;
  return error.extra.find((detail) => detail.$type === "google.rpc.ErrorInfo");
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
