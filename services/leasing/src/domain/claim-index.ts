import type { Cause } from "@paddock/runtime/cause";
import { byText, Groups, SortedList } from "@paddock/store/memory";
import type { Notice } from "./lease.ts";
import type { Resource } from "./resource.ts";

export interface Claim {
  readonly owner: string;
  readonly name: string;
  readonly resource: string;
  readonly reason: string;
  readonly ref: string;
  readonly revokeAtMs?: number;
  readonly cause: Cause;
  readonly createdAtMs: number;
}

/** Orders by owner and then name, neither of which holds a control character. */
export function claimKey({ owner, name }: Pick<Claim, "owner" | "name">): string {
  return `${owner}\n${name}`;
}

/** Claims in order, and by their resources. */
export class ClaimIndex {
  readonly keys = new SortedList(byText);
  /** The claimed resources that nobody holds. Settling empties it. */
  readonly idle = new Set<string>();
  readonly #byResource = new Groups<Claim>();
  readonly #resourceNamed: (name: string) => Resource | undefined;

  constructor(resourceNamed: (name: string) => Resource | undefined) {
    this.#resourceNamed = resourceNamed;
  }

  /** Oldest first. */
  on(resource: string): Claim[] {
    return [...this.#byResource.get(resource)].toSorted(
      (a, b) => a.createdAtMs - b.createdAtMs || byText(claimKey(a), claimKey(b)),
    );
  }

  claimChanged(before: Claim | undefined, after: Claim | undefined): void {
    if (before) this.#index(before, "delete");
    if (after) this.#index(after, "add");
  }

  resourceChanged(name: string): void {
    const resource = this.#byResource.get(name).size > 0 && this.#resourceNamed(name);
    this.idle[resource && !resource.holder ? "add" : "delete"](name);
  }

  /** What the holder of these resources is told: the most pressing claim on any of them. */
  noticeFor(resources: readonly { readonly name: string }[]): Notice | undefined {
    const deadline = ({ revokeAtMs = Number.MAX_SAFE_INTEGER }: Claim): number => revokeAtMs;
    const [claim] = resources
      .flatMap(({ name }) => this.on(name))
      .toSorted((a, b) => deadline(a) - deadline(b));
    if (!claim) return undefined;
    const { resource, reason, ref, revokeAtMs, cause } = claim;
    return { resource, reason, ref, deadlineMs: revokeAtMs, cause };
  }

  #index(claim: Claim, change: "add" | "delete"): void {
    this.keys[change](claimKey(claim));
    this.#byResource[change](claim.resource, claim);
    this.resourceChanged(claim.resource);
  }
}
