const CIRCLE = "M14 8A6 6 0 1 1 2 8a6 6 0 0 1 12 0Z";

/** Strokes on a grid of 16. */
const PATHS = {
  fleet: "M2.5 2.5h4v4h-4zM9.5 2.5h4v4h-4zM2.5 9.5h4v4h-4zM9.5 9.5h4v4h-4z",
  leases: "M8 10.5a2.75 2.75 0 1 1-5.5 0 2.75 2.75 0 0 1 5.5 0ZM7.3 8.5l5.7-6M11 4.7l2 2",
  maintenance:
    "M10.5 2a3.5 3.5 0 0 0-3.3 4.7L2.4 11.5a1.5 1.5 0 0 0 2.1 2.1l4.8-4.8A3.5 3.5 0 0 0 14 5.2l-2.2 2-2.4-.6-.6-2.4Z",
  capacity: "M3 13.5v-4M8 13.5v-11M13 13.5V6",
  graphs: "M6 2h4v3.5H6zM1.5 10.5h4V14h-4zM10.5 10.5h4V14h-4zM8 5.5V8M3.5 10.5V8h9v2.5",
  quota: `${CIRCLE}M8 2v6l4.3 4.2`,
  events: "M1.5 8h3l2-5 3 10 2-5h3",
  search: "M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0ZM10.5 10.5 14 14",
  close: "m4 4 8 8M12 4l-8 8",
  check: "m3.5 8.5 3 3 6-7",
  chevron: "m6 4 4 4-4 4",
  alert: "M8 2.2 14.3 13.3H1.7ZM8 6.5v3M8 11.4v.1",
  error: `${CIRCLE}m-8-2 4 4M10 6l-4 4`,
  info: `${CIRCLE}M8 7.5V11M8 5.1v.1`,
  clock: `${CIRCLE}M8 4.8V8l2.2 1.4`,
  circle: CIRCLE,
  skip: `${CIRCLE}M5.5 8h5`,
  spinner: "M14 8a6 6 0 1 1-6-6",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  play: "M4.5 3v10l8-5Z",
  plus: "M8 3.5v9M3.5 8h9",
  minus: "M3.5 8h9",
  lock: "M3.5 7h9v6.5h-9zM5.5 7V5a2.5 2.5 0 0 1 5 0v2",
  external: "M7 3.5H3V13h9.5V9M9.5 2.5h4v4M13.5 2.5l-6 6",
  light:
    "M10.5 8a2.5 2.5 0 1 1-5 0 2.5 2.5 0 0 1 5 0ZM8 1.5v1.3M8 13.2v1.3M1.5 8h1.3M13.2 8h1.3M3.4 3.4l.9.9M11.7 11.7l.9.9M3.4 12.6l.9-.9M11.7 4.3l.9-.9",
  dark: "M13.5 9.5a5.7 5.7 0 1 1-7-7 5.5 5.5 0 0 0 7 7Z",
  system: "M2 3h12v8H2zM5.5 13.5h5",
};

export type IconName = keyof typeof PATHS;

/** Decoration: the text beside it carries the meaning. */
export function Icon({ name, size = 16 }: { name: IconName; size?: number }) {
  return (
    <svg class="icon" width={size} height={size} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
