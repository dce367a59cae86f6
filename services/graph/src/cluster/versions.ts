import { isKubeError } from "@paddock/kube";
import type { Applied } from "../domain/inventory.ts";
import type { Ref } from "../domain/ref.ts";
import { Stopped } from "./failures.ts";
import type { Session } from "./session.ts";

/** For fewer objects than this, listing a whole namespace may cost more than reading each. */
const FEWEST_LISTED = 8;
/** A later wave must not go by what was listed for an earlier one. */
const FRESH_MS = 2000;

interface Collection {
  wanted: number;
  versions?: Promise<Map<string, string | undefined>>;
  staleAtMs: number;
}

const keyOf = ({ apiVersion, kind, namespace }: Ref): string =>
  `${apiVersion} ${kind} ${namespace}`;

/** Finds, with one list of metadata for many objects, those that nobody has touched. */
export class Versions {
  readonly #session: Session;
  readonly #collections = new Map<string, Collection>();

  /** `refs` are all that it will be asked about. */
  constructor(session: Session, refs: Iterable<Ref>) {
    this.#session = session;
    for (const ref of refs) {
      const collection = this.#collections.get(keyOf(ref)) ?? { wanted: 0, staleAtMs: 0 };
      collection.wanted++;
      this.#collections.set(keyOf(ref), collection);
    }
  }

  /** False where it cannot tell. */
  async untouched(ref: Ref, { uid, resourceVersion }: Applied): Promise<boolean> {
    const collection = this.#collections.get(keyOf(ref));
    if (!collection) return false;
    const { clock } = this.#session.client;
    const left = collection.wanted--;
    if (collection.staleAtMs <= clock.now()) {
      if (left < FEWEST_LISTED) return false;
      collection.staleAtMs = Infinity;
      collection.versions = this.#list(ref).finally(() => {
        collection.staleAtMs = clock.now() + FRESH_MS;
      });
    }
    return (await collection.versions)?.get(ref.name) === `${uid} ${resourceVersion}`;
  }

  async #list({ apiVersion, kind, namespace }: Ref): Promise<Map<string, string | undefined>> {
    const { client, gate, call, waits } = this.#session;
    try {
      const { items } = await gate.pass(() => {
        if (waits.stopped) throw new Stopped();
        return client.list(
          { apiVersion, kind },
          {
            signal: call.signal,
            namespace,
            metadataOnly: true,
            trim: ({ metadata: { name, uid, resourceVersion } }) =>
              [name, `${uid} ${resourceVersion}`] as const,
          },
        );
      });
      return new Map(items);
    } catch (error) {
      // The caller may not be allowed to list. Reading each object will say what else is wrong.
      if (isKubeError(error)) return new Map();
      throw error;
    }
  }
}
