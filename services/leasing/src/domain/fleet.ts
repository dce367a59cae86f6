import { byText, Groups, type Memory, merge, SortedList, type Table } from "@paddock/store/memory";
import { type Claim, ClaimIndex, claimKey } from "./claim-index.ts";
import { matches } from "./clause.ts";
import type { Policy } from "./config.ts";
import {
  type Clause,
  deadlineOf,
  type HeldLease,
  type LiveLease,
  needsCharge,
  queueOrder,
  type WaitingLease,
} from "./lease.ts";
import { Queue } from "./queue.ts";
import type { Reclaim, Recovery } from "./recovery.ts";
import {
  type DynamicType,
  isIdleIn,
  isOutOfService,
  type NodeType,
  type Resource,
  retirementOf,
} from "./resource.ts";
import { oldestFirst, Stock } from "./stock.ts";

/** The key of the policy for types that the config does not list. */
export const DEFAULT_POLICY = "";

export interface Migration {
  /** Why nothing may change. */
  readonly standby?: "awaiting-import" | "exported";
  readonly imported?: true;
}

const NO_STOCK = new Stock();

/** Everything that leasing knows, with the indexes that keep each decision short. */
export class Fleet {
  readonly resources: Table<Resource>;
  /** Those that wait or hold. An ended lease moves to the history. */
  readonly leases: Table<LiveLease>;
  readonly dynamicTypes: Table<DynamicType>;
  readonly nodeTypes: Table<NodeType>;
  readonly claims: Table<Claim>;
  readonly policies: Table<{ readonly type: string; readonly policy: Policy }>;
  readonly migrationTable: Table<Migration>;
  readonly recoveryTable: Table<Recovery>;
  /** Empty but during a recovery. */
  readonly reclaims: Table<Reclaim>;

  readonly queue = new Queue((name, state) => {
    const resource = this.resources.get(name);
    return resource !== undefined && isIdleIn(resource, state);
  });
  readonly outOfService = new Set<string>();
  /** Rises whenever the resources that are in service, or their labels, may have changed. */
  makeUp = 0;
  readonly resourceNames = new SortedList(byText);
  readonly leaseIds = new SortedList(byText);
  readonly leaseDeadlines = new SortedList<LiveLease>(
    (a, b) => deadlineOf(a) - deadlineOf(b) || byText(a.id, b.id),
  );
  readonly retirements = new SortedList<Resource>(
    (a, b) => (a.expiresAtMs ?? 0) - (b.expiresAtMs ?? 0) || byText(a.name, b.name),
  );
  /** The ids of the waiters whose streams each replica holds. */
  readonly attachments = new Groups<string>();
  readonly stepLeaseIds = new Set<string>();
  /** Waiters whose charge quota has refused, or could not make. */
  readonly overQuota = new SortedList(queueOrder);
  readonly claimed = new ClaimIndex((name) => this.resources.get(name));
  readonly #stocks = new Map<string, Stock>();
  readonly #byRequestKey = new Groups<string>();
  readonly #byParent = new Groups<string>();

  constructor(memory: Memory) {
    this.resources = memory.table(
      "resources",
      ({ name }) => name,
      (before, after) => {
        this.#indexResource(before, after);
        this.#indexService(before, after);
        this.claimed.resourceChanged((after ?? before)?.name ?? "");
      },
    );
    this.leases = memory.table(
      "leases",
      ({ id }) => id,
      (before, after) => this.#indexLease(before, after),
    );
    this.dynamicTypes = memory.table(
      "dynamic_types",
      ({ name }) => name,
      () => (this.makeUp += 1),
    );
    this.nodeTypes = memory.table(
      "node_types",
      ({ type }) => type,
      () => (this.makeUp += 1),
    );
    this.claims = memory.table<Claim>("claims", claimKey, (before, after) =>
      this.claimed.claimChanged(before, after),
    );
    this.policies = memory.table(
      "policies",
      ({ type }) => type,
      () => (this.makeUp += 1),
    );
    this.migrationTable = memory.table("standby", () => "state");
    this.recoveryTable = memory.table("reclaim_window", () => "state");
    this.reclaims = memory.table("reclaims", ({ resource }) => resource);
  }

  /** Set from a restore until holders have had time to reclaim. */
  get recovery(): Recovery | undefined {
    return this.recoveryTable.get("state");
  }

  /** Nothing is granted, no step starts and no deadline is met. */
  get isFrozen(): boolean {
    return this.onStandby || this.recovery !== undefined;
  }

  get migration(): Migration {
    return this.migrationTable.get("state") ?? {};
  }

  set migration(migration: Migration) {
    this.migrationTable.put(migration);
  }

  get onStandby(): boolean {
    return this.migration.standby !== undefined;
  }

  stock(type: string): Stock {
    return this.#stocks.get(type) ?? NO_STOCK;
  }

  /** A type exists if it has resources, or could make some. */
  hasType(type: string): boolean {
    return (
      this.#stocks.has(type) ||
      (this.dynamicTypes.get(type) ?? this.nodeTypes.get(type)) !== undefined
    );
  }

