import { Store, useStore } from "../store.ts";

const UNITS = [
  ["d", 86_400],
  ["h", 3600],
  ["m", 60],
  ["s", 1],
] as const;

const ticks = new Store(0);
setInterval(() => document.hidden || ticks.set(ticks.value + 1), 1000);

/** The time in milliseconds. The component is drawn again each second. */
export function useNow(): number {
  useStore(ticks);
  return Date.now();
}

/** In its two largest units, as in "3h 20m". */
export function span(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const at = UNITS.findIndex(([, size]) => seconds >= size);
  const [large, small] = [UNITS[at], UNITS[at + 1]];
  if (!large) return "0s";
  const rest = small ? Math.floor((seconds % large[1]) / small[1]) : 0;
  return `${Math.floor(seconds / large[1])}${large[0]}${rest > 0 ? ` ${rest}${small?.[0]}` : ""}`;
}

interface TimeProps {
  of: Date | undefined;
  /** `relative`: "5m ago" or "in 5m". `span`: "5m". `clock`: "14:03:22". */
  as?: "relative" | "span" | "clock";
}

export function Time({ of, as = "relative" }: TimeProps) {
  if (!of) return <span class="muted">–</span>;
  return (
    <time class="nowrap" dateTime={of.toISOString()} title={of.toString()}>
      {as === "clock" ? of.toTimeString().slice(0, 8) : <Distance to={of} bare={as === "span"} />}
    </time>
  );
}

function Distance({ to, bare }: { to: Date; bare: boolean }) {
  const agoMs = useNow() - to.getTime();
  const text = span(Math.abs(agoMs));
  if (bare) return <>{text}</>;
  if (text === "0s") return <>now</>;
  return <>{agoMs > 0 ? `${text} ago` : `in ${text}`}</>;
}
