import { Temporal } from "temporal-polyfill";

export const DAY_MS = 86_400_000;
const MINUTE_MS = 60_000;

/** In the order of `Date.getUTCDay`. */
export const WEEKDAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
export const MONTHS =
  "January February March April May June July August September October November December".split(
    " ",
  );

/** What a calendar and a clock on the wall show. */
export interface WallTime {
  /** Days since 1 January 1970. */
  readonly date: number;
  /** From 0, which is Sunday. */
  readonly weekday: number;
  /** As in `Dec 24`. */
  readonly dayOfYear: string;
  readonly sinceMidnightMs: number;
}

const MOST_REMEMBERED = 10_000;

/** An IANA time zone. It remembers its answers, since every node of a pass asks the same. */
export class TimeZone {
  static readonly UTC = new TimeZone("UTC");

  readonly name: string;
  readonly #offsetsMs = new Map<number, number>();
  readonly #startsMs = new Map<number, number>();

  private constructor(name: string) {
    this.name = name;
  }

  static named(name: string): TimeZone | undefined {
    // Temporal would also take the zone out of a whole timestamp.
    if (!/^[A-Za-z][\w+/-]*$/.test(name)) return undefined;
    try {
      return new TimeZone(new Temporal.ZonedDateTime(0n, name).timeZoneId);
    } catch {
      return undefined;
    }
  }

  wallTime(epochMs: number): WallTime {
    const offsetMs = remembered(this.#offsetsMs, Math.floor(epochMs / MINUTE_MS), (minute) => {
      const instant = Temporal.Instant.fromEpochMilliseconds(minute * MINUTE_MS);
      return instant.toZonedDateTimeISO(this.name).offsetNanoseconds / 1e6;
    });
    const wall = new Date(epochMs + offsetMs);
    const date = Math.floor(wall.getTime() / DAY_MS);
    return {
      date,
      weekday: weekdayOf(date),
      dayOfYear: dayOfYear(wall.getUTCMonth(), wall.getUTCDate()),
      sinceMidnightMs: wall.getTime() - date * DAY_MS,
    };
  }

  /** The first instant of a date, which is not midnight where the clocks skip that. */
  startOf(date: number): number {
    return remembered(this.#startsMs, date, (days) => {
      const day = new Temporal.PlainDate(1970, 1, 1).add({ days });
      return day.toZonedDateTime(this.name).epochMilliseconds;
    });
  }
}

function remembered(
  answers: Map<number, number>,
  question: number,
  compute: (question: number) => number,
): number {
  let answer = answers.get(question);
  if (answer === undefined) {
    if (answers.size >= MOST_REMEMBERED) answers.clear();
    answers.set(question, (answer = compute(question)));
  }
  return answer;
}

export function weekdayOf(date: number): number {
  return new Date(date * DAY_MS).getUTCDay();
}

/** English, in full or by three letters, in any case. */
export function parseWeekday(text: string): number | undefined {
  const wanted = text.toLowerCase();
  const index = WEEKDAYS.findIndex((day) =>
    [day, day.slice(0, 3)].some((name) => name.toLowerCase() === wanted),
  );
  return index === -1 ? undefined : index;
}

/** `HH:MM` as milliseconds since midnight. */
export function parseTimeOfDay(text: string): number | undefined {
  const match = /^([01]?\d|2[0-3]):([0-5]\d)$/.exec(text);
  return match ? (Number(match[1]) * 60 + Number(match[2])) * MINUTE_MS : undefined;
}

export function formatTimeOfDay(sinceMidnightMs: number): string {
  return new Date(sinceMidnightMs).toISOString().slice(11, 16);
}

/** Text such as `dec 04`, spelled as {@link WallTime.dayOfYear} is. */
export function parseDayOfYear(text: string): string | undefined {
  const [, name = "", digits] = /^([a-z]{3}) +(\d\d?)$/.exec(text.toLowerCase()) ?? [];
  const month = MONTHS.findIndex((one) => one.slice(0, 3).toLowerCase() === name);
  const day = Number(digits);
  const inLeapYear = new Date(Date.UTC(2000, month, day));
  return inLeapYear.getUTCMonth() === month ? dayOfYear(month, day) : undefined;
}

function dayOfYear(month: number, day: number): string {
  return `${MONTHS[month]?.slice(0, 3)} ${day}`;
}
