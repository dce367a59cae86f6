import { TITUS } from "@paddock/capacity-model/internal";
import type { CallOptions, KubeClient } from "@paddock/kube";
import { addTaint, unmark } from "./nodes.ts";
import type { Remover } from "./remover.ts";

const SCALING_DOWN = { key: TITUS.scalingDown, effect: "NoExecute" };

/** Titus removes the nodes that carry its taint. Ours stays beside it until the size is lowered. */
export function titusRemover(client: KubeClient, options: CallOptions): Remover {
  async function spare(nodes: readonly string[]): Promise<void> {
    for (const node of nodes) await unmark(client, node, [SCALING_DOWN.key], options);
  }

  return {
    check: () => Promise.resolve(undefined),
    async name({ nodes }) {
      for (const node of nodes) await addTaint(client, node, SCALING_DOWN, options);
      return undefined;
    },
    async finish({ nodes }) {
      for (const { name } of nodes) await unmark(client, name, [], options);
    },
    spare,
    spareLeftovers: spare,
  };
}
