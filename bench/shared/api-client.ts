import { Agent, request } from "node:https";
import { createSecureContext } from "node:tls";
import type { Cluster } from "@paddock/sandbox";

export const IN_FLIGHT = 32;

/** Does the work for each item, {@link IN_FLIGHT} at a time. */
export async function inParallel<Item>(
  items: readonly Item[],
  work: (item: Item) => Promise<unknown>,
): Promise<void> {
  const queue = items.values();
  const worker = async (): Promise<void> => {
    for (const item of queue) await work(item);
  };
  await Promise.all(Array.from({ length: IN_FLIGHT }, worker));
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

  create(path: string, json: unknown): Promise<string> {
    return this.send("POST", path, { type: "application/json", json });
  }

  merge(path: string, json: unknown): Promise<string> {
    return this.send("PATCH", path, { type: "application/merge-patch+json", json });
  }

  close(): void {
    this.#agent.destroy();
  }
}
