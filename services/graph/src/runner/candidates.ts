import { type Candidate, sameAsApplied } from "../cluster/applying.ts";
import type { Session } from "../cluster/session.ts";
import { Versions } from "../cluster/versions.ts";
import type { Applied } from "../domain/inventory.ts";
import { possibleHolders } from "../domain/recovery.ts";
import { Sparing } from "../domain/sparing.ts";
import type { ApplyStep, Work } from "../domain/step.ts";
import type { GraphStore } from "../store/graph-store.ts";

/** A set's manifests beside its inventory, as a run and a plan both need them. */
export class Candidates {
  readonly versions: Versions;
  readonly sparing: Sparing;
  readonly #all: readonly Candidate[];

  private constructor(session: Session, set: string, all: readonly Candidate[]) {
    this.#all = all;
    this.versions = new Versions(
      session,
      all.filter(sameAsApplied).map(({ step }) => step.ref),
    );
    this.sparing = new Sparing(
      set,
      all.map(({ step }) => step),
      session.clusterId,
      session.caller,
    );
  }

  static async read(store: GraphStore, session: Session, set: string, work: Work) {
    const steps = work.kind === "APPLY" ? work.steps : [];
    const applied: (Applied | undefined)[] = await store.read(({ inventory }) =>
      steps.map(({ id }) => inventory.get(set, id)?.applied),
    );
    const all = steps.map((step, at) => {
      const holders: Candidate["holders"] = (live) =>
        store.read(({ inventory }) => [
          ...inventory.holders(step.id).map((member) => member.set),
          ...(live ? possibleHolders(inventory, live.metadata) : []),
        ]);
      return { step, holders, applied: applied[at], digest: store.key.digest([step.json]) };
    });
    return new Candidates(session, set, all);
  }

  of({ index, id }: ApplyStep): Candidate {
    const candidate = this.#all[index];
    if (!candidate) throw new Error(`${id} is not in the set`);
    return candidate;
  }
}
