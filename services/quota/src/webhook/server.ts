import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import type { Context } from "@opentelemetry/api";
import { isKubeError } from "@paddock/kube";
import { ResourceError } from "@paddock/resources";
import { ApiError, type Runtime, sendRefusal, traceHttp } from "@paddock/runtime";
import { readRequestBody, TooLarge } from "@paddock/runtime/reading";
import {
  type AdmissionCall,
  type AdmissionHandler,
  type AnyHandler,
  deny,
  type Verdict,
} from "./admission.ts";
import { type Envelope, formatReview, NO_ENVELOPE, parseReview } from "./review.ts";

export interface Route {
  readonly path: string;
  /** The plural of what the handler expects. A review of anything else is refused. */
  readonly resource: string;
  readonly handle: AnyHandler;
}

type Instruments = Pick<Runtime, "identify" | "log" | "tracer" | "propagator">;

/** Answers AdmissionReviews. Whatever goes wrong, the answer is a refusal. */
export function webhookListener(runtime: Instruments, routes: readonly Route[]): RequestListener {
  const byPath = new Map(routes.map((route) => [route.path, route]));
  const serve: RequestListener = (request, response) => {
    const route = byPath.get(request.url?.split("?", 1)[0] ?? "");
    if (!route) return refuse(response, 404, "there is no webhook at this path");
    if (request.method !== "POST") return refuse(response, 405, "send an AdmissionReview by POST");
    if (!request.headers["content-type"]?.startsWith("application/json")) {
      return refuse(response, 415, "send an AdmissionReview as application/json");
    }
    readBody(request, response, (body) => {
      const span = traceHttp(runtime, request, route.path);
      void answer(runtime, route, body, new Call(span.trace, response)).then((reply) => {
        send(response, reply);
        span.end(reply.status);
      });
    });
  };
  // A review names its own author and can reserve quota, so only the API server may send one.
  return (request, response) =>
    void runtime
      .identify(request)
      .then((principal) => principal.require({ resource: "admissionreviews", verb: "create" }))
      .then(
        () => serve(request, response),
        (error: unknown) => sendRefusal(response, error),
      );
}

interface Reply {
  readonly status: number;
  readonly envelope: Envelope;
  readonly verdict: Verdict;
}

async function answer(
  { log }: Instruments,
  route: Route,
  body: string,
  call: AdmissionCall,
): Promise<Reply> {
  const review = parseReview(body);
  const { envelope } = review;
  // With no uid to answer to, only the HTTP status can say no.
  const reply = (verdict: Verdict) => ({ status: envelope.uid ? 200 : 400, envelope, verdict });
  if ("problem" in review) return reply(deny(400, review.problem));
  if (review.request.resource !== route.resource) {
    return reply(deny(400, `this webhook reviews only ${route.resource}`));
  }
  try {
    return reply(await (route.handle as AdmissionHandler)(review.request, call));
  } catch (error) {
    if (error instanceof ResourceError) return reply(deny(400, error.message));
    const expected = error instanceof ApiError || isKubeError(error);
    if (!expected && !call.signal.aborted) {
      log.error({ err: error, path: route.path }, "an admission failed");
    }
    const cause = expected ? error.message : "see the quota service's log";
    return reply(deny(503, `quota cannot be checked now, so try again: ${cause}`));
  }
}

class Call implements AdmissionCall {
  readonly trace: Context;
  readonly #response: ServerResponse;
  #signal: AbortSignal | undefined;

  constructor(trace: Context, response: ServerResponse) {
    this.trace = trace;
    this.#response = response;
  }

  get signal(): AbortSignal {
    if (this.#signal) return this.#signal;
    const gone = new AbortController();
    const response = this.#response;
    if (response.closed) gone.abort();
    else response.once("close", () => response.writableEnded || gone.abort());
    return (this.#signal = gone.signal);
  }
}

function readBody(request: IncomingMessage, response: ServerResponse, use: (body: string) => void) {
  readRequestBody(request).then(
    (body) => {
      if (!(body instanceof TooLarge)) return use(body.toString());
      const verdict = deny(413, `the AdmissionReview ${body.message}`);
      return send(response, { status: 413, envelope: NO_ENVELOPE, verdict });
    },
    () => response.destroy(),
  );
}

function refuse(response: ServerResponse, status: number, message: string): void {
  send(response, { status, envelope: NO_ENVELOPE, verdict: deny(400, message) });
}

function send(response: ServerResponse, { status, envelope, verdict }: Reply): void {
  const body = formatReview(envelope, verdict);
  const headers = { "content-type": "application/json", "content-length": Buffer.byteLength(body) };
  response.writeHead(status, headers).end(body);
}
