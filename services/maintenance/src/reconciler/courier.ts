import { once, setMaxListeners } from "node:events";
import { WorkQueue } from "@paddock/kube";
import { type Clock, messageOf, type Runtime, systemClock } from "@paddock/runtime";
import type { Cluster, NodeEvent } from "../cluster/cluster.ts";
import type { Notifier } from "../domain/config.ts";
import type { Subject } from "../domain/template/types.ts";
import type { Plugins } from "../plugins/types.ts";

/** With pauses from five seconds to five minutes, these span about twenty minutes. */
const TRIES = 10;
const FIRST_PAUSE_MS = 5000;
const LONGEST_PAUSE_MS = 300_000;
const SENDS_PER_NOTIFIER = 16;
const LETTERS_PER_NODE = 10;
const EVENTS_IN_FLIGHT = 32;
const MOST_EVENTS = 20_000;
/** How long a stopping process goes on delivering. */
const LAST_CALL_MS = 2000;

export interface Letter {
  readonly notifier: Notifier;
  readonly subject: Subject;
  /** Hears of each try that fails. */
  failed(problem: string, tries: number): void;
}

/** One notifier's letters, by node. A node's go in order. */
interface Route {
  readonly queue: WorkQueue;
  readonly waiting: Map<string, { letter: Letter; tries: number }[]>;
}

interface CourierParts {
  readonly clock: Clock;
  readonly log: Runtime["log"];
  readonly plugins: Pick<Plugins, "notify">;
  readonly cluster: Pick<Cluster, "recordEvent">;
}

/** Delivers messages and Kubernetes events, so that no pass waits for one. */
export class Courier {
  readonly #parts: CourierParts;
  readonly #routes = new Map<string, Route>();
  readonly #events: WorkQueue<NodeEvent>;
  readonly #closed = new AbortController();
  #onIdle: (() => void) | undefined;

  constructor(parts: CourierParts) {
    const { clock, cluster, log } = parts;
    this.#parts = parts;
    // Every delivery under way listens to it.
    setMaxListeners(0, this.#closed.signal);
    const failed = (error: unknown): void => {
      if (!this.#closed.signal.aborted) log.warn(`cannot record an event: ${messageOf(error)}`);
    };
    this.#events = new WorkQueue({
      clock,
      concurrency: EVENTS_IN_FLIGHT,
      work: (event, signal) => cluster.recordEvent(event, signal).catch(failed),
      onError: failed,
    });
  }

  async run(stop: AbortSignal): Promise<void> {
    const events = this.#events.run(this.#closed.signal);
    if (!stop.aborted) await once(stop, "abort");
    await new Promise<void>((resolve) => {
      const cancel = systemClock.after(LAST_CALL_MS, resolve);
      this.#onIdle = () => {
        if (this.#undelivered() > 0) return;
        cancel();
        resolve();
      };
      this.#onIdle();
    });
    const messages = this.#undelivered();
    if (messages > 0) this.#parts.log.warn({ messages }, "stopping with messages undelivered");
    this.#closed.abort();
    await events;
  }

  record(event: NodeEvent): void {
    if (this.#events.size < MOST_EVENTS) this.#events.add(event);
  }

  send(letter: Letter): void {
    const { queue, waiting } = this.#routeOf(letter.notifier.name);
    const { name } = letter.subject.node;
    const letters = waiting.get(name) ?? [];
    // The first may be on its way, and the latest says most.
    if (letters.length >= LETTERS_PER_NODE) letters.splice(1, 1);
    waiting.set(name, [...letters, { letter, tries: 0 }]);
    queue.add(name);
  }

  #undelivered(): number {
    return [...this.#routes.values()].reduce((sum, { waiting }) => sum + waiting.size, 0);
  }

  #routeOf(notifier: string): Route {
    const known = this.#routes.get(notifier);
    if (known) return known;
    const queue = new WorkQueue<string>({
      clock: this.#parts.clock,
      concurrency: SENDS_PER_NOTIFIER,
      firstPauseMs: FIRST_PAUSE_MS,
      longestPauseMs: LONGEST_PAUSE_MS,
      work: (node, signal) => this.#deliver(route, node, signal),
      // Each letter has heard of it already.
      onError: () => undefined,
    });
    const route: Route = { queue, waiting: new Map() };
    this.#routes.set(notifier, route);
    void queue.run(this.#closed.signal);
    return route;
  }

  async #deliver({ queue, waiting }: Route, node: string, signal: AbortSignal): Promise<void> {
    const [first] = waiting.get(node) ?? [];
    if (!first) return;
    const { notifier, subject } = first.letter;
    try {
      await this.#parts.plugins.notify(notifier, subject, signal);
    } catch (error) {
      if (signal.aborted) return;
      first.letter.failed(messageOf(error), ++first.tries);
      if (first.tries < TRIES) throw error;
      this.#parts.log.error({ node, notifier: notifier.name }, "a message is given up");
    }
    const rest = waiting.get(node)?.slice(1) ?? [];
    if (rest.length === 0) waiting.delete(node);
    else {
      waiting.set(node, rest);
      queue.add(node);
    }
    this.#onIdle?.();
  }
}
