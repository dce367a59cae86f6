// Three services each know something of a node. This makes one status of it.
import type { NodeClass } from "@paddock/api/capacity";
import type { Node as KeptNode } from "@paddock/api/maintenance";
import type { ResourceRow } from "../leases/data.ts";
import { isPreparing } from "../leases/states.tsx";

export const STATUSES = {
  free: "good",
  "in use": "neutral",
  leased: "info",
  preparing: "neutral",
  draining: "warn",
  cordoned: "warn",
  broken: "bad",
} as const;

export type Status = keyof typeof STATUSES;

/** What capacity says of a node. */
export interface NodeRow {
  readonly name: string;
  readonly pool: string;
  readonly zone: string;
  readonly machineType: string;
  readonly nodeClass: NodeClass;
  readonly classReason: string;
  readonly idle: boolean;
  readonly pinnedFor: string;
}

export interface Cell {
  readonly node: NodeRow;
  readonly status: Status;
  /** Its holder, or what is wrong. */
  readonly detail: string;
}

type Kept = Pick<KeptNode, "slot" | "holds">;
type Leased = Pick<ResourceRow, "state" | "owner" | "remark">;

/** The status that most needs an operator's eye wins. */
export function cellOf(node: NodeRow, kept: Kept | undefined, leased: Leased | undefined): Cell {
  const cell = (status: Status, detail = ""): Cell => ({ node, status, detail });
  const { nodeClass, classReason } = node;
  if (kept?.holds.some(({ phase }) => phase === "HOLD_PHASE_QUARANTINED"))
    return cell("broken", "its maintenance failed");
  // A node that is out for maintenance is expected to go down.
  if (kept?.slot) return cell("draining", "out for maintenance");
  if (nodeClass === "NODE_CLASS_BROKEN") return cell("broken", classReason);
  if (leased?.state === "quarantined") return cell("broken", leased.remark ?? "quarantined");
  if (nodeClass === "NODE_CLASS_LEAVING") return cell("draining", classReason);
  if (leased && isPreparing(leased.state)) return cell("preparing", leased.state);
  if (leased?.owner) return cell("leased", leased.owner);
  // Until leasing's list has come, capacity's pin tells the same.
  if (!leased && node.pinnedFor.startsWith("lease/")) return cell("leased");
  if (nodeClass === "NODE_CLASS_CORDONED") return cell("cordoned");
  if (nodeClass === "NODE_CLASS_BOOTSTRAPPING") return cell("preparing", classReason);
  return cell(node.idle ? "free" : "in use");
}
