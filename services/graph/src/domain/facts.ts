import type { JsonObject } from "@paddock/kube/json";
import { dependsOn, ownerMarks, syncWave } from "./annotations.ts";
import { definedKind } from "./objects.ts";
import type { Ref } from "./ref.ts";
import { provides, uses } from "./references.ts";

/** All that ordering and pruning need of a manifest. The inventory keeps it, and no content. */
export interface Facts {
  readonly wave?: number | undefined;
  readonly dependsOn?: readonly string[] | undefined;
  readonly uses?: readonly string[] | undefined;
  readonly provides?: readonly string[] | undefined;
  readonly defines?: string | undefined;
  /** The marks of ownership that the manifest itself carries, which are thus no one else's. */
  readonly owners?: readonly string[] | undefined;
}

const unlessEmpty = (list: string[] | undefined): string[] | undefined =>
  list?.length ? list : undefined;

export function factsOf(ref: Ref, object: JsonObject): Facts {
  return {
    wave: syncWave(object),
    dependsOn: unlessEmpty(dependsOn(object)),
    uses: unlessEmpty(uses(ref, object)),
    provides: unlessEmpty(provides(ref, object)),
    defines: definedKind({ ref, object }),
    owners: unlessEmpty(ownerMarks(object)),
  };
}
