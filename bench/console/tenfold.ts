import { launchChromium } from "../../tests/console/chromium.ts";
import { whole } from "../shared/report.ts";
import { Stage } from "../shared/stage.ts";
import { atBothSizes, printGrowth, usualSizeIn } from "../shared/tenfold.ts";
import { churn, replayedFleet } from "./fleets.ts";
import { stay, VIEWS } from "./viewing.ts";

const NODES = 5000;

export async function runTenfold(args: string[]): Promise<void> {
  const usual = usualSizeIn(args, NODES);
  const costs = await atBothSizes(usual, (nodes) => Stage.run((stage) => measure(stage, nodes)));
  printGrowth([`${whole(usual)} nodes`, whole(10 * usual)], costs);
}

/** There are twice as many resources as nodes. */
async function measure(stage: Stage, nodes: number): Promise<Record<string, number>> {
  console.error(`${whole(nodes)} nodes`);
  const fleet = await replayedFleet(stage, nodes);
  const browser = await launchChromium();
  stage.defer(() => browser.close());
  churn(stage, fleet);
  const costs: Record<string, number> = {};
  for (const name of ["Fleet", "Resources", "Capacity"] as const) {
    const view = { ...VIEWS[name], showsOwners: false };
    const { firstPaintMs, wholeMs, heapBytes } = await stay(browser, fleet, view, 0);
    // A pool's figures are of all its nodes, so Capacity has no first screen that needs fewer.
    if (name !== "Capacity") costs[`${name}: first paint, ms`] = firstPaintMs;
    costs[`${name}: all of it, µs a node`] = (1000 * wholeMs) / nodes;
    costs[`${name}: heap, bytes a node`] = heapBytes[0] / nodes;
  }
  return costs;
}
