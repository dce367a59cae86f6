import { Cluster, type Pool } from "@paddock/capacity-model";
import type { Cause } from "@paddock/runtime/cause";
import { Memory } from "@paddock/store/memory";
import { type Definitions, NO_DEFINITIONS } from "../domain/catalog.ts";
import { createPool } from "../domain/definitions.ts";
import { Picture, type Staleness, type Surroundings } from "../domain/picture.ts";
import * as recording from "../domain/recording.ts";
import { isRefused } from "../domain/refusals.ts";
import { Registry } from "../domain/registry.ts";
import { basisOf, recordReading } from "../domain/sizes.ts";
import type { PoolSpec } from "../domain/rows.ts";
import type { Transaction } from "../domain/transaction.ts";
import { encodeEvent } from "../wire/events.ts";
import { etagOf } from "../world.ts";
import { machineDeployment, POOL_LABEL, pod, targetOf } from "./objects.ts";

export const MINUTE_MS = 60_000;
export const RETRY_MS = 30_000;
export const TARGET = { ...targetOf(machineDeployment("farm", 0)), namespace: "default" };

const DANA: Cause = { caller: { name: "dana", groups: [] }, trace: {} };

/** The domain with no store and no cluster: a test puts objects, moves time and decides. */
export class Desk {
  readonly cluster = new Cluster();
  readonly memory = new Memory();
  readonly registry = new Registry(this.memory);
  nowMs = Date.UTC(2030, 0, 1);
  config: Definitions = NO_DEFINITIONS;
  titus: Definitions = NO_DEFINITIONS;
  staleness: Staleness | undefined;
  #events: ReturnType<typeof encodeEvent>[] = [];
  #versions = 0;

  /** With the pool "farm", whose target has been read, and whose 8-CPU nodes have long been idle. */
  static withFarm(nodes: readonly string[], spec: PoolSpec = {}): Desk {
    const desk = new Desk();
    const shape = { resources: { cpu: "8" }, labels: { [POOL_LABEL]: "farm" }, taints: [] };
    for (const name of nodes) desk.node(name);
    desk.decide((tx) => createPool(tx, "farm", { shape, rules: rules(), target: TARGET, ...spec }));
    desk.read(nodes.length);
    desk.record();
    desk.nowMs += 60 * MINUTE_MS;
    desk.events();
    return desk;
  }

  get picture(): Picture {
    return new Picture(this.registry, this.surroundings(), this.nowMs);
  }

  surroundings(): Surroundings {
    const { cluster, config, titus, staleness } = this;
    return { cluster, config, titus, staleness, retryMs: RETRY_MS, busyAtMs: () => 0, etagOf };
  }

  get farm(): Pool {
    return this.picture.snapshot.pool("farm").pool;
  }

  node(name: string, { metadata = {}, spec = {}, cpu = "8" } = {}): void {
    const labels = { [POOL_LABEL]: "farm" };
    const annotations = { "cluster.x-k8s.io/machine": name };
    this.cluster.apply({
      kind: "Node",
      metadata: { name, uid: `${name}-uid`, labels, annotations, ...metadata },
      spec,
      status: { allocatable: { cpu, pods: "110" } },
    });
  }

  /** With no node it is pending. */
  pod(name: string, cpu: string, nodeName?: string, { owned = true } = {}): void {
    const { metadata, ...rest } = pod(name, cpu, { nodeName });
    const ownerReferences = owned ? [{ kind: "Job", name, controller: true }] : [];
    const conditions = [{ type: "PodScheduled", status: "False", reason: "Unschedulable" }];
    const status = nodeName ? { phase: "Running" } : { phase: "Pending", conditions };
    this.cluster.apply({ ...rest, metadata: { ...metadata, ownerReferences }, status });
  }

  /** A refusal undoes the decision, as it does in the store. */
  decide<T>(decision: (tx: Transaction) => T, cause = DANA): T {
    const [mark, emitted] = [this.memory.mark(), this.#events.length];
    const result = decision({
      registry: this.registry,
      nowMs: this.nowMs,
      cause,
      finishRecovery: () => undefined,
      picture: () => this.picture,
      nextVersion: () => `v${++this.#versions}`,
      emit: (event, own = cause) => void this.#events.push(encodeEvent(event, own)),
    });
    if (isRefused(result)) {
      this.memory.undo(mark);
      this.#events.length = emitted;
    }
    return result;
  }

  /** As if the farm's target had been found at this size. */
  read(size: number): void {
    this.decide((tx) => recordReading(tx, "farm", basisOf(tx.registry, "farm"), { size }));
  }

  /** One of the leader's passes, but for its resizes. */
  record(): void {
    this.decide((tx) => {
      const { picture } = this;
      for (const name of recording.changedPools(picture)) recording.recordPool(tx, picture, name);
      for (const { name } of recording.vanishedNodes(picture)) recording.recordDeparture(tx, name);
      recording.recordNodes(tx, recording.changedNodes(this.picture));
      recording.recordShortages(tx);
    });
  }

  /** Those since the last call, as "type subject". */
  events(): string[] {
    return this.#events
      .splice(0)
      .map(({ type, subject }) => `${type.replace("paddock.capacity.v1.", "")} ${subject}`);
  }
}

export function rules(changes = {}) {
  const counts = { minSize: 0, maxSize: 10, minIdle: 0, maxIdle: 0, minScaleUpStep: 1 };
  return { ...counts, autoScaling: true, ...changes };
}
