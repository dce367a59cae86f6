import { randomBytes } from "node:crypto";
import { fillBundle, type RunWatch, setNameOf } from "@paddock/bundles";
import { notLinked, unavailable } from "@paddock/links";
import { messageOf, sleep, traceContext } from "@paddock/runtime";
import type { Blocker } from "@paddock/runtime/cause";
import { type Chore, choreKey } from "../domain/chores/chore.ts";
import {
  beginChore,
  blockChore,
  dismissLeftOvers,
  isLeftOver,
  noteApplied,
  noteDeleted,
  stepDue,
} from "../domain/chores/steps.ts";
import { clearanceBlocker, holdsLease } from "../domain/gates/clearance.ts";
import { blockHold, sameBlocker } from "../domain/requests/holds.ts";
import type { Hold } from "../domain/requests/request.ts";
import type { Graph } from "../neighbours.ts";
import type { Shift } from "./shift.ts";

const SHORTEST_PAUSE_MS = 2000;
const LONGEST_PAUSE_MS = 600_000;
const LONGEST_FAILURE = 1000;
/** Here it is `resume` that runs a failed Job again. */
const GRAPH_ADVICE = /; to run it again, delete it \(.*?\) and apply again/g;

interface Errand {
  readonly stop: AbortController;
  /** Its call has been answered or has failed, so that it cannot overtake the set's deletion. */
  heard: boolean;
}

/** Has the graph service run requests' bundles, and delete them. That takes no worker. */
export class Chores {
  readonly #shift: Shift;
  /** By set. */
  readonly #errands = new Map<string, Errand>();

  constructor(shift: Shift) {
    this.#shift = shift;
  }

  async tend(node: string): Promise<void> {
    const shift = this.#shift;
    const { ledger } = shift.glimpse;
    if (ledger.choresOn(node).some((chore) => isLeftOver(ledger, chore))) {
      await shift.decide((tx) => dismissLeftOvers(tx, node));
    }
    const due = ledger.book.holdsOn(node).filter((hold) => stepDue(ledger, hold));
    for (const hold of due) if (!ledger.chores.get(choreKey(hold))) await this.#begin(hold);
    if (ledger.choresOn(node).length === 0) return;

    const graph = shift.parts.neighbours?.graph;
    for (const chore of await shift.read((world) => world.ledger.choresOn(node))) {
      const errand = this.#errands.get(chore.set);
      if (!graph) await this.#block(chore, notLinked("graph"));
      else if (!errand && chore.state !== "failed") this.#send(graph, chore);
      else if (errand?.heard && chore.state === "deleting") errand.stop.abort();
    }
  }

  async #begin(hold: Hold): Promise<void> {
    const { glimpse } = this.#shift;
    const { ledger, fleet, links } = glimpse;
    const { node } = hold;
    if (!links?.graph) return this.#block(hold, notLinked("graph"));
    if (!holdsLease(glimpse, node)) {
      return this.#block(hold, clearanceBlocker(glimpse, ledger.clearances.get(node)));
    }
    const labels = (fleet.get(node) ?? ledger.slots.get(node))?.labels ?? {};
    const setName = (step: string): string =>
      setNameOf(`maintenance-${step}`, `${node}-${randomBytes(6).toString("hex")}`);
    await this.#shift.decide((tx) => beginChore(tx, hold, { labels, setName }));
  }

  async #block(ref: Hold | Chore, blocker: Blocker | undefined): Promise<void> {
    const hold = this.#shift.glimpse.ledger.book.get(ref.request, ref.node);
    if (!hold || sameBlocker(hold.blocker, blocker)) return;
    await this.#shift.decide((tx) => blockHold(tx, hold, blocker));
  }

  #send(graph: Graph, chore: Chore): void {
    const shift = this.#shift;
    const errand: Errand = { stop: new AbortController(), heard: false };
    const stop = (): void => errand.stop.abort();
    const { signal } = errand.stop;
    const onBlocker = (blocker: Blocker): void => {
      errand.heard = chore.state === "applying";
      // The run goes on whether or not the store can say so.
      shift.decide((tx) => blockChore(tx, chore, blocker)).catch(() => undefined);
      shift.wake(chore.node);
    };
    const watch = { signal, context: traceContext(chore.trace), onBlocker };
    if (shift.signal.aborted) return;
    shift.signal.addEventListener("abort", stop);
    this.#errands.set(chore.set, errand);
    shift.inBackground(chore.node, async () => {
      try {
        if (chore.state === "applying") await this.#apply(graph, chore, watch);
        else await this.#delete(graph, chore, watch);
      } catch (error) {
        if (signal.aborted) return;
        onBlocker(unavailable("graph", error));
        await sleep(shift.parts.clock, SHORTEST_PAUSE_MS, signal);
      } finally {
        shift.signal.removeEventListener("abort", stop);
        this.#errands.delete(chore.set);
      }
    });
  }

  async #apply(graph: Graph, chore: Chore, watch: RunWatch): Promise<void> {
    const { request: id, node: name, labels, step } = chore;
    const { book } = this.#shift.glimpse.ledger;
    const [bundles, request] = [book.bundles.get(id), book.requests.get(id)];
    if (!bundles || !request) return;
    const apply = (): Promise<string | undefined> | string => {
      try {
        const manifests = fillBundle(bundles[step], { name, id, labels });
        return graph.apply(
          { manifests, namespace: request.work?.namespace, ...runOf(chore) },
          watch,
        );
      } catch (error) {
        // The node has lost a label since the request was made.
        return messageOf(error);
      }
    };
    const failure = oneLine((await apply())?.replace(GRAPH_ADVICE, ""));
    await this.#shift.decide((tx) => noteApplied(tx, chore, failure));
  }

  async #delete(graph: Graph, chore: Chore, watch: RunWatch): Promise<void> {
    const { clock, log } = this.#shift.parts;
    const { node, set, state, sinceMs } = chore;
    const failure = oneLine(await graph.delete(runOf(chore), watch));
    const isOver = await this.#shift.decide((tx) => noteDeleted(tx, chore, failure));
    if (failure === undefined) return;
    log.warn({ node, set }, `a set cannot be deleted${isOver ? ", and is left" : ""}: ${failure}`);
    if (isOver) return;
    this.#shift.wake(node);
    const stuckForMs = state === "stuck" ? clock.now() - sinceMs : 0;
    await sleep(clock, Math.min(LONGEST_PAUSE_MS, SHORTEST_PAUSE_MS + stuckForMs), watch.signal);
  }
}

function runOf({ set, caller, timeoutMs }: Chore) {
  return { set, runAs: caller, timeoutMs };
}

function oneLine(text: string | undefined): string | undefined {
  return text?.replace(/\p{Cc}+/gu, " ").slice(0, LONGEST_FAILURE);
}
