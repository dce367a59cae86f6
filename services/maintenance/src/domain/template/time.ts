import { DAY_MS, MONTHS, WEEKDAYS } from "../calendar.ts";
import { Fault } from "./error.ts";
import { BOOL, INT, type Member, STRING, type Type, type Value } from "./values.ts";

const ZERO_MS = Date.parse("0001-01-01T00:00:00Z");
const LAYOUT_PARTS =
  /January|Jan(?![a-z])|Monday|Mon(?![a-z])|MST|2006|002|__2|_2(?!006)|0[1-6]|15|[1-5]|PM|pm|[Z-]07(?::00:00|0000|:00|00)?|[.,](?:0+|9+)(?!\d)/g;

/** Go's `Time.Format`, in UTC. */
function formatTime(time: Date, layout: string): string {
  const parts = calendarParts(time);
  return layout.replace(LAYOUT_PARTS, (part) => {
    if (part.startsWith("Z")) return "Z";
    if (part.startsWith("-")) return part.replace("-07", "+00");
    if (!/^[.,]/.test(part)) return parts[part] ?? part;
    const digits = padded(time.getUTCMilliseconds(), 3).padEnd(9, "0");
    const fraction = part.charAt(0) + digits.slice(0, part.length - 1);
    return part.endsWith("9") ? fraction.replace(/[.,]?0*$/, "") : fraction;
  });
}

function calendarParts(time: Date): Record<string, string | undefined> {
  const [year, month, day] = [time.getUTCFullYear(), time.getUTCMonth(), time.getUTCDate()];
  const hour = time.getUTCHours();
  const dayOfYear = (time.getTime() - new Date(time).setUTCMonth(0, 1)) / DAY_MS + 1;
  const numbers = [month + 1, day, hour % 12 || 12, time.getUTCMinutes(), time.getUTCSeconds()];
  return {
    ...Object.fromEntries(numbers.map((number, i) => [i + 1, String(number)])),
    ...Object.fromEntries(numbers.map((number, i) => [`0${i + 1}`, padded(number, 2)])),
    January: MONTHS[month],
    Jan: MONTHS[month]?.slice(0, 3),
    Monday: WEEKDAYS[time.getUTCDay()],
    Mon: WEEKDAYS[time.getUTCDay()]?.slice(0, 3),
    MST: "UTC",
    "2006": padded(year, 4),
    "06": padded(year % 100, 2),
    "002": padded(dayOfYear, 3),
    __2: String(dayOfYear).padStart(3),
    _2: String(day).padStart(2),
    "15": padded(hour, 2),
    PM: hour < 12 ? "AM" : "PM",
    pm: hour < 12 ? "am" : "pm",
  };
}

function padded(number: number, width: number): string {
  return String(number).padStart(width, "0");
}

function dateOf(data: unknown): Date {
  return new Date(typeof data === "string" || typeof data === "number" ? data : ZERO_MS);
}

function layoutOf([layout]: readonly Value[]): string {
  if (typeof layout !== "string") throw new Fault(".Format takes text");
  return layout;
}

const members = new Map<string, Member>();
const text = (data: unknown) => formatTime(dateOf(data), "2006-01-02 15:04:05.999999999 -0700 MST");

/** Over milliseconds or RFC 3339 text. */
export const TIME: Type = { name: "Time", kind: "struct", members, text };

for (const [name, type, read] of [
  ["Time", TIME, (time) => time.getTime()],
  ["UTC", TIME, (time) => time.getTime()],
  ["Local", TIME, (time) => time.getTime()],
  ["String", STRING, (time) => text(time.getTime())],
  ["IsZero", BOOL, (time) => time.getTime() === ZERO_MS],
  ["Unix", INT, (time) => Math.floor(time.getTime() / 1000)],
  ["UnixMilli", INT, (time) => time.getTime()],
  ["Year", INT, (time) => time.getUTCFullYear()],
  ["Month", STRING, (time) => MONTHS[time.getUTCMonth()]],
  ["Day", INT, (time) => time.getUTCDate()],
  ["Weekday", STRING, (time) => WEEKDAYS[time.getUTCDay()]],
  ["Hour", INT, (time) => time.getUTCHours()],
  ["Minute", INT, (time) => time.getUTCMinutes()],
  ["Second", INT, (time) => time.getUTCSeconds()],
] satisfies [string, Type, (time: Date) => unknown][]) {
  members.set(name, { type, read: (data) => read(dateOf(data)) });
}
members.set("Format", {
  type: STRING,
  arity: 1,
  read: (data, args) => formatTime(dateOf(data), layoutOf(args)),
});
