// Faults of the network: each way of harming a link, on each sort of link.
import type { Link } from "../../support/fleet/index.ts";
import { type Blow, choose, type Fault, type Roll } from "./fault.ts";

interface Harm {
  readonly verb: string;
  strike(link: Link, roll: Roll): void;
  beforeHealing?(link: Link): void;
}

const HARMS: readonly Harm[] = [
  { verb: "cut", strike: (link) => link.cut() },
  { verb: "delay", strike: (link, { delayMs }) => link.delay(delayMs) },
  // What was sent arrives in the end, long after its sender has given up.
  { verb: "stall", strike: (link) => link.delay(Infinity) },
  // Requests take effect, commits among them, and their senders never hear.
  {
    verb: "lose the replies on",
    strike: (link) => link.delay(Infinity, "replies"),
    beforeHealing: (link) => link.cut(),
  },
];

/** With its weight. */
const SORTS: readonly (readonly [string, number])[] = [
  ["a client to a service", 2.5],
  ["a service to a service", 2],
  ["a service to NATS", 1.5],
  ["a service to PostgreSQL", 3],
  ["a service to the API server", 2],
  ["a client to NATS", 0.5],
  ["the API server to a service", 0.5],
];

function sortOf({ from, to }: Link): string {
  const parties = {
    client: "a client",
    nats: "NATS",
    postgres: "PostgreSQL",
    "API server": "the API server",
  };
  return [from, to].map((end) => parties[end] ?? "a service").join(" to ");
}

export const LINK_FAULTS: readonly Fault[] = SORTS.flatMap(([sort, weight], sortAt) =>
  HARMS.map((harm, harmAt): Fault => ({
    kind: `${harm.verb} a link from ${sort}`,
    weight,
    opens: sortAt % HARMS.length === harmAt,
    aim(fleet, roll): Blow {
      const all = fleet.links.filter((link) => sortOf(link) === sort);
      const used = all.filter((link) => link.inUse());
      const one = choose(used.length > 0 ? used : all, roll);
      const takes = roll.wide
        ? all.filter(({ from, to }) => from === one.from && to === one.to)
        : [one];
      return {
        target: `${one.from} to ${one.to}, replica ${takes.map(({ replica }) => replica + 1).join(" and ")}`,
        takes,
        async deal(meanwhile) {
          for (const link of takes) harm.strike(link, roll);
          await meanwhile();
          for (const link of takes) {
            harm.beforeHealing?.(link);
            link.heal();
          }
        },
      };
    },
  })),
);
