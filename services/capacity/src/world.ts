import type { CapacityGroup, MachineType, NodeRecord } from "@paddock/capacity-model";
import { definitionEtag, nodeEtag } from "@paddock/capacity-model/answers";
import { ConfigFile } from "@paddock/documents";
import type { KubeClient } from "@paddock/kube";
import type { Runtime } from "@paddock/runtime";
import { Follower } from "./cluster/follower.ts";
import { Titus } from "./cluster/titus.ts";
import { parseConfig } from "./config/index.ts";
import { type Definitions, NO_DEFINITIONS, type Problem } from "./domain/catalog.ts";
import type { Staleness, Surroundings } from "./domain/picture.ts";
import type { CapacitySettings } from "./settings.ts";

/** Looking for an absent kind, and retrying a resize, happen once in this many intervals. */
const SLOW_INTERVALS = 3;

/** All that this replica knows from outside the store: the cluster and the config file. */
export class World {
  readonly #runtime: Runtime;
  readonly #follower: Follower;
  readonly #titus: Titus;
  readonly #config: ConfigFile<Definitions>;
  readonly #slowMs: number;
  readonly #listeners = new Set<() => void>();
  #staleness: Staleness | undefined;
  #revision = 0;

  private constructor(
    runtime: Runtime,
    client: KubeClient,
    config: ConfigFile<Definitions>,
    intervalMs: number,
  ) {
    const onNews = (): void => this.#changed();
    this.#runtime = runtime;
    this.#config = config;
    this.#slowMs = SLOW_INTERVALS * intervalMs;
    this.#follower = new Follower(runtime, client, onNews);
    this.#titus = new Titus(client, this.#slowMs, onNews);
  }

  /** Rejects if the config file is bad. */
  static async start(
    runtime: Runtime,
    client: KubeClient,
    { capacityConfig, capacityInterval }: CapacitySettings,
  ): Promise<World> {
    const config = await ConfigFile.load(runtime, capacityConfig, parseConfig);
    const world = new World(runtime, client, config, capacityInterval);
    config.follow(() => world.#changed());
    runtime.run("informers", (signal) => world.#follower.run(signal));
    runtime.run("titus", (signal) => world.#titus.run(signal));
    return world;
  }

  /** Why nothing can be answered yet. Once it can, an outage makes the view stale instead. */
  get unready(): string | undefined {
    const synced = this.#follower.synced && this.#titus.synced;
    return synced ? undefined : this.staleness?.message;
  }

  get staleness(): Staleness | undefined {
    this.#checkFreshness();
    return this.#staleness;
  }

  /** Grows whenever `surroundings` would differ. */
  get revision(): number {
    this.#checkFreshness();
    return this.#revision;
  }

  get problems(): Problem[] {
    const { path: name = "", error: message } = this.#config;
    const inFile = message === undefined ? [] : [{ kind: "File", name, message }];
    return [...this.#titus.current.problems, ...inFile];
  }

  surroundings(): Surroundings {
    return {
      cluster: this.#follower.cluster,
      config: this.#config.current ?? NO_DEFINITIONS,
      titus: this.#titus.current.definitions,
      staleness: this.staleness,
      retryMs: this.#slowMs,
      busyAtMs: (node) => this.#follower.busyAtMs(node),
      etagOf,
    };
  }

  /** Returns the function that unsubscribes. */
  onChange(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  #changed(): void {
    this.#revision++;
    this.#checkFreshness();
    for (const listener of this.#listeners) listener();
  }

  #checkFreshness(): void {
    const message = this.#follower.problem ?? this.#titus.problem;
    if (message === this.#staleness?.message) return;
    const sinceMs = this.#staleness?.sinceMs ?? this.#runtime.clock.now();
    this.#staleness = message === undefined ? undefined : { message, sinceMs };
    this.#revision++;
  }
}

export function etagOf(object: NodeRecord | MachineType | CapacityGroup): string {
  return "uid" in object ? nodeEtag(object) : definitionEtag(object);
}
