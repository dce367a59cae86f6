import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { PaddockError } from "@paddock/client";
import { ApiError, type Runtime, type StatusName, tokenOf } from "@paddock/runtime";
import type { Failure, Session } from "../protocol.ts";
import type { ConsoleSettings } from "../settings.ts";
import { readBody } from "./body.ts";
import { pageServer } from "./files.ts";
import { PROTECTIVE_HEADERS } from "./headers.ts";
import { Lines } from "./lines.ts";
import { followAll } from "./live.ts";
import { spansOf, traceSourceOf } from "./traces.ts";
import type { Upstream } from "./upstream.ts";

/** For the gateway's own refusals. A service's refusal is a line of an answer with status 200. */
const HTTP_STATUS: Partial<Record<StatusName, number>> = {
  UNAUTHENTICATED: 401,
  PERMISSION_DENIED: 403,
  NOT_FOUND: 404,
  RESOURCE_EXHAUSTED: 429,
  UNAVAILABLE: 503,
};

/** The console's HTTP routes. The runtime has already checked Host and Origin. */
export function gateway(
  runtime: Runtime,
  upstream: Upstream,
  settings: ConsoleSettings,
  stopping: AbortSignal,
): RequestListener {
  const { clock, log } = runtime;
  const servePage = pageServer();
  const traces = traceSourceOf(settings);
  const open = new Set<Lines>();
  stopping.addEventListener("abort", () => {
    for (const lines of open) lines.end();
  });

  /** Having no credentials is an answer here: it is how the page knows to ask for them. */
  async function sessionOf(request: IncomingMessage): Promise<Session> {
    try {
      return { caller: (await runtime.identify(request)).caller, traces };
    } catch (error) {
      if (!(error instanceof ApiError) || error.status !== "UNAUTHENTICATED") throw error;
      return tokenOf(request) === undefined ? {} : { refusal: error.message };
    }
  }

  async function answer(route: string, request: IncomingMessage, lines: Lines): Promise<void> {
    if (route === "session") return lines.send(await sessionOf(request));
    const principal = await runtime.identify(request);
    const body = await readBody(request);
    const user = { sender: request, signal: lines.signal };

    if (route === "live") {
      if (stopping.aborted) return;
      open.add(lines);
      return followAll({ upstream, clock, ...user, send: (message) => lines.send(message) });
    }
    if (route === "may") return lines.send(await upstream.permits(principal, String(body.rpc)));
    if (route === "trace") {
      await principal.require({ resource: "traces", verb: "get" });
      return lines.send(await spansOf(settings.consoleTraceBuffer, String(body.traceId)));
    }
    if (!route.startsWith("rpc/")) throw new ApiError("NOT_FOUND", "NO_ROUTE", "no such route");
    const name = route.slice("rpc/".length);
    if (upstream.find(name).method.responseStream) open.add(lines);
    for await (const reply of upstream.call(name, body, user)) await lines.send(reply);
  }

  async function serveApi(route: string, request: IncomingMessage, response: ServerResponse) {
    const lines = new Lines(response, clock);
    try {
      await answer(route, request, lines);
      lines.end();
    } catch (error) {
      // Only a new handshake can show a renewed certificate.
      const expired = error instanceof ApiError && error.reason === "CREDENTIALS_EXPIRED";
      if (expired && !response.headersSent) response.setHeader("connection", "close");
      if (!lines.signal.aborted) lines.end(...describe(error));
    } finally {
      open.delete(lines);
    }
  }

  function describe(error: unknown): [{ error: Failure }, number] {
    if (error instanceof PaddockError) {
      return [{ error: { code: error.code, reason: error.reason, message: error.message } }, 200];
    }
    if (error instanceof ApiError) {
      const { status: code, reason, message } = error;
      return [{ error: { code, reason, message } }, HTTP_STATUS[code] ?? 400];
    }
    log.error({ err: error }, "a request failed");
    const message = "the console's server failed: its log says why";
    return [{ error: { code: "INTERNAL", reason: "INTERNAL", message } }, 500];
  }

  return (request, response) => {
    response.setHeaders(new Map(Object.entries(PROTECTIVE_HEADERS)));
    const [path = ""] = (request.url ?? "").split("?");
    const route = /^\/api\/(.*)/.exec(path)?.[1];
    const allowed = route === undefined ? ["GET", "HEAD"] : ["POST"];
    if (!allowed.includes(request.method ?? "")) {
      response.writeHead(405, { allow: allowed.join(", ") }).end();
    } else if (route === undefined) {
      servePage(path, request, response).catch((error: unknown) => {
        log.error({ err: error }, "cannot build the page");
        response.writeHead(500).end("The page could not be built: the console's log says why.\n");
      });
    } else void serveApi(route, request, response);
  };
}
