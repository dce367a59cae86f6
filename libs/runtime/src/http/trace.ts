import type { IncomingMessage } from "node:http";
import {
  type Context,
  defaultTextMapGetter,
  ROOT_CONTEXT,
  SpanKind,
  SpanStatusCode,
} from "@opentelemetry/api";
import type { Runtime } from "../service.ts";
import { ATTRIBUTE } from "../telemetry/conventions.ts";
import { withSpan } from "../telemetry/instruments.ts";

export interface HttpTrace {
  /** Holds the server span. */
  readonly trace: Context;
  end(status: number): void;
}

/** Starts a request's server span. It records `route` and never the URL, which is the user's. */
export function traceHttp(
  { tracer, propagator }: Pick<Runtime, "tracer" | "propagator">,
  { method, headers }: Pick<IncomingMessage, "method" | "headers">,
  route: string,
): HttpTrace {
  const parent = propagator.extract(ROOT_CONTEXT, headers, defaultTextMapGetter);
  const attributes = {
    [ATTRIBUTE.httpMethod]: method,
    [ATTRIBUTE.httpRoute]: route,
    [ATTRIBUTE.urlScheme]: "http",
  };
  const span = tracer.startSpan(
    `${method} ${route}`,
    { kind: SpanKind.SERVER, attributes },
    parent,
  );
  return {
    trace: withSpan(parent, span),
    end(status) {
      if (status >= 500) {
        span.setAttribute(ATTRIBUTE.errorType, `${status}`);
        span.setStatus({ code: SpanStatusCode.ERROR });
      }
      span.setAttribute(ATTRIBUTE.httpStatus, status).end();
    },
  };
}
