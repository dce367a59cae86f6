import { Agent, request } from "node:https";
import { createSecureContext } from "node:tls";
import type { Cluster } from "@paddock/sandbox";
import type { ConfigMap, Namespace } from "./workload.ts";

export const IN_FLIGHT = 32;

/** It goes by the metadata, since the items of a list have no kind. */
export function pathOf({ metadata }: ConfigMap | Namespace): string {
  return "namespace" in metadata
    ? `/api/v1/namespaces/${metadata.namespace}/configmaps/${metadata.name}`
    : `/api/v1/namespaces/${metadata.name}`;
}

/** Node's `https` and nothing else, so that it shares no cost and no fault with Paddock. */
export class ApiClient {
  readonly #cluster: Cluster;
  readonly #agent: Agent;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
    // Given as PEM, the authority would be copied into the pool's key on every request.
    const secureContext = createSecureContext({ ca: cluster.ca });
    this.#agent = new Agent({ keepAlive: true, maxSockets: IN_FLIGHT, secureContext });
  }

  /** Gives the answer's body, and rejects unless the request succeeded. */
  send(method: string, path: string, body?: { type: string; json: unknown }): Promise<string> {
    const { url, token } = this.#cluster;
    const headers = { authorization: `Bearer ${token}`, "content-type": body?.type ?? "" };
    return new Promise((resolve, reject) => {
      request(url + path, { method, headers, agent: this.#agent }, (response) => {
        const { statusCode = 0 } = response;
        let answer = "";
        response.setEncoding("utf8").on("data", (chunk: string) => (answer += chunk));
        response.on("error", reject).on("end", () => {
          if (statusCode < 300) resolve(answer);
          else reject(new Error(`${method} ${path} gave ${statusCode}: ${answer}`));
        });
      })
        .on("error", reject)
        .end(body && JSON.stringify(body.json));
    });
  }

  close(): void {
    this.#agent.destroy();
  }
}
