import { isTerminating } from "../domain/hierarchy/rules.ts";
import type { Ledger } from "../domain/ledger.ts";
import { isLimited } from "../hierarchy/limited.ts";
import { publishFreeParents } from "../webhook/registration.ts";
import { Reconciler, type Workshop } from "./reconciler.ts";

/** So many of the longest names fit in the 100,000 characters of a CEL expression. */
export const MOST_PARENTS = 1000;
/** Each write makes every API server compile the webhooks' conditions again. */
const GATHER_MS = 5000;
const KEY = "free-parents";

/**
 * Tells the API server which namespaces are under no quota. It cannot look at a new namespace's
 * parent, so without the list an outage would stop new children in every tree.
 */
export class FreeParents {
  readonly #shop: Workshop;
  readonly #reconciler: Reconciler;
  /** All that the list may hold. Undefined until this term has seen or written it. */
  #listed: ReadonlySet<string> | undefined;
  #wanted: readonly string[] | undefined;

  constructor(shop: Workshop) {
    this.#shop = shop;
    this.#reconciler = new Reconciler(shop, {
      what: "the list of namespaces under no quota",
      concurrency: 1,
      work: async () => {
        await this.#publish();
        // The webhooks may be registered later, or again.
        return { requeueAfterMs: GATHER_MS };
      },
    });
  }

  mayList(namespace: string): boolean {
    return this.#listed?.has(namespace) ?? true;
  }

  run(): Promise<void> {
    const { view, store, signal } = this.#shop;
    const note = (name: string): void => {
      this.#wanted = undefined;
      if (this.mayList(name) && isLimited(view, store.ledger, name)) this.#reconciler.add(KEY);
    };
    view.during(signal, "affected", note);
    signal.addEventListener("abort", store.onLimitsChange(note));
    this.#reconciler.add(KEY);
    return this.#reconciler.run();
  }

  async #publish(): Promise<void> {
    const { cluster, view, store, signal } = this.#shop;
    const parents = await store.read((ledger) => {
      const wanted = (this.#wanted ??= this.#choose(ledger));
      this.#listed &&= new Set([...this.#listed, ...wanted]);
      return wanted;
    });
    const { rules } = view.forest;
    const registered = await publishFreeParents(cluster, { rules, parents }, signal);
    this.#listed = new Set(registered ? parents : []);
  }

  /** If there are too many, those that have children already are the likeliest to get more. */
  #choose(ledger: Ledger): string[] {
    const { view } = this.#shop;
    const { forest } = view;
    const isFree = (name: string): boolean =>
      forest.includes(name) &&
      !isLimited(view, ledger, name) &&
      !isTerminating(forest.namespace(name)) &&
      !forest.ancestry(name).halt;
    const isLeaf = (name: string): number => Number(forest.childrenOf(name).size === 0);
    const free = [...forest.names()].filter(isFree).sort();
    return free.sort((a, b) => isLeaf(a) - isLeaf(b)).slice(0, MOST_PARENTS);
  }
}
