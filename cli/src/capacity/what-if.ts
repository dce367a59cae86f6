import { SimulateDrainResponse } from "@paddock/api/capacity";
import { OperatorError, UsageError } from "@paddock/runtime/errors";
import { exactly, plural } from "@paddock/words";
import { print, printable } from "../shared/output.ts";
import { describeUnmodelled, listing, sections, topOfTable } from "./describe.ts";
import type { ReadOptions } from "./options.ts";
import { type Source, wholeList, withSource } from "./source.ts";

interface Options extends ReadOptions {
  readonly selector?: string;
  readonly pool?: string;
  readonly excludePreemptibles?: boolean;
  readonly all?: boolean;
  readonly check?: boolean;
}

const MOST_UNOWNED_NAMED = 10;

export function whatIf(named: readonly string[], options: Options): Promise<void> {
  const { selector, pool, excludePreemptibles } = options;
  if (named.length > 0 === ((selector ?? pool) !== undefined)) {
    throw new UsageError("name the nodes to drain, or else choose them with -l or --pool");
  }
  return withSource(options, async (source) => {
    // `kubectl get nodes -o name` prints node/NAME, and $PADDOCK_RESOURCES has commas.
    const names = named.flatMap((text) => text.split(","));
    const nodes =
      named.length > 0
        ? [...new Set(names.map((name) => name.replace(/^node\//, "")))]
        : await chosenNodes(source, options);
    const found = await source.simulateDrain({ nodes, excludePreemptibles });
    // Proto-JSON leaves out a false.
    const json = { fits: found.fits, nodes, ...(SimulateDrainResponse.toJSON(found) as object) };
    print(options.output, json, () => describeDrain(found, nodes, options.all));
    if (options.check && !found.fits) process.exitCode = 1;
    return found.freshness;
  });
}

async function chosenNodes(source: Source, { pool, selector }: Options): Promise<string[]> {
  const { nodes } = await wholeList(source.listNodes, { pool, selector }, "nodes");
  if (nodes.length === 0) throw new OperatorError("no node matches, so there is nothing to drain");
  return nodes.map(({ name }) => name);
}

function describeDrain(
  found: SimulateDrainResponse,
  nodes: readonly string[],
  all = false,
): string {
  const { fits, displacedCount, unplacedCount, moves, unplaced, unownedPods } = found;
  const draining = `Draining ${nodes.length > 1 ? plural(nodes.length, "node") : nodes.join()}`;
  const shortfall = exactly(found.shortfall) || plural(unplacedCount, "pod slot");
  const verdict = fits
    ? [
        `${draining} would move ${plural(displacedCount, "pod")}${displacedCount > 0 ? ", and there is room elsewhere" : ""}.`,
      ]
    : [
        `${draining} would leave ${unplacedCount} of ${plural(displacedCount, "pod")} with no place.`,
        `The shortfall is ${shortfall}.`,
      ];
  const unowned = all ? unownedPods : unownedPods.slice(0, MOST_UNOWNED_NAMED);
  const more = unownedPods.length - unowned.length;
  return sections(
    verdict.map(printable).join("\n"),
    topOfTable(
      ["NO PLACE FOR", "FROM", "REQUESTS", "WHY"],
      unplaced.map((pod) => [pod.pod, pod.fromNode, exactly(pod.requests), pod.message]),
      all,
      unplacedCount,
    ),
    (fits || all) &&
      topOfTable(
        ["POD", "FROM", "COULD GO TO"],
        moves.map((move) => [move.pod, move.fromNode, move.toNode]),
        all,
        displacedCount - unplacedCount,
      ),
    listing(
      "No controller would recreate:",
      more > 0 ? [...unowned, `(and ${more} more)`] : unowned,
    ),
    describeUnmodelled(found.unmodelled),
  );
}
