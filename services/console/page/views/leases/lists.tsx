import type { ComponentChildren } from "preact";
import type { Mirror, Query } from "../../api/index.ts";
import { hrefWith } from "../../router.ts";
import {
  Card,
  type Column,
  Empty,
  Loaded,
  Loading,
  NoMatch,
  Table,
  useSearch,
} from "../../ui/index.ts";
import { HOLDERS, QUEUE, RESOURCES } from "./columns.tsx";
import { type LeaseRow, leaseRow, useHeld, useQueue, useResources } from "./data.ts";

const PAGE_SIZE = 25;

const fieldsOf = ({ id, owner, what, types, namespace }: LeaseRow) => [
  id,
  owner,
  what,
  namespace,
  ...types,
];

/** Absent while nobody waits. */
export function Queue({ type }: { type: string }) {
  const { matches } = useSearch();
  const { leases = [], nextPageToken } = useQueue(type).data ?? {};
  const rows = leases
    .map((lease) => ({ ...leaseRow(lease), queue: lease.queue }))
    .filter((row) => matches(...fieldsOf(row)));
  if (rows.length === 0) return null;
  return (
    <Card flush title="Queue" note={nextPageToken ? `the oldest ${leases.length}` : rows.length}>
      <Table
        label="Queue"
        rows={rows}
        columns={QUEUE}
        keyOf={({ id }) => id}
        pageSize={8}
        empty={null}
      />
    </Card>
  );
}

export function Holders({ type }: { type: string }) {
  return (
    <List
      label="Holders"
      query={useHeld(type)}
      columns={HOLDERS}
      keyOf={({ id }) => id}
      fieldsOf={fieldsOf}
      unmatched={
        <>
          Resources that nobody holds are{" "}
          <a href={hrefWith({ tab: "resources" })}>in the next tab</a>.
        </>
      }
    >
      <Empty
        icon="leases"
        title="Nobody holds anything"
        command={`paddock lease acquire ${type || "TYPE"}`}
      >
        A lease shows here as soon as it is granted.
      </Empty>
    </List>
  );
}

export function Resources({ type }: { type: string }) {
  return (
    <List
      label="Resources"
      query={useResources([type])}
      columns={RESOURCES}
      keyOf={({ name }) => name}
      fieldsOf={(row) => [row.name, row.type, row.state, row.owner, row.labels]}
    >
      <Empty
        icon="leases"
        title="No resources yet"
        command={`paddock lease acquire ${type || "TYPE"}`}
      >
        A type that grows makes one when someone asks.
      </Empty>
    </List>
  );
}

interface ListProps<Row> {
  label: string;
  query: Query<Mirror<Row>>;
  columns: readonly Column<Row>[];
  keyOf: (row: Row) => string;
  /** What the search looks in. */
  fieldsOf: (row: Row) => readonly string[];
  /** Advice for a search that finds nothing. */
  unmatched?: ComponentChildren;
  /** The empty state. */
  children: ComponentChildren;
}

function List<Row>({ query, fieldsOf: fields, unmatched, children, ...table }: ListProps<Row>) {
  const { text, matches } = useSearch();
  const empty = text ? <NoMatch search={text}>{unmatched}</NoMatch> : children;
  return (
    <Card flush>
      <Loaded query={query}>
        {({ items, complete }) => (
          <div aria-busy={!complete}>
            <Table
              key={text}
              {...table}
              rows={text ? items.filter((row) => matches(...fields(row))) : items}
              pageSize={PAGE_SIZE}
              empty={complete ? empty : <Loading />}
            />
          </div>
        )}
      </Loaded>
    </Card>
  );
}
