// The real reconciler on a manual clock, with a transcript of all that it does.
import { setImmediate } from "node:timers/promises";
import { type Clock, formatDuration, parseDuration } from "@paddock/runtime";
import { cleanUp, ManualClock } from "@paddock/testing";
import { pino } from "pino";
import { configOf } from "../config/testing.ts";
import type { Change } from "../domain/changes.ts";
import { NO_FACTS } from "../domain/checks/types.ts";
import type { Bundles } from "../domain/chores/chore.ts";
import type { MaintenanceConfig } from "../domain/config.ts";
import type { Transaction } from "../domain/ledger.ts";
import type { NodeView } from "../domain/node.ts";
import type { Workload } from "../domain/pods.ts";
import { recover } from "../domain/recovery.ts";
import type { DrainOptions } from "../domain/requests/request.ts";
import { cancel } from "../domain/requests/steering.ts";
import { submit } from "../domain/requests/submit.ts";
import { complete } from "../domain/requests/work.ts";
import type { Neighbours } from "../neighbours.ts";
import type { Plugins } from "../plugins/types.ts";
import { Courier } from "../reconciler/courier.ts";
import { Inspector } from "../reconciler/inspector.ts";
import { Reconciler } from "../reconciler/reconciler.ts";
import { worldOf } from "../reconciler/shift.ts";
import { SimulatedCluster } from "./simulated-cluster.ts";
import { SimulatedNeighbours } from "./simulated-neighbours.ts";
import { type Backup, SimulatedStore } from "./simulated-store.ts";

export const CAUSE = { caller: { name: "dana", groups: [] }, trace: {} };

const START_MS = Date.UTC(2026, 2, 2, 12);
const QUIET_TURNS = 4;
const MOST_TURNS = 100_000;
const log = pino({ level: "silent" });

type RequestOptions = Partial<DrainOptions & Omit<Bundles, "request">> & { most?: number };

