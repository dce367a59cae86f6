import { api, useQuery } from "../../api/index.ts";
import { Loaded, Time } from "../../ui/index.ts";

const MOST_ENTRIES = 15;

/** The latest that happened to a node, or to a request. */
export function History({ node, request }: { node?: string; request?: string }) {
  const query = useQuery(
    (signal) => api.maintenance.listHistory({ node, request, pageSize: MOST_ENTRIES }, { signal }),
    [node, request],
    { watch: ["maintenance"] },
  );
  return (
    <Loaded query={query}>
      {({ entries }) =>
        entries.length === 0 ? (
          <p class="muted">Nothing has happened to it yet.</p>
        ) : (
          <ol class="maintenance-history">
            {entries.map(({ type, time, event }, at) => (
              <li key={at}>
                <span class="muted small">
                  <Time of={time} />
                </span>
                <span>
                  {!node && event?.node && <strong>{event.node}: </strong>}
                  {event?.summary || type}
                  {event?.caller && event.caller.name !== "paddock" && (
                    <span class="muted"> · {event.caller.name}</span>
                  )}
                </span>
              </li>
            ))}
          </ol>
        )
      }
    </Loaded>
  );
}
