// What several services ask of a caller, beyond the permission that an RPC declares.
import { isAnonymous } from "../caller.ts";
import { ApiError } from "../errors.ts";
import type { Principal } from "./principal.ts";

/** For a call that can change the cluster, with the caller's account or the service's own. */
export function requireIdentity({ caller }: Principal): void {
  if (!isAnonymous(caller)) return;
  const message = "this call can change the cluster, so it needs credentials: give a token";
  throw new ApiError("PERMISSION_DENIED", "ANONYMOUS_CALLER", message);
}

/**
 * Whose claims a call is about: by default the caller's. Another's take a permission that names the
 * owner, so claims outlive a change of their owner's account. Anonymous callers cannot be told
 * apart, so each service decides claim by claim what they may touch.
 */
export async function claimOwner({ caller, require }: Principal, asked: string): Promise<string> {
  if (asked === "" || asked === caller.name) return caller.name;
  if (!isAnonymous(caller)) await require({ resource: "claims", verb: "manage", name: asked });
  return asked;
}
