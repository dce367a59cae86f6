import { Agent, request } from "node:http";
import {
  type Lease,
  type LeasingServiceClient,
  LeasingServiceDefinition,
} from "@paddock/api/leasing";
import { timeOrderedId } from "@paddock/runtime/ids";
import { createChannel, createClient } from "nice-grpc";
import type { Stage } from "../shared/stage.ts";

export const TYPE = "bench";

/** One acquire and one release. It resolves with whether both went through. */
export type Cycle = (owner: string) => Promise<boolean>;

/** Boskos sometimes refuses a prompt release, so it alone gets more than one attempt. */
export function httpCycle(stage: Stage, url: string, releaseAttempts = 1): Cycle {
  const { hostname, port } = new URL(url);
  const agent = new Agent({ keepAlive: true });
  stage.defer(() => agent.destroy());
  const post = (path: string): Promise<string | undefined> =>
    new Promise((resolve, reject) => {
      request({ hostname, port, path, agent, method: "POST" }, (response) => {
        let body = "";
        response.setEncoding("utf8").on("data", (text: string) => (body += text));
        response.on("end", () => resolve(response.statusCode === 200 ? body : undefined));
      })
        .on("error", reject)
        .end();
    });
  return async (owner) => {
    const granted = await post(`/acquire?type=${TYPE}&state=free&dest=busy&owner=${owner}`);
    if (granted === undefined) return false;
    const { name } = JSON.parse(granted) as { name: string };
    for (let attempt = 0; attempt < releaseAttempts; attempt++) {
      if ((await post(`/release?name=${name}&dest=free&owner=${owner}`)) !== undefined) return true;
    }
    return false;
  };
}

/** One connection. Every call has a request id, as the SDK's do. */
export class GrpcClient {
  readonly #client: LeasingServiceClient;

  constructor(stage: Stage, port: number) {
    const channel = createChannel(`127.0.0.1:${port}`, undefined, {
      "grpc.enable_http_proxy": 0,
      "grpc.use_local_subchannel_pool": 1,
    });
    stage.defer(() => channel.close());
    this.#client = createClient(LeasingServiceDefinition, channel);
  }

  async acquire(
    owner: string,
    options: {
      type?: string;
      name?: string;
      count?: number;
      namespace?: string;
      onQueued?: () => void;
    } = {},
  ): Promise<Lease> {
    const { type = TYPE, name, count = 1, namespace, onQueued } = options;
    const request = {
      requestId: timeOrderedId(Date.now()),
      owner,
      namespace,
      clauses: [{ type, name, count }],
    };
    let last: Lease | undefined;
    for await (const { lease } of this.#client.acquireLease(request)) {
      if (!last && lease?.phase === "LEASE_PHASE_WAITING") onQueued?.();
      last = lease;
    }
    if (last?.phase !== "LEASE_PHASE_HELD") throw new Error("a stream ended without a grant");
    return last;
  }

  async release({ id }: Lease): Promise<void> {
    await this.#client.releaseLease({ requestId: timeOrderedId(Date.now()), id, state: "free" });
  }

  async renew({ id }: Lease): Promise<void> {
    await this.#client.renewLease({ requestId: timeOrderedId(Date.now()), id });
  }

  readonly cycle: Cycle = async (owner) => {
    await this.release(await this.acquire(owner));
    return true;
  };
}
