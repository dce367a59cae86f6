import type { Paddock } from "@paddock/client";
import { unlessMissing } from "@paddock/client/calls";
import { OperatorError } from "@paddock/runtime/errors";
import { withPaddock } from "../shared/connect.ts";
import { interruptible } from "../shared/interrupt.ts";
import type { DemoOptions } from "./command.ts";
import { Narrator } from "./narrator.ts";
import {
  growForQueue,
  leaseWithinQuota,
  POOL,
  rollRoundLease,
  scratchNamespace,
  shrinkBack,
  TYPE,
} from "./scenes.ts";
import { Stage } from "./stage.ts";

export function demo(options: DemoOptions): Promise<void> {
  return interruptible((signal) =>
    withPaddock(options, async (paddock) => {
      await checkFleet(paddock);
      const narrator = new Narrator(options.pause, signal);
      const stage = new Stage(paddock, narrator);
      try {
        const held = await leaseWithinQuota(stage);
        await growForQueue(stage);
        await rollRoundLease(stage, held);
        await scratchNamespace(stage);
        await shrinkBack(stage);
      } finally {
        await stage.clear();
      }
      process.stdout.write(
        `\nAll ${narrator.checks} checks held. \`paddock events --from-start\` has the whole story.\n`,
      );
    }),
  );
}

/** It drains nodes, so it must be sure that they are the sample's. */
async function checkFleet({ capacity, leasing }: Paddock): Promise<void> {
  const status = (await unlessMissing(leasing.getTypeStatus({ type: TYPE })))?.status;
  const nodes = status?.pool === POOL ? (await capacity.listNodes({ pool: POOL })).nodes : [];
  const isSample =
    nodes.length > 0 &&
    nodes.every(({ labels }) => labels["topology.kubernetes.io/region"] === "sandbox");
  if (!status || !isSample) {
    throw new OperatorError(
      "the demo needs the sample fleet and its cluster: run `paddock dev` with a new --data-dir and no --empty",
    );
  }
  const users = Object.keys(status.owners).filter((owner) => owner !== "paddock");
  if (users.length > 0 || status.waiting > 0) {
    throw new OperatorError(
      `the demo needs every ${TYPE}: \`paddock lease list\` shows the leases to release first`,
    );
  }
}
