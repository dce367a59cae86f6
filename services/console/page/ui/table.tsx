import "./table.css";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

export interface Column<Row> {
  readonly title: string;
  readonly cell: (row: Row) => ComponentChildren;
  /** Figures and actions go at the end. */
  readonly align?: "end";
  /** A CSS width. */
  readonly width?: string;
  /** Left out at phone width. */
  readonly wide?: boolean;
  /** The title is for screen readers only, as over a column of buttons. */
  readonly untitled?: boolean;
}

interface TableProps<Row> {
  label: string;
  rows: readonly Row[];
  columns: readonly Column<Row>[];
  keyOf: (row: Row) => string;
  /** Shown when there are no rows. */
  empty: ComponentChildren;
  /** The most rows that are drawn at once. */
  pageSize?: number;
}

export function Table<Row>(props: TableProps<Row>) {
  const { label, rows, columns, keyOf, empty, pageSize = 50 } = props;
  const [shown, pager] = usePaged(rows, pageSize);
  if (rows.length === 0) return <>{empty}</>;
  const classOf = ({ align, wide }: Column<Row>) =>
    [align, wide && "wide"].filter(Boolean).join(" ");
  return (
    <>
      <div class="table" role="group" aria-label={label} tabIndex={0}>
        <table aria-label={label}>
          <thead>
            <tr>
              {columns.map((column) => (
                <th key={column.title} class={classOf(column)} style={{ width: column.width }}>
                  <span class={column.untitled ? "visually-hidden" : undefined}>
                    {column.title}
                  </span>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {shown.map((row) => (
              <tr key={keyOf(row)}>
                {columns.map((column) => (
                  <td key={column.title} class={classOf(column)}>
                    {column.cell(row)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {pager}
    </>
  );
}

/** A window on `items`, and the control that moves it, if they do not all fit. */
export function usePaged<Item>(items: readonly Item[], size: number): [Item[], ComponentChildren] {
  const [wanted, setPage] = useState(0);
  const last = Math.max(0, Math.ceil(items.length / size) - 1);
  const page = Math.min(wanted, last);
  const shown = items.slice(page * size, (page + 1) * size);
  const [from, to, all] = [page * size + 1, page * size + shown.length, items.length].map((count) =>
    count.toLocaleString("en"),
  );
  const pager = last > 0 && (
    <div class="pager">
      <span class="muted">
        {from}–{to} of {all}
      </span>
      <button class="button" disabled={page === 0} onClick={() => setPage(page - 1)}>
        Previous
      </button>
      <button class="button" disabled={page === last} onClick={() => setPage(page + 1)}>
        Next
      </button>
    </div>
  );
  return [shown, pager];
}
