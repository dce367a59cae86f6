import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import { type Metadata, status as Status, type StatusObject } from "@grpc/grpc-js";
import { Any, BadRequest, ErrorInfo, RetryInfo } from "nice-grpc-error-details";
import { OVERLOADED } from "../access/refusals.ts";
import { ApiError } from "../errors.ts";
import { InvalidFields, type Violation } from "./validation.ts";

const ERROR_DOMAIN = "paddock.dev";

// An error travels in trailers, and a client that finds those too large drops the whole error.
const LONGEST_MESSAGE_BYTES = 1024;
const LONGEST_DETAIL_BYTES = 300;
const LONGEST_VIOLATIONS_BYTES = 2048;

export function internalError(): ApiError {
  return new ApiError("INTERNAL", "INTERNAL", "the server failed: its log has the cause");
}

/** Adds the error's google.rpc.Status to the trailer. */
export function toStatus(error: ApiError, trailer: Metadata): StatusObject {
  const code = Status[error.status];
  const message = clip(error.message, LONGEST_MESSAGE_BYTES);
  const status = new BinaryWriter();
  status.tag(1, WireType.Varint).int32(code).tag(2, WireType.LengthDelimited).string(message);
  const details = detailsOf(error);
  if (error.reason === OVERLOADED) details.push(pushBack(trailer));
  for (const detail of details) {
    status.tag(3, WireType.LengthDelimited).bytes(Any.encode(detail).finish());
  }
  trailer.set("grpc-status-details-bin", Buffer.from(status.finish()));
  return { code, details: message, metadata: trailer };
}

/** Under a second, and scattered, so that those who were shed together do not return together. */
function pushBack(trailer: Metadata): Any {
  const pauseMs = 500 + Math.floor(Math.random() * 500);
  trailer.set("grpc-retry-pushback-ms", `${pauseMs}`);
  const info = RetryInfo.fromPartial({ retryDelay: { seconds: 0, nanos: pauseMs * 1e6 } });
  return pack(info.$type, RetryInfo.encode(info).finish());
}

function detailsOf(error: ApiError): Any[] {
  const metadata = Object.fromEntries(
    Object.entries(error.details).map(([key, value]) => [key, clip(value, LONGEST_DETAIL_BYTES)]),
  );
  const info = ErrorInfo.fromPartial({ reason: error.reason, domain: ERROR_DOMAIN, metadata });
  const details = [pack(info.$type, ErrorInfo.encode(info).finish())];
  const violations = violationsOf(error);
  if (violations.length > 0) {
    const longestBytes = Math.min(
      LONGEST_DETAIL_BYTES,
      Math.floor(LONGEST_VIOLATIONS_BYTES / violations.length / 2),
    );
    const badRequest = BadRequest.fromPartial({
      fieldViolations: violations.map(({ field, description }) => ({
        field: clip(field, longestBytes),
        description: clip(description, longestBytes),
      })),
    });
    details.push(pack(badRequest.$type, BadRequest.encode(badRequest).finish()));
  }
  return details;
}

function violationsOf(error: ApiError): readonly Violation[] {
  if (error instanceof InvalidFields) return error.violations;
  const { field } = error.details;
  if (field === undefined) return [];
  return [{ field, description: error.message.replace(`${field}: `, "") }];
}

function pack(type: string, value: Uint8Array): Any {
  return Any.fromPartial({ typeUrl: `type.googleapis.com/${type}`, value });
}

/** Also mends lone surrogates, on which grpc-js would throw as it encodes the message. */
function clip(text: string, longestBytes: number): string {
  const bytes = Buffer.from(text.slice(0, longestBytes + 1));
  if (bytes.length <= longestBytes) return bytes.toString();
  return `${bytes.toString("utf8", 0, longestBytes - 3).replace(/\uFFFD$/, "")}...`;
}
