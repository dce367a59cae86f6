import type { Context } from "@opentelemetry/api";
import type { Node, NodeClass } from "@paddock/api/capacity";
import {
  type CapacityClient,
  PaddockError,
  pages,
  subscribe,
  type Subscription,
} from "@paddock/client";
import { unavailable } from "@paddock/links";
import {
  messageOf,
  type Runtime,
  sleep,
  systemClock,
  traceHeaders,
  Wakeup,
} from "@paddock/runtime";
import { type Blocker, PADDOCK } from "@paddock/runtime/cause";
import type { Term } from "@paddock/store";
import { blockPool, mirrorNode, mirrorPool, type SeenNode } from "../domain/nodes.ts";
import type { NodeType } from "../domain/resource.ts";
import type { LeasingStore } from "../store/leasing-store.ts";

const CONSUMER = "paddock-leasing-nodes";
/** With events, a listing only makes sure. Without them it is all that there is. */
const RELIST_MS = { withEvents: 15_000, without: 2000, afterFailure: 1000 };
const BETWEEN_LISTS_MS = 250;

const CONDITIONS: Record<NodeClass, SeenNode["condition"] | undefined> = {
  NODE_CLASS_ACTIVE: "active",
  NODE_CLASS_BOOTSTRAPPING: "booting",
  NODE_CLASS_CORDONED: "cordoned",
  NODE_CLASS_BROKEN: "broken",
  NODE_CLASS_LEAVING: "leaving",
  NODE_CLASS_EXCLUDED: undefined,
  NODE_CLASS_UNSPECIFIED: "broken",
  UNRECOGNIZED: "broken",
};

/**
 * Keeps the resources of each mirrored pool equal to its nodes, for one term. An event only says
 * which node to look at: an old one, delivered late, must not end a lease.
 */
export class NodeMirror {
  readonly #runtime: Runtime;
  readonly #store: LeasingStore;
  readonly #capacity: CapacityClient;
  readonly #term: Term;
  readonly #due = new Wakeup(systemClock);
  readonly #warnedOf = new Set<string>();
  /** One look at a time, so that an older answer is never written over a newer one. */
  #looking: Promise<unknown> = Promise.resolve();
  #subscription: Subscription | undefined;

  constructor(runtime: Runtime, store: LeasingStore, capacity: CapacityClient, term: Term) {
    this.#runtime = runtime;
    this.#store = store;
    this.#capacity = capacity;
    this.#term = term;
  }

  readonly relist = this.#due.ring;

  async run(): Promise<void> {
    const store = this.#store;
    const { fleet } = store;
    const { signal } = this.#term;
    const unsubscribers = [fleet.nodeTypes, fleet.policies, fleet.migrationTable].map((table) =>
      store.onChange<unknown>(table, this.relist),
    );
    try {
      while (!signal.aborted) {
        const nodeTypes = await this.#store.read(() => [...fleet.nodeTypes.values()]);
        if (nodeTypes.length > 0) this.#subscription ??= await this.#subscribe();
        let pauseMs = this.#subscription ? RELIST_MS.withEvents : RELIST_MS.without;
        for (const nodeType of nodeTypes) {
          if (!(await this.#inTurn(() => this.#list(nodeType)))) pauseMs = RELIST_MS.afterFailure;
        }
        await sleep(systemClock, BETWEEN_LISTS_MS, signal);
        await this.#due.wait(signal, nodeTypes.length > 0 ? pauseMs : Infinity);
      }
    } finally {
      for (const unsubscribe of unsubscribers) unsubscribe();
      await this.#subscription?.close();
    }
  }

  async #subscribe(): Promise<Subscription | undefined> {
    const { settings, tracer, log } = this.#runtime;
    if (settings.natsUrl === undefined) return undefined;
    const onError = (error: unknown): void => log.debug(`capacity's events: ${messageOf(error)}`);
    const options = {
      ...settings,
      env: {},
      durable: CONSUMER,
      types: ["node.*", "pool.*"],
      tracer,
      onError,
      onGap: this.relist,
    };
    try {
      return await subscribe("capacity", options, async ({ metadata, event }, { context }) => {
        if (!metadata.type.includes(".node.")) return this.relist();
        return this.#inTurn(() => this.#look(metadata.subject, event.node?.pool, context));
      });
    } catch (error) {
      // Listing covers for it, and the next round tries again.
      onError(error);
      return undefined;
    }
  }

  /** False if the pool could not be listed. */
  async #list({ type, pool: name }: NodeType): Promise<boolean> {
    const { signal, term } = this.#term;
    const block = async (blocker: Blocker): Promise<false> => {
      await this.#store.decide(PADDOCK, (tx) => blockPool(tx, type, blocker), { term });
      return false;
    };
    const nodes: SeenNode[] = [];
    let pool;
    try {
      pool = await this.#capacity
        .getPool({ name }, { signal })
        .then((reply) => reply.pool, unlessNotFound);
      // A pool that only its nodes' labels name is gone with the last of them.
      const listing = pool
        ? pages(this.#capacity.listNodes, { pool: name, pageSize: 1000 }, { signal })
        : [];
      for await (const page of listing) {
        if (page.freshness?.stale) throw new Error(page.freshness.message);
        nodes.push(...page.nodes.flatMap((node) => seenOf(node) ?? []));
      }
    } catch (error) {
      return signal.aborted || block(unavailable("capacity", error));
    }

    const seen = { growthLimit: pool?.growthLimit ?? 0, newNodeLabels: pool?.shape?.labels ?? {} };
    const clashes = await this.#store.decide(PADDOCK, (tx) => mirrorPool(tx, type, seen, nodes), {
      term,
    });
    if (!pool)
      this.#warnOnce(`type "${type}" has no nodes, since capacity knows no pool "${name}"`);
    for (const node of Array.isArray(clashes) ? clashes : []) {
      this.#warnOnce(`node "${node}" cannot be leased, since another resource has its name`);
    }
    return true;
  }

  async #look(name: string, pool: string | undefined, context: Context): Promise<void> {
    const { signal, term } = this.#term;
    const concerns = await this.#store.read(
      (fleet) => pool === undefined || fleet.nodeTypeOf(pool) || fleet.resources.get(name)?.node,
    );
    if (!concerns) return;
    const reply = await this.#capacity.getNode({ name }, { signal, context }).catch(unlessNotFound);
    if (reply?.freshness?.stale) return this.relist();
    const cause = { caller: PADDOCK.caller, trace: traceHeaders(context) };
    await this.#store.decide(
      cause,
      (tx) => mirrorNode(tx, name, reply?.node && seenOf(reply.node)),
      { term },
    );
  }

  #inTurn<Result>(look: () => Promise<Result>): Promise<Result> {
    const result = this.#looking.then(look);
    this.#looking = result.catch(() => undefined);
    return result;
  }

  #warnOnce(message: string): void {
    if (!this.#warnedOf.has(message)) this.#runtime.log.warn(message);
    this.#warnedOf.add(message);
  }
}

function seenOf({
  name,
  uid,
  pool,
  labels,
  nodeClass,
  draining,
  idle,
}: Node): SeenNode | undefined {
  const condition = CONDITIONS[nodeClass];
  return (
    condition && {
      name,
      uid,
      pool,
      labels,
      condition: draining ? "draining" : condition,
      empty: idle,
    }
  );
}

function unlessNotFound(error: unknown): undefined {
  if (error instanceof PaddockError && error.code === "NOT_FOUND") return undefined;
  throw error;
}
