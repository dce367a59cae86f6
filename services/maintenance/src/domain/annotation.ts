// Upstream's `cloud.sap/maintenance-data`: read as v1 or V2, as Go's decoder would, and written as V2.
import { isRecord } from "@paddock/kube/objects";
import { type State, STATES } from "./config.ts";

/** A time, and its text: Go writes nanoseconds, which must survive a rewrite. */
export interface Stamp {
  readonly ms: number;
  readonly text: string;
}

export interface ProfileRecord {
  readonly transition: Stamp;
  readonly current: State;
  /** It differs from `current` until that state's `enter` chain has run. */
  readonly previous: State;
}

export interface MaintenanceData {
  readonly profiles: ReadonlyMap<string, ProfileRecord>;
  readonly notifications: ReadonlyMap<string, Stamp>;
  /** Whether the text was V2. Anything else is rewritten even if nothing has changed. */
  readonly current: boolean;
}

export const NEVER: Stamp = {
  ms: Date.parse("0001-01-01T00:00:00Z"),
  text: "0001-01-01T00:00:00Z",
};

const NONE: ReadonlyMap<string, never> = new Map<string, never>();
export const NO_DATA: MaintenanceData = { profiles: NONE, notifications: NONE, current: false };

const V2_FIELDS = ["Profiles", "Notifications"] as const;
const RECORD_FIELDS = ["Transition", "Current", "Previous"] as const;
const V1_FIELDS = [
  "LastTransition",
  "LastNotificationTimes",
  "ProfileStates",
  "PreviousStates",
] as const;
const RFC_3339 = /^(\d{4}-\d\d-\d\d)T([01]\d|2[0-3]):\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/;
const LONGEST_QUOTE = 60;

class Corrupt extends Error {}

/** Returns why the text cannot be read, if it cannot. */
export function parseData(text: string | undefined): MaintenanceData | string {
  if (!text) return NO_DATA;
  try {
    const json: unknown = JSON.parse(text);
    const isV1 = entriesOf(json, "it").some(([key]) => spelling(V1_FIELDS, key));
    return isV1 ? fromV1(json) : fromV2(json);
  } catch (error) {
    if (error instanceof Corrupt) return error.message;
    if (error instanceof SyntaxError) return "it is not JSON";
    throw error;
  }
}

export function formatData(data: Pick<MaintenanceData, "profiles" | "notifications">): string {
  const profiles = formatMap(data.profiles, ({ transition, current, previous }) =>
    JSON.stringify({ Transition: transition.text, Current: current, Previous: previous }),
  );
  const notifications = formatMap(data.notifications, ({ text }) => JSON.stringify(text));
  return `{"Profiles":${profiles},"Notifications":${notifications}}`;
}

export function stampAt(nowMs: number): Stamp {
  const ms = Math.floor(nowMs);
  return { ms, text: new Date(ms).toISOString().replace(/\.?0*Z$/, "Z") };
}

// By hand, since an object would put keys that look like numbers first.
function formatMap<T>(map: ReadonlyMap<string, T>, format: (value: T) => string): string {
  const sorted = [...map].toSorted(([a], [b]) => (a < b ? -1 : 1));
  return `{${sorted.map(([key, value]) => `${JSON.stringify(key)}:${format(value)}`).join(",")}}`;
}

function fromV2(json: unknown): MaintenanceData {
  const { Profiles, Notifications } = fieldsOf(json, V2_FIELDS, "it");
  const profiles = new Map<string, ProfileRecord>();
  for (const [name, record] of entriesOf(Profiles, "Profiles")) {
    if (record === null) continue;
    const where = `profile ${quoted(name)}`;
    const { Transition, Current, Previous } = fieldsOf(record, RECORD_FIELDS, where);
    profiles.set(name, recordOf(stampOf(Transition, where), Current, Previous, where));
  }
  return { profiles, notifications: stampsOf(Notifications, "Notifications"), current: true };
}

function fromV1(json: unknown): MaintenanceData {
  const fields = fieldsOf(json, V1_FIELDS, "it");
  const transition = stampOf(fields.LastTransition, "LastTransition");
  const previous = new Map(entriesOf(fields.PreviousStates, "PreviousStates"));
  const profiles = new Map<string, ProfileRecord>();
  for (const [name, state] of entriesOf(fields.ProfileStates, "ProfileStates")) {
    profiles.set(name, recordOf(transition, state, previous.get(name), `profile ${quoted(name)}`));
  }
  const notifications = stampsOf(fields.LastNotificationTimes, "LastNotificationTimes");
  return { profiles, notifications, current: false };
}

function recordOf(transition: Stamp, now: unknown, before: unknown, where: string): ProfileRecord {
  const current = stateOf(now, where);
  const isUnset = before === undefined || before === null || before === "";
  return { transition, current, previous: isUnset ? current : stateOf(before, where) };
}

function stateOf(value: unknown, where: string): State {
  const state = STATES.find((known) => known === value);
  if (!state) throw new Corrupt(`${where} has the unknown state ${quoted(value)}`);
  return state;
}

function stampsOf(value: unknown, where: string): ReadonlyMap<string, Stamp> {
  const entries = entriesOf(value, where);
  if (entries.length === 0) return NONE;
  return new Map(entries.map(([name, time]) => [name, stampOf(time, where)]));
}

function stampOf(text: unknown, where: string): Stamp {
  if (text === undefined || text === null) return NEVER;
  if (typeof text === "string") {
    const day = RFC_3339.exec(text)?.[1];
    const ms = Date.parse(text);
    // Date.parse takes 30 February for a day in March.
    const isReal = day && !Number.isNaN(ms) && new Date(day).getUTCDate() === Number(day.slice(8));
    if (isReal) return { ms, text };
  }
  throw new Corrupt(`${where} has ${quoted(text)}, which is not an RFC 3339 time`);
}

function fieldsOf<Name extends string>(
  value: unknown,
  names: readonly Name[],
  where: string,
): Partial<Record<Name, unknown>> {
  const fields: Partial<Record<Name, unknown>> = {};
  for (const [key, field] of entriesOf(value, where)) {
    const name = spelling(names, key);
    if (!name) throw new Corrupt(`${where} has the unknown field ${quoted(key)}`);
    fields[name] = field;
  }
  return fields;
}

function spelling<Name extends string>(names: readonly Name[], key: string): Name | undefined {
  return names.find(
    (name) => name.length === key.length && name.toLowerCase() === key.toLowerCase(),
  );
}

function entriesOf(value: unknown, where: string): [string, unknown][] {
  if (value === undefined || value === null) return [];
  if (!isRecord(value)) throw new Corrupt(`${where} is not an object`);
  return Object.entries(value);
}

function quoted(value: unknown): string {
  const text = JSON.stringify(value ?? "");
  return text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text;
}
