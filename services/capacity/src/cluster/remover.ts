import type { Refused } from "../domain/refusals.ts";
import type { Resize } from "../domain/rows.ts";

/** How one kind of target is told which nodes to remove. Every method may run twice. */
export interface Remover {
  /** Refuses if lowering the size might remove anything but the resize's nodes. It writes nothing. */
  check(resize: Resize): Promise<Refused | undefined>;
  /** Checks again, and names the nodes. */
  name(resize: Resize): Promise<Refused | undefined>;
  /** The size has been lowered. */
  finish(resize: Resize): Promise<void>;
  /** Puts marked nodes back in service, but for those that are being removed already. */
  spare(nodes: readonly string[]): Promise<void>;
  /** Spares those of the marked nodes that the target, at this size, will never remove. */
  spareLeftovers(nodes: readonly string[], size: number): Promise<void>;
}