export class Simulation {
  readonly #time = new ManualClock(START_MS);
  readonly #dueTimes = new Set<number>();
  readonly clock: Clock = {
    now: () => this.#time.now(),
    after: (delayMs, callback) => {
      this.#dueTimes.add(this.#time.now() + Math.max(0, delayMs));
      return this.#time.after(delayMs, callback);
    },
  };
  readonly changes: Change[] = [];
  readonly store = new SimulatedStore(this.clock, (change) => this.#heard(change));
  readonly cluster = new SimulatedCluster(this.clock, (line) => this.tell(line));
  readonly config: { current: MaintenanceConfig | undefined; error: undefined };
  readonly others = new SimulatedNeighbours((line) => this.tell(line));
  /** Those of `others` that the next leader is linked to. */
  neighbours: Neighbours = {};
  readonly failures: string[] = [];
  readonly shuffles: Workload[] = [];
  /** A test replaces the ones that it is about. */
  readonly plugins: Plugins = {
    gather: async () => NO_FACTS,
    takeTurn: async () => ({ granted: true, giveBack: async () => undefined }),
    patch: async (_, { node }) => this.tell(`${node.name}: an object is patched`),
    notify: async ({ name }, { node, profile }) =>
      this.tell(`${node.name}: message ${name} for ${profile}`),
  };
  #lines: string[] = [];
  #reconciler: Reconciler | undefined;
  #leading = new AbortController();

  constructor(config?: string) {
    this.config = {
      current: config === undefined ? undefined : configOf(config),
      error: undefined,
    };
    cleanUp(() => this.#leading.abort());
  }

  link(...names: (keyof Neighbours)[]): this {
    this.neighbours = Object.fromEntries(names.map((name) => [name, this.others[name]]));
    return this;
  }

  /** Starts a leader with no memory. The one before is not told if it is `paused`. */
  async start({ paused = false } = {}): Promise<this> {
    const { clock, store, cluster, config, plugins } = this;
    if (!paused) this.#leading.abort();
    const leading = (this.#leading = new AbortController());
    cleanUp(() => leading.abort());
    const { signal } = leading;
    cluster.relist();
    store.listeners = [];
    const courier = new Courier({ clock, log, plugins, cluster });
    this.#reconciler = cluster.listener = new Reconciler({
      clock,
      log,
      store,
      cluster,
      config,
      plugins,
      courier,
      neighbours: this.neighbours,
      fleet: cluster.fleet,
      counters: {
        transitionFailed: (profile) => void this.failures.push(profile),
        shuffled: (_, workloads) => void this.shuffles.push(...workloads),
      },
      deletedGraceMs: 600_000,
      massFailurePercent: 50,
      swept: () => undefined,
    });
    void courier.run(signal);
    void this.#reconciler.lead({ term: ++store.term, signal });
    await this.settle();
    return this;
  }

  /** Until nothing more happens without time passing. */
  async settle(): Promise<void> {
    for (let turn = 0, quiet = 0; quiet < QUIET_TURNS; turn++) {
      if (turn > MOST_TURNS) throw new Error("the reconciler never comes to rest");
      const { calls } = this.store;
      await setImmediate();
      quiet = calls === this.store.calls ? quiet + 1 : 0;
    }
  }

  async pass(duration: string): Promise<void> {
    const endMs = this.clock.now() + (parseDuration(duration) ?? NaN);
    await this.settle();
    for (let atMs = 0; atMs < endMs;) {
      atMs = Math.min(endMs, ...this.#dueTimes);
      this.#dueTimes.delete(atMs);
      this.#time.set(atMs);
      await this.settle();
    }
  }

  addNodes(names: string | string[], labels: Record<string, string> = {}): this {
    for (const name of [names].flat()) this.cluster.edit(name, { metadata: { labels } });
    return this;
  }

  /** `key=value`, or `key-` to remove it, as kubectl takes them. */
  label(names: string | string[], label: string): Promise<void> {
    const [key = "", value = null] = label.replace(/-$/, "").split("=");
    return this.edit(names, { metadata: { labels: { [key]: value } } }, label);
  }

  edit(names: string | string[], patch: object, what: string): Promise<void> {
    const all = [names].flat();
    return this.act(`${all.length > 4 ? `${all.length} nodes` : all.join(", ")}: ${what}`, () => {
      for (const name of all) this.cluster.edit(name, patch);
    });
  }

  setReady(names: string | string[], ready: boolean): Promise<void> {
    const conditions = [{ type: "Ready", status: ready ? "True" : "False" }];
    return this.edit(names, { status: { conditions } }, ready ? "ready" : "not ready");
  }

  reload(text: string): Promise<void> {
    return this.act("the config changes", () => {
      this.config.current = configOf(text);
      this.#reconciler?.configChanged();
    });
  }

  request(id: string, nodes: string[], options: RequestOptions = {}) {
    const { most: count = 1, run = [], verify = [], ...drain } = options;
    const work = { runObjects: run.length, verifyObjects: verify.length, timeoutMs: 60_000 };
    return this.decide(`request ${id} for ${nodes.join(", ")}`, (tx) =>
      submit(tx, {
        id,
        nodes,
        owner: id,
        reason: "a test",
        selector: "",
        fingerprint: id,
        ...CAUSE,
        drain: { preflight: true, timeoutMs: 600_000, onTimeout: "fail", ...drain },
        rollout: {
          canary: 0,
          growth: 2,
          soakMs: 0,
          maxFailures: 3,
          onFailure: "keep",
          maxUnavailable: { count },
        },
        needsApproval: false,
        ...(run.length + verify.length > 0 && { work, bundles: { run, verify } }),
      }),
    );
  }

  complete(request: string, node: string): Promise<void> {
    return this.decide(`${request} completes ${node}`, (tx) =>
      complete(tx, { nodes: [node], by: { request }, manages: true, ...CAUSE }),
    );
  }

  cancel(request: string): Promise<void> {
    return this.decide(`cancel ${request}`, (tx) => {
      const open = tx.book.requests.get(request);
      return open && cancel(tx, open, CAUSE);
    });
  }

  /** Stops the leader, puts a backup of the store back, and starts one that recovers first. */
  async restore(backup: Backup): Promise<void> {
    const { clock, store, cluster, config, plugins, neighbours } = this;
    this.#leading.abort();
    await this.settle();
    store.restore(backup);
    const world = worldOf({ clock, store, config, plugins, neighbours, fleet: cluster.fleet });
    await this.decide("a restore", (tx) => recover(tx, world, new Set()));
    await this.start();
  }

  decide(what: string, decision: (tx: Transaction) => unknown): Promise<void> {
    return this.act(what, () => this.store.decide(decision));
  }

  /** Something that the test does. The transcript marks it with `>`. */
  async act(what: string, action: () => unknown): Promise<void> {
    this.tell(`> ${what}`);
    await action();
    await this.settle();
  }

  node(name: string): NodeView {
    const node = this.cluster.fleet.get(name);
    if (!node) throw new Error(`there is no node ${name}`);
    return node;
  }

  cordoned(): string[] {
    const nodes = [...this.cluster.fleet.nodes()];
    return nodes.filter(({ unschedulable }) => unschedulable).map(({ name }) => name);
  }

  /** That of a replica that does not lead. */
  get inspector(): Inspector {
    const { clock, store, config, plugins, neighbours } = this;
    const sources = { clock, store, config, plugins, neighbours, fleet: this.cluster.fleet };
    return new Inspector({ problem: () => undefined, ...sources });
  }

  /** What holds the node. */
  async explain(name: string): Promise<string[]> {
    const explanation = await this.inspector.explain(name, this.#leading.signal);
    return (explanation?.blockers ?? []).map(
      ({ reason, ref, message }) => `${reason} ${ref}: ${message}`,
    );
  }

  tell(line: string): void {
    this.#lines.push(`${formatDuration(this.clock.now() - START_MS).padEnd(7)} ${line}`);
  }

  /** All that has happened since it was last asked for. */
  transcript(): string {
    return `\n${this.#lines.splice(0).join("\n")}\n`;
  }

  #heard(change: Change): void {
    this.changes.push(change);
    if (change.kind === "node") {
      const what =
        change.verb === "corrupt"
          ? `corrupt: ${change.message}`
          : `${change.profile} is ${change.to}`;
      this.tell(`${change.node}: ${what}`);
    } else if (change.kind === "slot") this.tell(`${change.node}: slot ${change.verb}`);
    else if (change.kind === "drain") {
      const detail = change.message ?? (change.verb === "blocked" && change.blocker?.message);
      this.tell(`${change.node}: drain ${change.verb}${detail ? `: ${detail}` : ""}`);
    } else if (change.kind === "fleet") this.tell(`fleet ${change.verb}`);
    else if (
      change.kind === "hold" &&
      /drained|verifying|quarantined|succeeded|failed|cancelled/.test(change.hold.phase)
    ) {
      this.tell(`${change.hold.node}: ${change.hold.phase} for ${change.hold.request}`);
    }
  }
}
