import { parseDuration } from "@paddock/runtime/duration";
import { useParam } from "../../router.ts";

const PERIODS = {
  "15m": "15 minutes",
  "1h": "hour",
  "6h": "6 hours",
  "24h": "day",
  "168h": "week",
};

/** How far back history is read, from the URL, and the control that changes it. */
export function usePeriod() {
  const [given, setPeriod] = useParam("period");
  const period = Object.hasOwn(PERIODS, given) ? given : "1h";
  const control = (
    <select
      aria-label="Period"
      value={period}
      onChange={(event) => setPeriod(event.currentTarget.value)}
    >
      {Object.entries(PERIODS).map(([value, words]) => (
        <option key={value} value={value}>
          Last {words}
        </option>
      ))}
    </select>
  );
  return [parseDuration(period) ?? 0, control] as const;
}
