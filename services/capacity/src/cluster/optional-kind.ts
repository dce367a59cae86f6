import {
  Informer,
  isKubeError,
  isTransient,
  type KubeClient,
  type KubeObject,
  type ObjectType,
} from "@paddock/kube";
import { messageOf, sleep } from "@paddock/runtime";
import { Scope } from "@paddock/runtime/scope";

export interface OptionalKindOptions<Kept> {
  readonly namespace?: string;
  readonly trim: (object: KubeObject) => Kept;
  /** How often to look for the kind while it is absent. */
  readonly pollMs: number;
  readonly onNews: () => void;
}

const FIRST_POLL_MS = 1000;

/** Follows a custom kind whose definition may be absent, appear later, or go again. */
export class OptionalKind<Kept> {
  readonly type: ObjectType;
  /** Why the kind, though it exists, cannot be listed. It then counts as having no objects. */
  refusal: string | undefined;
  readonly #client: KubeClient;
  readonly #options: OptionalKindOptions<Kept>;
  #informer: Informer<KubeObject, Kept> | undefined;
  #firstProblem: string | undefined = "not listed yet";

  constructor(client: KubeClient, type: ObjectType, options: OptionalKindOptions<Kept>) {
    this.type = type;
    this.#client = client;
    this.#options = options;
  }

  /** Whether it has been listed, or found to be absent, at least once. */
  get synced(): boolean {
    return this.#firstProblem === undefined;
  }

  /** Why what it holds may be behind. */
  get problem(): string | undefined {
    if (this.#firstProblem !== undefined) return `${this.type.kind}: ${this.#firstProblem}`;
    return this.#informer?.synced ? this.#informer.problem : undefined;
  }

  values(): Kept[] {
    return [...(this.#informer?.values() ?? [])];
  }

  async run(signal: AbortSignal): Promise<void> {
    const { pollMs } = this.#options;
    while (!signal.aborted) {
      try {
        if (await this.#client.discovery.find(this.type, signal)) await this.#follow(signal);
        else this.#settle(undefined);
      } catch (error) {
        if (!this.synced) this.#firstProblem = messageOf(error);
      }
      const pauseMs = this.synced ? pollMs : Math.min(pollMs, FIRST_POLL_MS);
      await sleep(this.#client.clock, pauseMs, signal);
    }
  }

  /** Returns once the kind is gone, or turns out to be closed to us. */
  async #follow(signal: AbortSignal): Promise<void> {
    const { namespace, trim, onNews } = this.#options;
    const ended = new Scope(signal);
    const end = (): void => ended.abort();
    const informer: Informer<KubeObject, Kept> = new Informer(this.#client, this.type, {
      namespace,
      trim,
      onChange: onNews,
      onError: (error) => {
        const gone = isKubeError(error, "NotServed");
        if (!gone && (informer.synced || isTransient(error))) return onNews();
        this.#informer = undefined;
        this.#settle(gone ? undefined : messageOf(error));
        onNews();
        end();
      },
    });
    this.#informer = informer;
    const listed = informer.untilSynced(ended.signal).then(
      () => this.#settle(undefined),
      () => undefined,
    );
    await Promise.all([informer.run(ended.signal).finally(end), listed]);
  }

  #settle(refusal: string | undefined): void {
    if (this.synced && refusal === this.refusal) return;
    this.#firstProblem = undefined;
    this.refusal = refusal;
    this.#options.onNews();
  }
}
