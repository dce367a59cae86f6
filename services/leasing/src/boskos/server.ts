import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import type { Context } from "@opentelemetry/api";
import { ApiError, causeOf, type Runtime, sendRefusal, traceHttp } from "@paddock/runtime";
import { sizeProblem, textProblem } from "@paddock/runtime/limits";
import { readRequestBody, TooLarge } from "@paddock/runtime/reading";
import { LIMITS } from "../domain/limits.ts";
import type { LeasingStore } from "../store/leasing-store.ts";
import type { Client } from "./holding.ts";
import { BoskosMetrics } from "./metrics.ts";
import { BOSKOS_ROUTES, type BoskosPath, isBoskosPath } from "./route-table.ts";
import { boskosRoutes, failure, type Reply, type Route } from "./routes.ts";

/** Boskos' HTTP API. Plain node:http, since a router would not give its odd answers to the byte. */
export function boskosListener(runtime: Runtime, store: LeasingStore): RequestListener {
  const metrics = new BoskosMetrics(runtime.meter);
  const routes = boskosRoutes(store, metrics);

  /** Checks the caller, and then makes Boskos' checks in Boskos' order. */
  async function handle(
    path: BoskosPath,
    request: IncomingMessage,
    query: string,
    trace: Context,
  ): Promise<Reply | ApiError> {
    const { method, permission } = BOSKOS_ROUTES[path];
    try {
      const principal = await runtime.identify(request);
      await principal.require(permission);
      const route = routes[path];
      if (request.method !== method) return failure(405, route.wrongMethod(request.method ?? ""));
      const client = { principal, cause: causeOf({ caller: principal.caller, trace }) };
      return await answer(route, request, new URLSearchParams(query), client);
    } catch (error) {
      if (error instanceof ApiError) return refusalOf(error, path, request);
      runtime.log.error({ err: error }, "a Boskos HTTP request failed");
      return failure(500, "internal error");
    }
  }

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const startedMs = performance.now();
    const { url = "", method = "", headers } = request;
    const mark = url.includes("?") ? url.indexOf("?") : url.length;
    const asked = url.slice(0, mark);
    const path = isBoskosPath(asked) ? asked : "unmatched";
    const span = traceHttp(runtime, request, path);
    // Boskos answers any other path like this, and probes rely on it.
    const reply =
      path === "unmatched"
        ? { status: 200, body: "" }
        : await handle(path, request, url.slice(mark), span.trace);

    const { status, bytes } = send(response, reply);
    span.end(status);
    const seconds = (performance.now() - startedMs) / 1000;
    metrics.answered(
      { path, method, userAgent: headers["user-agent"] ?? "" },
      { status, bytes, seconds },
    );
  }
  return (request, response) => void serve(request, response);
}

/** Boskos' Go client takes a 401 on acquiring for "in use", and would poll for ever without a word. */
function refusalOf(
  error: ApiError,
  path: BoskosPath,
  { headers }: IncomingMessage,
): Reply | ApiError {
  const polls = path.startsWith("/acquire") && headers["user-agent"]?.startsWith("Go-http-client/");
  return polls && error.status === "UNAUTHENTICATED" ? failure(403, error.message) : error;
}

async function answer(
  route: Route,
  request: IncomingMessage,
  parameters: URLSearchParams,
  client: Client,
): Promise<Reply> {
  const query: Record<string, string> = {};
  for (const name of route.required) query[name] = parameters.get(name) ?? "";
  if (Object.values(query).includes("")) return failure(400, route.missing(query));
  for (const name of route.optional ?? []) query[name] = parameters.get(name) ?? "";

  for (const [name, value] of Object.entries(query)) {
    const problem =
      name === "names"
        ? sizeProblem(value.split(",").length, LIMITS.resourcesPerLease, "items")
        : textProblem(value);
    if (problem) return failure(400, `${name}: ${problem}`);
  }
  const body = route.readsBody ? await readBody(request) : "";
  return typeof body === "string" ? route.answer(query, client, body) : body;
}

async function readBody(request: IncomingMessage): Promise<string | Reply> {
  const body = await readRequestBody(request).catch(() => undefined);
  if (!body) return failure(400, "the body was cut short");
  return body instanceof TooLarge ? failure(413, `the body ${body.message}`) : body.toString();
}

function send(
  response: ServerResponse,
  reply: Reply | ApiError,
): { status: number; bytes: number } {
  if (reply instanceof ApiError) {
    return { status: sendRefusal(response, reply), bytes: Buffer.byteLength(`${reply.message}\n`) };
  }
  const { status, body, contentType } = reply;
  const bytes = Buffer.byteLength(body);
  const headers: Record<string, string | number> = { "content-length": bytes };
  if (bytes > 0) headers["content-type"] = contentType ?? "text/plain; charset=utf-8";
  // Errors repeat what the caller sent.
  if (status !== 200) headers["x-content-type-options"] = "nosniff";
  response.writeHead(status, headers).end(body);
  return { status, bytes };
}
