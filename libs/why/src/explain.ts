import { type Explanation, explain, type Finding, type Look } from "./chain.ts";
import { isKind, type Kind } from "./kinds.ts";
import { lookAtLease, lookAtResource } from "./looks/leases.ts";
import { lookAtBudget, lookAtNode, lookAtRequest } from "./looks/nodes.ts";
import { lookAtPool, lookAtQuota, lookAtRun } from "./looks/others.ts";
import type { Services } from "./services.ts";

const LOOKS: Record<Kind, (services: Services, name: string) => Promise<Finding | undefined>> = {
  lease: lookAtLease,
  resource: lookAtResource,
  node: lookAtNode,
  request: lookAtRequest,
  budget: lookAtBudget,
  pool: lookAtPool,
  quota: lookAtQuota,
  run: lookAtRun,
};

/**
 * Follows what `ref`, such as `lease/ID`, waits for. Undefined if there is no such object. It rejects
 * only if that object itself cannot be read: any other failure ends its own branch, and says so.
 */
export async function explainRef(
  services: Services,
  ref: string,
): Promise<Explanation | undefined> {
  const look: Look = async (each) => {
    const [kind = "", ...name] = each.split("/");
    return isKind(kind) ? LOOKS[kind](services, name.join("/")) : undefined;
  };
  const finding = await look(ref);
  return finding && explain(ref, finding, look);
}
