import {
  CapacityError,
  type CapacityGroup,
  type MachineType,
  type Pool,
  readTitusCapacityGroup,
  readTitusMachineType,
  readTitusPool,
} from "@paddock/capacity-model";
import { TITUS_API_VERSION } from "@paddock/capacity-model/internal";
import { type KubeClient, type KubeObject, nameKey } from "@paddock/kube";
import { withVersion } from "../config/version.ts";
import type { Definitions, Problem } from "../domain/catalog.ts";
import { OptionalKind } from "./optional-kind.ts";

interface Read<Definition> {
  readonly key: string;
  readonly definition?: Definition | undefined;
  readonly problem?: Problem;
}

type AnyKind = Pick<OptionalKind<Read<unknown>>, keyof OptionalKind<unknown>>;

/** The pools, machine types and capacity groups of Titus' custom resources, where there are any. */
export class Titus {
  readonly #pools: OptionalKind<Read<Pool>>;
  readonly #machineTypes: OptionalKind<Read<MachineType>>;
  readonly #groups: OptionalKind<Read<CapacityGroup>>;
  readonly #kinds: readonly AnyKind[];
  #current: { definitions: Definitions; problems: Problem[] } | undefined;

  constructor(client: KubeClient, pollMs: number, onNews: () => void) {
    const follow = <Definition>(
      kind: string,
      read: (object: KubeObject) => Definition | undefined,
      namespace?: string,
    ): OptionalKind<Read<Definition>> =>
      new OptionalKind(
        client,
        { apiVersion: TITUS_API_VERSION, kind },
        {
          namespace,
          pollMs,
          trim: (object) => attempt(kind, object, read),
          onNews: () => {
            this.#current = undefined;
            onNews();
          },
        },
      );
    this.#pools = follow(
      "ResourcePoolConfig",
      (pool) => withVersion(readTitusPool(pool)),
      "default",
    );
    this.#machineTypes = follow("MachineTypeConfig", readTitusMachineType);
    this.#groups = follow("CapacityGroup", readTitusCapacityGroup);
    this.#kinds = [this.#pools, this.#machineTypes, this.#groups];
  }

  get synced(): boolean {
    return this.#kinds.every(({ synced }) => synced);
  }

  get problem(): string | undefined {
    return this.#kinds.find(({ problem }) => problem !== undefined)?.problem;
  }

  /** The same object until something changes. */
  get current(): { readonly definitions: Definitions; readonly problems: readonly Problem[] } {
    return (this.#current ??= {
      definitions: {
        pools: definitionsIn(this.#pools),
        machineTypes: definitionsIn(this.#machineTypes),
        groups: definitionsIn(this.#groups),
      },
      problems: this.#kinds.flatMap(problemsIn),
    });
  }

  async run(signal: AbortSignal): Promise<void> {
    await Promise.all(this.#kinds.map((kind) => kind.run(signal)));
  }
}

function attempt<Definition>(
  kind: string,
  object: KubeObject,
  read: (object: KubeObject) => Definition | undefined,
): Read<Definition> {
  const key = nameKey(object.metadata);
  try {
    return { key, definition: read(object) };
  } catch (error) {
    if (!(error instanceof CapacityError)) throw error;
    return { key, problem: { kind, name: key, message: error.message } };
  }
}

/** In the order of their keys, so that every replica prefers the same of two namesakes. */
function definitionsIn<Definition>(kind: OptionalKind<Read<Definition>>): Definition[] {
  return kind
    .values()
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .flatMap(({ definition }) => (definition === undefined ? [] : [definition]));
}

function problemsIn(kind: AnyKind): Problem[] {
  const { refusal, type } = kind;
  if (refusal !== undefined) return [{ kind: type.kind, name: "*", message: refusal }];
  return kind.values().flatMap(({ problem }) => problem ?? []);
}
