import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { messageOf, type Runtime, sendRefusal } from "@paddock/runtime";
import type { Explanation } from "../domain/explanation.ts";
import type { Inspector } from "../reconciler/inspector.ts";
import { nodeInfo } from "./node-info.ts";
import { statusPage } from "./page.ts";

const JSON_TYPE = { "content-type": "application/json" };
const TEXT_TYPE = { "content-type": "text/plain; charset=utf-8" };
const PAGE_TYPE = {
  "content-type": "text/html; charset=utf-8",
  "content-security-policy": "default-src 'none'; style-src 'unsafe-inline'",
};

/** Upstream's `/api/v1/info` and status page. Neither changes anything. */
export function infoListener(
  runtime: Pick<Runtime, "identify" | "log">,
  inspector: Inspector,
): RequestListener {
  const labelFilter = () => inspector.config.current?.labelFilter ?? [];

  /** Visitors who overlap share one run of the fleet's checks. */
  let evaluation: Promise<Explanation[]> | undefined;
  const evaluate = (): Promise<Explanation[]> =>
    (evaluation ??= explainAll(inspector).finally(() => (evaluation = undefined)));

  async function info(response: ServerResponse): Promise<void> {
    // As upstream: null for no nodes, and a failure with status 200.
    const reply = await evaluate().then(
      (nodes) => (nodes.length === 0 ? null : nodes.map((node) => nodeInfo(node, labelFilter()))),
      (error: unknown) => ({ error: messageOf(error) }),
    );
    const body = JSON.stringify(reply);
    response.writeHead(200, JSON_TYPE).end(body);
  }

  async function page(response: ServerResponse): Promise<void> {
    const body = statusPage(await evaluate(), labelFilter());
    response.writeHead(200, PAGE_TYPE).end(body);
  }

  const routes = new Map<string, (response: ServerResponse) => Promise<void>>([
    ["/api/v1/info", info],
    ["/static", page],
    ["/static/", page],
  ]);

  function answer({ method, url = "" }: IncomingMessage, response: ServerResponse): void {
    const [path = ""] = url.split("?");
    const route = routes.get(path);
    if (method !== "GET" && method !== "HEAD")
      response.writeHead(405, { allow: "GET, HEAD" }).end();
    else if (path === "/") response.writeHead(302, { location: "/static" }).end();
    else if (!route) response.writeHead(404, TEXT_TYPE).end("Try / or /api/v1/info.\n");
    else {
      route(response).catch((error: unknown) => {
        runtime.log.warn({ err: error, path }, "the fleet could not be shown");
        response.writeHead(503, TEXT_TYPE).end(`${messageOf(error)}\n`);
      });
    }
  }

  return (request, response) =>
    void runtime
      .identify(request)
      .then((principal) => principal.require({ resource: "nodes", verb: "list" }))
      .then(
        () => answer(request, response),
        (error: unknown) => sendRefusal(response, error),
      );
}

const LONGEST_EVALUATION_MS = 60_000;

async function explainAll(inspector: Inspector): Promise<Explanation[]> {
  if (inspector.problem !== undefined) throw new Error(inspector.problem);
  const nodes: Explanation[] = [];
  const deadline = AbortSignal.timeout(LONGEST_EVALUATION_MS);
  for await (const node of inspector.explainAll(deadline)) nodes.push(node);
  return nodes;
}
