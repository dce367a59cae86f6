import { LARGEST_CLUSTER_REPLY_BYTES, overLimit } from "@paddock/runtime/limits";
import { isRecord } from "./objects.ts";

/** One entry of a Status's `details.causes`. */
export interface Cause {
  /** Such as `FieldValueInvalid`, `FieldManagerConflict` or `DisruptionBudget`. */
  readonly reason: string;
  readonly message: string;
  readonly field: string;
}

const REASONS = {
  400: "BadRequest",
  401: "Unauthorized",
  403: "Forbidden",
  404: "NotFound",
  405: "MethodNotAllowed",
  406: "NotAcceptable",
  409: "Conflict",
  410: "Expired",
  413: "RequestEntityTooLarge",
  415: "UnsupportedMediaType",
  422: "Invalid",
  429: "TooManyRequests",
  500: "InternalError",
  503: "ServiceUnavailable",
  504: "Timeout",
} as const;

/** The server's own reasons, then ours. docs/kubernetes.md explains them. */
export type Reason =
  | (typeof REASONS)[keyof typeof REASONS]
  | "AlreadyExists"
  | "NotServed"
  | "Unreachable"
  | "Untrusted"
  | "DeadlineExceeded"
  | "NoCredentials"
  | "BadReply"
  | (string & {});

export interface KubeErrorFields {
  readonly status?: number;
  readonly causes?: readonly Cause[];
  readonly subject?: KubeError["subject"];
  readonly retryAfterMs?: number | undefined;
  readonly transient?: boolean;
}

/** A request that failed. The server's messages can echo what was sent, Secret values included. */
export class KubeError extends Error {
  override readonly name = "KubeError";
  readonly reason: Reason;
  /** The HTTP status, or 0 if there was no reply. */
  readonly status: number;
  readonly causes: readonly Cause[];
  /** What the server blames: for a missing namespace, `{kind: "namespaces", name}`. */
  readonly subject: { readonly kind: string; readonly name: string } | undefined;
  readonly retryAfterMs: number | undefined;
  /** Whether the same request may succeed later. A write that failed so may have been stored. */
  readonly transient: boolean;

  constructor(reason: Reason, message: string, fields: KubeErrorFields = {}) {
    super(message);
    this.reason = reason;
    this.status = fields.status ?? 0;
    this.causes = fields.causes ?? [];
    this.subject = fields.subject;
    this.retryAfterMs = fields.retryAfterMs;
    this.transient = fields.transient ?? false;
  }
}

export function isKubeError(error: unknown, reason?: Reason): error is KubeError {
  return error instanceof KubeError && (reason === undefined || error.reason === reason);
}

export function isTransient(error: unknown): boolean {
  return error instanceof KubeError && error.transient;
}

const TRANSIENT_STATUSES = new Set([408, 410, 429, 500, 502, 503, 504]);
// The server answers these with 500, though the fault is in the object.
const BAD_OBJECT =
  /failed to create typed patch object|unable to convert unstructured object|request is too large|message larger than max/;
const NO_SUCH_PATH = "the server could not find the requested resource";
const LONGEST_TEXT = 300;

/** From a reply's body, which is a Status from the API server and anything at all from a proxy. */
export function replyError(status: number, body: string, retryAfter?: string): KubeError {
  const parsed = parseJson(body);
  if (isRecord(parsed) && parsed.kind === "Status") return statusError(parsed, status, retryAfter);
  const text = body.slice(0, LONGEST_TEXT).replace(/[\s\p{Cc}]+/gu, " ");
  const message = `the server answered ${status}: ${text.trim() || "no message"}`;
  return statusError({ message, reason: status === 404 ? "NotServed" : "" }, status, retryAfter);
}

export function statusError(
  body: Record<string, unknown>,
  status = Number(body.code) || 500,
  retryAfter?: string,
): KubeError {
  const details = isRecord(body.details) ? body.details : {};
  const message = textOf(body.message) || `the server answered ${status}`;
  const usual: Partial<Record<number, Reason>> = REASONS;
  const reason =
    status === 404 && message.startsWith(NO_SUCH_PATH)
      ? "NotServed"
      : textOf(body.reason) || (usual[status] ?? "Unknown");
  const causes = Array.isArray(details.causes) ? details.causes.filter(isRecord) : [];
  const seconds = Number(retryAfter ?? details.retryAfterSeconds);
  return new KubeError(reason, message, {
    status,
    causes: causes.map((cause) => ({
      reason: textOf(cause.reason),
      message: textOf(cause.message),
      field: textOf(cause.field),
    })),
    subject: details.name ? { kind: textOf(details.kind), name: textOf(details.name) } : undefined,
    retryAfterMs: seconds >= 0 ? seconds * 1000 : undefined,
    transient: TRANSIENT_STATUSES.has(status) && !BAD_OBJECT.test(message),
  });
}

/** Undefined for what is not JSON. The parser's own error would quote the text. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function badReply(problem: string): KubeError {
  return new KubeError("BadReply", `the server's reply ${problem}: is it a Kubernetes API server?`);
}

export function replyTooLarge(): KubeError {
  return badReply(overLimit(LARGEST_CLUSTER_REPLY_BYTES, "bytes"));
}

function textOf(value: unknown): string {
  return typeof value === "string" ? value : "";
}
