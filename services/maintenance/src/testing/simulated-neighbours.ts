// A model of the other services, for transcripts. tests/links holds the real ones to the same
// behaviour.
import type { RunWatch } from "@paddock/bundles";
import { textAt } from "@paddock/kube/json";
import type { ClaimCalls } from "@paddock/links";
import type { DrainClaim, LeaseClaim } from "../domain/gates/claims.ts";
import type { Graph, Leasing } from "../neighbours.ts";

type Refusal = { reason: string; message: string; ref: string };

interface Run {
  readonly objects: string;
  readonly ended: Promise<string | undefined>;
  end(this: void, failure: string | undefined): void;
}

export class SimulatedNeighbours {
  readonly down = new Set<"leasing" | "capacity" | "graph">();
  /** By node: who holds its lease. */
  readonly holders = new Map<string, string>();
  /** By node: why capacity refuses its drain. */
  readonly shortages = new Map<string, "POOL_GROWING" | "NO_ROOM">();
  readonly leaseClaims = new Map<string, LeaseClaim>();
  readonly drainClaims = new Map<string, DrainClaim>();
  readonly sets = new Map<string, Run>();
  /** The node of each claim that was put, each time. */
  readonly puts: string[] = [];
  /** While set, every deletion fails so. */
  undeletable: string | undefined;
  readonly #told = new Map<string, string>();
  readonly #tell: (line: string) => void;

  readonly leasing: Leasing = {
    claims: this.#calls("leasing", this.leaseClaims, (claim) => {
      const { resource: node, wait, revokeTime } = claim;
      const blocker = this.#leaseOn(node);
      const deadline = revokeTime ? `, until ${revokeTime.toISOString().slice(11, 19)}` : "";
      const refused = wait ? `gives notice${deadline}` : "refuses";
      return { node, blocker, kept: wait || !blocker, news: blocker ? refused : "grants" };
    }),
    held: async () => {
      this.#reach("leasing");
      return new Map([...this.holders].map(([node, owner]) => [node, heldBy(node, owner)]));
    },
  };

  readonly capacity = {
    claims: this.#calls("capacity", this.drainClaims, ({ drain: { node, allowPending } }) => {
      const reason = allowPending ? undefined : this.shortages.get(node);
      const blocker = reason && { reason, message: `no room for ${node}'s pods`, ref: "pool/p" };
      return { node, blocker, kept: true, news: reason ? `says ${reason}` : "grants" };
    }),
  };

  readonly graph: Graph = {
    apply: async ({ set, manifests, runAs }, watch) => {
      this.#reach("graph");
      let run = this.sets.get(set);
      if (!run) {
        let end!: Run["end"];
        const ended = new Promise<string | undefined>((resolve) => (end = resolve));
        const objects = manifests
          .map(({ json }) => textAt(JSON.parse(json), "metadata", "name"))
          .join();
        this.sets.set(set, (run = { objects, ended, end }));
        this.#tell(`graph applies ${objects} as ${runAs.name}`);
      }
      return follow(run, watch);
    },
    delete: async ({ set }, watch) => {
      this.#reach("graph");
      const run = this.sets.get(set);
      if (!run) return undefined;
      await follow(run, watch);
      if (this.undeletable) return this.undeletable;
      if (this.sets.delete(set)) this.#tell(`graph deletes ${run.objects}`);
      return undefined;
    },
  };

  constructor(tell: (line: string) => void) {
    this.#tell = tell;
  }

  /** The nodes that maintenance holds or queues for in leasing. */
  claimed(): string[] {
    return Array.from(this.leaseClaims.values(), ({ resource }) => resource);
  }

  endRun(objects: string, failure?: string): void {
    for (const run of this.sets.values()) if (run.objects === objects) run.end(failure);
  }

  #leaseOn(node: string): Refusal | undefined {
    const owner = this.holders.get(node);
    return owner === undefined ? undefined : heldBy(node, owner);
  }

  #reach(name: "leasing" | "capacity" | "graph"): void {
    if (this.down.has(name)) throw new Error("it is down");
  }

  #calls<Claim extends { readonly name: string }>(
    service: "leasing" | "capacity",
    claims: Map<string, Claim>,
    judge: (claim: Claim) => {
      node: string;
      blocker: Refusal | undefined;
      kept: boolean;
      news: string;
    },
  ): ClaimCalls<Claim> {
    const reach = () => this.#reach(service);
    return {
      put: async (asked) => {
        reach();
        return asked.map((claim) => {
          const { node, blocker, kept, news } = judge(claim);
          const key = `${service} ${claim.name}`;
          this.puts.push(node);
          if (kept) claims.set(claim.name, claim);
          if (this.#told.get(key) !== news) this.#tell(`${node}: ${service} ${news}`);
          this.#told.set(key, news);
          return { granted: !blocker, blocker };
        });
      },
      release: async (names) => {
        reach();
        for (const name of names) {
          const claim = claims.get(name);
          if (claim) this.#tell(`${judge(claim).node}: released in ${service}`);
          claims.delete(name);
        }
      },
      async *list() {
        reach();
        yield* claims.values();
      },
    };
  }
}

function heldBy(node: string, owner: string): Refusal {
  return {
    reason: "RESOURCE_HELD",
    message: `${node} is leased to ${owner}`,
    ref: `lease/${owner}`,
  };
}

function follow(run: Run, { signal, onBlocker }: RunWatch): Promise<string | undefined> {
  onBlocker({ reason: "RUN_UNDER_WAY", message: `waiting for ${run.objects}`, ref: "run/1" });
  return new Promise((resolve, reject) => {
    signal.addEventListener("abort", () => reject(signal.reason));
    void run.ended.then(resolve);
  });
}