  typeNames(): string[] {
    const dynamic = Array.from(this.dynamicTypes.values(), ({ name }) => name);
    const mirrors = Array.from(this.nodeTypes.values(), ({ type }) => type);
    return [...new Set([...this.#stocks.keys(), ...dynamic, ...mirrors])].toSorted(byText);
  }

  nodeTypeOf(pool: string): NodeType | undefined {
    return [...this.nodeTypes.values()].find((each) => each.pool === pool);
  }

  /** A clause with no type is never charged, so it cannot reach a type that must be. */
  reaches(clause: Clause, type: string): boolean {
    const bySelectorAlone = clause.type === undefined && clause.selector !== undefined;
    return !bySelectorAlone || !this.policy(type).requireNamespace;
  }

  policy(type: string): Policy {
    return (this.policies.get(type) ?? this.policies.get(DEFAULT_POLICY))?.policy ?? {};
  }

  /** For a name that an index or a lease gave. */
  resource(name: string): Resource {
    const resource = this.resources.get(name);
    if (!resource) throw new Error(`resource ${name} is referred to, but does not exist`);
    return resource;
  }

  leaseOn({ holder }: Resource): HeldLease | undefined {
    const lease = holder && this.leases.get(holder.leaseId);
    return lease?.phase === "held" ? lease : undefined;
  }

  /** The waiter for which a resource is set aside. */
  offerOn({ holder }: Resource): WaitingLease | undefined {
    const lease = holder && this.leases.get(holder.leaseId);
    return lease?.phase === "waiting" ? lease : undefined;
  }

  leaseByRequest(requestKey: string): LiveLease | undefined {
    const [id] = this.#byRequestKey.get(requestKey);
    return id === undefined ? undefined : this.leases.get(id);
  }

  /** The lease on the `needs` of a dynamic resource. */
  needsOf(parent: string): LiveLease | undefined {
    const [id] = this.#byParent.get(parent);
    return id === undefined ? undefined : this.leases.get(id);
  }

  /** What a clause could be granted from a state right now, oldest first. */
  idle(clause: Clause, state: string): Iterable<Resource> {
    if (clause.name !== undefined) {
      return [...this.matching(clause)].filter((named) => isIdleIn(named, state));
    }
    const { selectors } = this.queue;
    if (clause.type !== undefined) return this.stock(clause.type).idle(state, clause, selectors);
    const pools = [...this.#stocks]
      .filter(([type]) => this.reaches(clause, type))
      .map(([, stock]) => stock.idle(state, clause, selectors));
    return merge(pools, oldestFirst);
  }

  /** Every resource that a clause matches, held or not. */
  *matching(clause: Clause): Generator<Resource> {
    const { name, type } = clause;
    const ofType = type === undefined ? this.resourceNames : this.stock(type).names;
    for (const each of name === undefined ? ofType : [name]) {
      const resource = this.resources.get(each);
      if (resource && matches(clause, resource) && this.reaches(clause, resource.type))
        yield resource;
    }
  }

  #indexResource(before: Resource | undefined, after: Resource | undefined): void {
    const moved = before?.type !== after?.type;
    if (before) {
      const stock = this.stock(before.type);
      stock.delete(before);
      if (moved) stock.names.delete(before.name);
      if (stock.names.size === 0) this.#stocks.delete(before.type);
      if (!after) this.resourceNames.delete(before.name);
      if (retirementOf(before) !== undefined) this.retirements.delete(before);
    }
    if (after) {
      let stock = this.#stocks.get(after.type);
      if (!stock) this.#stocks.set(after.type, (stock = new Stock()));
      stock.add(after);
      if (moved) stock.names.add(after.name);
      if (!before) this.resourceNames.add(after.name);
      if (retirementOf(after) !== undefined) this.retirements.add(after);
    }
  }

  #indexService(before: Resource | undefined, after: Resource | undefined): void {
    const { name = "" } = after ?? before ?? {};
    this.queue.resourceChanged(name);
    const out = after !== undefined && isOutOfService(after);
    const relabelled = before?.labels !== after?.labels || before?.leaving !== after?.leaving;
    if (relabelled || out !== this.outOfService.has(name)) this.makeUp++;
    this.outOfService[out ? "add" : "delete"](name);
  }

  #indexLease(before: LiveLease | undefined, after: LiveLease | undefined): void {
    if (before) this.#indexPhase(before, "delete");
    if (after) this.#indexPhase(after, "add");
    if (before && !after) this.#indexIdentity(before, "delete");
    if (after && !before) this.#indexIdentity(after, "add");
  }

  #indexPhase(lease: LiveLease, change: "add" | "delete"): void {
    if (deadlineOf(lease) !== Infinity) this.leaseDeadlines[change](lease);
    if (lease.phase !== "waiting") return;
    this.queue[change](lease);
    if (lease.blocker && needsCharge(lease)) this.overQuota[change](lease);
    const member = lease.presence.kind === "attached" ? lease.presence.member : undefined;
    if (member !== undefined) this.attachments[change](member, lease.id);
  }

  #indexIdentity({ id, requestKey, source }: LiveLease, change: "add" | "delete"): void {
    this.leaseIds[change](id);
    if (requestKey !== undefined) this.#byRequestKey[change](requestKey, id);
    if (source.kind === "needs") this.#byParent[change](source.parent, id);
    if (source.kind === "step") this.stepLeaseIds[change](id);
  }
}
