import type { IncomingMessage, RequestListener } from "node:http";
import type { Logger } from "pino";
import type { Principal } from "../access/principal.ts";
import { ApiError } from "../errors.ts";
import type { Readiness } from "../readiness.ts";
import { sendRefusal } from "./refusal.ts";

const PLAIN_TEXT = "text/plain; charset=utf-8";
const PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8";

export const PROBES = ["/healthz", "/readyz"];

/** Serves the probes to anyone, and `/metrics` to those who may get it. */
export function adminListener(
  readiness: Readiness,
  scrape: () => Promise<string>,
  identify: (request: IncomingMessage) => Promise<Principal>,
  log: Logger,
): RequestListener {
  const metricsFor = async (request: IncomingMessage): Promise<string> => {
    await (await identify(request)).require({ service: "", resource: "metrics", verb: "get" });
    return scrape();
  };
  return (request, response) => {
    const { method, url = "" } = request;
    const answer = (status: number, body: string, type = PLAIN_TEXT): void => {
      response.writeHead(status, { "content-type": type }).end(body);
    };
    if (method !== "GET" && method !== "HEAD") {
      response.setHeader("allow", "GET, HEAD");
      return answer(405, "use GET\n");
    }
    switch (url.split("?")[0]) {
      case "/healthz":
        return answer(200, "ok\n");
      case "/readyz": {
        const problems = readiness.problems();
        return problems.length > 0 ? answer(503, `${problems.join("\n")}\n`) : answer(200, "ok\n");
      }
      case "/metrics":
        return void metricsFor(request).then(
          (text) => answer(200, text, PROMETHEUS_TEXT),
          (error: unknown) => {
            if (error instanceof ApiError) return void sendRefusal(response, error);
            log.error({ err: error }, "collecting metrics failed");
            answer(500, "collecting metrics failed: the log has the cause\n");
          },
        );
      default:
        return answer(404, "this port serves /healthz, /readyz and /metrics\n");
    }
  };
}
