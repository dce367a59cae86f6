import type { ServiceState } from "../../src/protocol.ts";
import { liveStatus, SERVICE_NAMES, staleQueries } from "../api/index.ts";
import { useStore } from "../store.ts";
import { Notice, sentence, Time, type Tone } from "../ui/index.ts";
import { Recovery } from "./recovery.tsx";

const STATES: Record<ServiceState | "unknown", readonly [string, Tone]> = {
  live: ["live", "good"],
  down: ["down", "bad"],
  absent: ["off", "neutral"],
  denied: ["no access", "neutral"],
  unknown: ["…", "neutral"],
};

/** Each service, and whether its events are arriving. */
export function Services() {
  const { lostAt, services } = useStore(liveStatus);
  return (
    <ul class="services" aria-label="Services">
      {SERVICE_NAMES.map((name) => {
        const [word, tone] = STATES[(!lostAt && services[name]?.state) || "unknown"];
        return (
          <li key={name} data-tone={tone} title={services[name]?.message}>
            {name} <span>{word}</span>
          </li>
        );
      })}
    </ul>
  );
}

/** Says when what the page shows may no longer be so. */
export function Outages() {
  const { lostAt, services } = useStore(liveStatus);
  const down = SERVICE_NAMES.filter((name) => services[name]?.state === "down");
  const first = down[0] && services[down[0]];
  const [stale] = useStore(staleQueries).values();
  const names = new Intl.ListFormat("en").format(down);
  return (
    <div class="outages" role="status">
      {lostAt && (
        <Notice tone="warn">
          <strong>Out of date.</strong> The console's server has not answered since{" "}
          <Time of={lostAt} as="clock" />. Reconnecting…
        </Notice>
      )}
      {!lostAt && first && (
        <Notice tone="warn">
          <strong>{sentence(`${names} ${down.length > 1 ? "are" : "is"} down.`)}</strong> What{" "}
          {down.length > 1 ? "they" : "it"} reported is out of date since{" "}
          <Time of={first.since} as="clock" />: {first.message}. Reconnecting…
        </Notice>
      )}
      {!lostAt && !first && stale && (
        <Notice tone="warn">
          <strong>Partly out of date.</strong> Some of this page could not be read again since{" "}
          <Time of={stale.since} as="clock" />: {stale.message}. Retrying…
        </Notice>
      )}
      <Recovery />
    </div>
  );
}
