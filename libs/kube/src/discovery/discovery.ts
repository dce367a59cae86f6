import { unlessAborted } from "../abort.ts";
import { KubeError } from "../errors.ts";
import { type GroupKind, groupOf, type ObjectType } from "../objects.ts";
import type { Resource } from "../paths.ts";
import type { ServedVersion } from "./documents.ts";

/** With a group and no version, the version that the server prefers. */
export type Wanted = ObjectType | GroupKind;

/** What the cluster serves: read when first needed, and again whenever a kind is missing. */
export class Discovery {
  readonly #fetch: () => Promise<ServedVersion[]>;
  #versions: readonly ServedVersion[] = [];
  #index = new Map<string, Resource>();
  #running: Promise<void> | undefined;
  #next: Promise<void> | undefined;

  constructor(fetch: () => Promise<ServedVersion[]>) {
    this.#fetch = fetch;
  }

  /** From memory alone. */
  cached(wanted: Wanted): Resource | undefined {
    return this.#index.get(keyOf(wanted));
  }

  /** Undefined if the kind is not served. Throws if its group is down, as nobody can then tell. */
  async find(wanted: Wanted, signal?: AbortSignal): Promise<Resource | undefined> {
    // A reading that began before this call may well have the kind, but cannot rule it out.
    if (!this.cached(wanted) && this.#running) await unlessAborted(this.#running, signal);
    if (!this.cached(wanted)) await this.refresh(signal);
    const resource = this.cached(wanted);
    const down = !resource && this.#versions.find((one) => !one.resources && covers(one, wanted));
    if (!down) return resource;
    const message = `the cluster's ${down.apiVersion} API is unavailable`;
    throw new KubeError("ServiceUnavailable", message, { status: 503, transient: true });
  }

  /** Like {@link find}, but throws `NotServed`. */
  async resolve(wanted: Wanted, signal?: AbortSignal): Promise<Resource> {
    const resource = await this.find(wanted, signal);
    if (resource) return resource;
    const where = "apiVersion" in wanted ? wanted.apiVersion : wanted.group || "the core group";
    const others = this.resources
      .filter(({ kind }) => kind === wanted.kind)
      .map(({ apiVersion }) => apiVersion);
    const hint = others.length > 0 ? `it has one in ${others.join(", ")}` : "is its CRD installed?";
    const message = `the cluster serves no kind ${wanted.kind} in ${where}: ${hint}`;
    throw new KubeError("NotServed", message, { status: 404 });
  }

  /** Every version of every kind, as of the last reading. */
  get resources(): Resource[] {
    return this.#versions.flatMap(({ resources }) => resources ?? []);
  }

  /** Resolves after a reading that began after this call. Callers that wait together share one. */
  refresh(signal?: AbortSignal): Promise<void> {
    this.#next ??= Promise.allSettled([this.#running]).then(() => {
      this.#next = undefined;
      this.#running = this.#read().finally(() => (this.#running = undefined));
      return this.#running;
    });
    return unlessAborted(this.#next, signal);
  }

  /** Makes the next look-up of this kind a miss. */
  forget({ apiVersion, group, kind }: Resource): void {
    this.#index.delete(keyOf({ apiVersion, kind }));
    this.#index.delete(keyOf({ group, kind }));
  }

  async #read(): Promise<void> {
    this.#versions = await this.#fetch();
    this.#index = new Map();
    // The first to be listed wins.
    for (const resource of this.resources.toReversed()) {
      this.#index.set(keyOf(resource), resource);
      this.#index.set(keyOf({ group: resource.group, kind: resource.kind }), resource);
    }
  }
}

function keyOf(wanted: Wanted): string {
  return "apiVersion" in wanted
    ? `version ${wanted.apiVersion} ${wanted.kind}`
    : `group ${wanted.group} ${wanted.kind}`;
}

function covers({ apiVersion }: ServedVersion, wanted: Wanted): boolean {
  return "apiVersion" in wanted
    ? wanted.apiVersion === apiVersion
    : wanted.group === groupOf(apiVersion);
}
