import type { TypeStatus } from "@paddock/api/leasing";
import { href } from "../../router.ts";
import { Badge, Bar, Card, type Column, Table, Time, useSearch } from "../../ui/index.ts";
import { type Counts, countsOf, segmentsOf } from "./states.tsx";

type Row = Counts & Pick<TypeStatus, "type">;

const figure = (count: number) => (
  <span class={count === 0 ? "muted" : undefined}>{count.toLocaleString("en")}</span>
);

const COLUMNS: readonly Column<Row>[] = [
  {
    title: "Type",
    cell: ({ type, quarantined }) => (
      <div class="row">
        <a class="truncate" href={href(["leases", type])}>
          {type}
        </a>
        {quarantined > 0 && (
          <a href={href(["leases", type], { tab: "resources", q: "quarantined" })}>
            <Badge tone="bad" icon="alert">
              {quarantined} quarantined
            </Badge>
          </a>
        )}
      </div>
    ),
  },
  { title: "Use", width: "30%", wide: true, cell: (row) => <Bar segments={segmentsOf(row)} /> },
  { title: "Held", align: "end", width: "8%", cell: ({ held }) => figure(held) },
  { title: "Free", align: "end", width: "8%", cell: ({ free }) => figure(free) },
  { title: "Total", align: "end", width: "8%", wide: true, cell: ({ total }) => figure(total) },
  { title: "Waiting", align: "end", width: "8%", cell: ({ waiting }) => figure(waiting) },
  {
    title: "Longest wait",
    align: "end",
    width: "11%",
    wide: true,
    cell: ({ waitingSince }) => <Time of={waitingSince} as="span" />,
  },
];

export function Types({ types }: { types: readonly TypeStatus[] }) {
  const { matches } = useSearch();
  const rows = types
    .filter(({ type, pool, owners }) => matches(type, pool, ...Object.keys(owners)))
    .map((status) => ({ type: status.type, ...countsOf([status]) }));
  // The search may be for something in the lists below.
  if (rows.length === 0) return null;
  return (
    <Card flush>
      <Table
        label="Types"
        rows={rows}
        columns={COLUMNS}
        keyOf={({ type }) => type}
        pageSize={10}
        empty={null}
      />
    </Card>
  );
}
