import type { ScaleTarget } from "@paddock/capacity-model";
import { type CallOptions, isKubeError, type KubeClient } from "@paddock/kube";
import type { Term } from "@paddock/store";
import type { Backends } from "../backends.ts";
import { machineRemover } from "../cluster/machine-remover.ts";
import { markSurplus, unmark, whyNotRemovable } from "../cluster/nodes.ts";
import type { Remover } from "../cluster/remover.ts";
import { readSize, type SizeReading, writeSize } from "../cluster/sizes.ts";
import { titusRemover } from "../cluster/titus-remover.ts";
import { refuse, type Refused } from "../domain/refusals.ts";
import { advanceResize, endResize, isOverdue, whyDropped } from "../domain/resizing.ts";
import type { Resize, ResizePhase } from "../domain/rows.ts";
import { kindOf, targetRef } from "../domain/targets.ts";

/** Undefined for a target that cannot be told which nodes to remove. */
export function removerOf(
  client: KubeClient,
  target: ScaleTarget,
  options: CallOptions,
): Remover | undefined {
  if (kindOf(target) === "titus") return titusRemover(client, options);
  return kindOf(target) === "clusterApi" ? machineRemover(client, target, options) : undefined;
}

/**
 * One go at taking a resize further. It starts from what is stored and what the cluster says, so
 * any number of them can fail, or be cut short by a crash, before one gets to the end.
 */
export class Attempt {
  readonly #backends: Backends;
  readonly #term: number;
  readonly #resize: Resize;
  readonly #options: CallOptions;
  readonly #remover: Remover | undefined;
  #phase: ResizePhase;

  constructor(backends: Backends, { term }: Term, resize: Resize, options: CallOptions) {
    const { target, from, to } = resize;
    this.#backends = backends;
    this.#term = term;
    this.#resize = resize;
    this.#options = options;
    this.#remover = to < from ? removerOf(backends.client, target, options) : undefined;
    this.#phase = resize.phase;
  }

  /** Says how the resize ended, if it did. It throws if another attempt may do better. */
  async run(): Promise<"done" | "marked" | Refused> {
    const outcome = await this.#advance().catch((error: unknown) => this.#refusalOf(error));
    if (outcome === "marked") return outcome;
    const refused = outcome === "done" ? undefined : outcome;
    await (refused ? this.#undo() : this.#remover?.finish(this.#resize));
    await this.#backends.store.maintain((tx) => endResize(tx, this.#resize.id, refused), {
      term: this.#term,
    });
    return outcome;
  }

  async #advance(): Promise<"done" | "marked" | Refused> {
    const { client, store, settings } = this.#backends;
    const resize = this.#resize;
    const { target, from, to, nodes } = resize;
    // Read first: the write then fails if the target changed during any of the checks.
    const reading = await readSize(client, target, this.#options);
    // If something has lowered the size further since, the target still needs our names.
    const reached = to < from ? reading.size <= to : reading.size === to;
    if (this.#phase === "writing" && reached) return "done";
    if (reading.size !== from) {
      const message = `something else resized ${targetRef(target)} to ${reading.size} first: read the pool again`;
      return refuse("ETAG_MISMATCH", message);
    }
    const dropped = await store.readPicture((now) =>
      whyDropped(now, resize, settings.capacitySettle),
    );
    if (dropped) return dropped;

    if (this.#phase === "planned" && nodes.length > 0) return this.#mark(reading);
    const refused = (await this.#confirmIdle()) ?? (await this.#remover?.name(resize));
    if (refused) return refused;
    // This also fails if another replica has taken the lead.
    await this.#enter("writing");
    await writeSize(client, target, to, reading, this.#options);
    return "done";
  }

  async #mark(reading: SizeReading): Promise<"marked" | Refused> {
    const { client } = this.#backends;
    const { target, to, nodes } = this.#resize;
    const refused = await this.#remover?.check(this.#resize);
    if (refused) return refused;
    // Titus may act on a name at once, so no node is touched for a write that would be refused.
    await writeSize(client, target, to, reading, { ...this.#options, dryRun: true });
    for (const node of nodes) await markSurplus(client, node, this.#options);
    await this.#enter("marked");
    return "marked";
  }

  async #confirmIdle(): Promise<Refused | undefined> {
    for (const node of this.#resize.nodes) {
      const why = await whyNotRemovable(this.#backends.client, node, this.#options);
      if (why) return refuse("NOT_ENOUGH_IDLE_NODES", `${why}, so the pool was not shrunk`);
    }
    return undefined;
  }

  async #undo(): Promise<void> {
    const nodes = this.#resize.nodes.map(({ name }) => name);
    if (this.#phase !== "planned") return this.#remover?.spare(nodes);
    // No node has been named, so this must work even where naming is forbidden.
    for (const node of nodes) await unmark(this.#backends.client, node, [], this.#options);
  }

  async #enter(phase: "marked" | "writing"): Promise<void> {
    await this.#backends.store.maintain((tx) => advanceResize(tx, this.#resize.id, phase), {
      term: this.#term,
    });
    this.#phase = phase;
  }

  #refusalOf(error: unknown): Refused {
    if (!isKubeError(error)) throw error;
    const { clock, settings } = this.#backends;
    // A write that failed so may have been stored, which only a later reading can tell.
    const uncertain = error.transient && this.#phase === "writing";
    const inTime = !isOverdue(this.#resize, clock.now(), settings.capacitySettle);
    if (uncertain || (inTime && (error.transient || error.reason === "Conflict"))) throw error;
    return refuse(
      "TARGET_FAILED",
      `cannot resize ${targetRef(this.#resize.target)}: ${error.message}`,
    );
  }
}
