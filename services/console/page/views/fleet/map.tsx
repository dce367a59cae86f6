import { plural } from "@paddock/words";
import { useMemo } from "preact/hooks";
import { href, hrefWith, navigate, useParam } from "../../router.ts";
import { Card, Empty, NoMatch, useSearch } from "../../ui/index.ts";
import { type Cell, type Status, STATUSES } from "./cells.ts";
import { moveFocus } from "./keyboard.ts";

/** Few nodes have room for their names, and many must be small to be seen together. */
const MOST_TILES = 36;
const MOST_SQUARES = 600;
const ALWAYS_IN_LEGEND: readonly Status[] = ["free", "leased", "draining", "broken"];

type Size = "tile" | "square" | "dot";

interface MapProps {
  cells: readonly Cell[];
  /** How many there will be, while they are still arriving. */
  expected: number | undefined;
}

export function NodeMap({ cells, expected }: MapProps) {
  const { text, matches } = useSearch();
  const [status, setStatus] = useParam("status");
  const found =
    text === ""
      ? cells
      : cells.filter(({ node, ...cell }) =>
          matches(node.name, node.pool, node.zone, node.machineType, cell.status, cell.detail),
        );
  const shown = status === "" ? found : found.filter((cell) => cell.status === status);
  const count = shown === cells ? (expected ?? cells.length) : shown.length;
  const size = count <= MOST_TILES ? "tile" : count <= MOST_SQUARES ? "square" : "dot";
  const loading = expected !== undefined;
  return (
    <Card
      flush
      title="Nodes"
      note={loading && "loading…"}
      tools={<Legend cells={found} chosen={status} choose={setStatus} />}
    >
      <div aria-busy={loading}>
        {grouped(shown, ({ node }) => node.pool).map(([pool, itsCells]) => (
          <Pool key={pool} name={pool} cells={itsCells} size={size} />
        ))}
      </div>
      {shown.length === 0 &&
        !loading &&
        (text ? (
          <NoMatch search={text} />
        ) : (
          <Empty icon="check" title={`No node is ${status}`}>
            Press “{status}” again to see them all.
          </Empty>
        ))}
    </Card>
  );
}

function grouped(cells: readonly Cell[], keyOf: (cell: Cell) => string): [string, Cell[]][] {
  return [...Map.groupBy(cells, keyOf)].sort(([a], [b]) => (a < b ? -1 : 1));
}

interface LegendProps {
  cells: readonly Cell[];
  chosen: string;
  choose: (status: string) => void;
}

/** It counts each status, and filters by it. */
function Legend({ cells, chosen, choose }: LegendProps) {
  const byStatus = Map.groupBy(cells, ({ status }) => status);
  const statuses = (Object.keys(STATUSES) as Status[]).filter(
    (status) => byStatus.has(status) || status === chosen || ALWAYS_IN_LEGEND.includes(status),
  );
  return (
    <div class="legend" role="group" aria-label="Filter by status">
      {statuses.map((status) => (
        <button
          key={status}
          class="button quiet"
          aria-pressed={status === chosen}
          onClick={() => choose(status === chosen ? "" : status)}
        >
          <span class="mark" data-status={status} data-tone={STATUSES[status]} />
          <strong>{(byStatus.get(status)?.length ?? 0).toLocaleString("en")}</strong> {status}
        </button>
      ))}
    </div>
  );
}

function Pool({ name, cells, size }: { name: string; cells: readonly Cell[]; size: Size }) {
  const machineTypes = [...new Set(cells.map(({ node }) => node.machineType))].filter(Boolean);
  return (
    <section class="pool" aria-label={name ? `Pool ${name}` : "All nodes"}>
      <header>
        <h3>
          {name ? (
            <a class="plain" href={href(["capacity", "pools", name])}>
              {name}
            </a>
          ) : (
            "All nodes"
          )}
        </h3>
        <p class="muted small truncate">
          {[plural(cells.length, "node"), ...machineTypes].join(" · ")}
        </p>
      </header>
      <div class="zones">
        {grouped(cells, ({ node }) => node.zone).map(([zone, itsCells]) => (
          <div key={zone}>
            <p class="muted small truncate">{zone || (name && "no zone")}</p>
            <Cells cells={itsCells} size={size} />
          </div>
        ))}
      </div>
    </section>
  );
}

/** A zone is one stop for the Tab key. It is drawn again only if one of its cells has changed. */
function Cells({ cells, size }: { cells: readonly Cell[]; size: Size }) {
  const labels = cells.map((cell) => `${cell.node.name}: ${wordsOf(cell).join(", ")}`);
  return useMemo(
    () => (
      <div class={`cells ${size}`} onKeyDown={moveFocus} onClick={open}>
        {cells.map(({ node, status, detail }, at) => (
          <button
            key={node.name}
            value={node.name}
            class={size === "tile" ? undefined : "mark"}
            data-status={status}
            data-tone={STATUSES[status]}
            title={labels[at]}
            aria-label={labels[at]}
            tabIndex={at === 0 ? 0 : -1}
          >
            {size === "tile" && (
              <>
                <span class="mark" data-status={status} />
                <strong class="truncate">{node.name}</strong>{" "}
                <span class="truncate muted small">{wordsOf({ status, detail })[0]}</span>
              </>
            )}
          </button>
        ))}
      </div>
    ),
    [size, labels.join("\n")],
  );
}

/** A tile shows the first of these. Its label has all, so that it can be called by what it shows. */
function wordsOf({ status, detail }: Omit<Cell, "node">): string[] {
  return (status === "leased" ? [detail, status] : [status, detail]).filter(Boolean);
}

function open({ target }: MouseEvent): void {
  const node = target instanceof Element ? target.closest("button")?.value : undefined;
  if (node) navigate(hrefWith({ node }));
}
