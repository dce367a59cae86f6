// JSON as Go writes it, to the byte.
import { bodySizeProblem } from "@paddock/runtime/json-size";
import { sizeProblem } from "@paddock/runtime/limits";
import { byText } from "@paddock/store/memory";
import { LIMITS } from "../domain/limits.ts";
import type { Resource, UserData } from "../domain/resource.ts";

function quote(text: string): string {
  return JSON.stringify(text).replace(
    /[<>&\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** Written by hand, since JavaScript puts keys that look like numbers first. */
export function mapJson(map: Readonly<Record<string, string | number>>): string {
  const entries = Object.entries(map)
    .toSorted(([a], [b]) => byText(a, b))
    .map(([key, value]) => `${quote(key)}:${typeof value === "string" ? quote(value) : value}`);
  return `{${entries.join()}}`;
}

function timeJson(ms: number): string {
  return `"${new Date(ms).toISOString().slice(0, -5)}Z"`;
}

export function resourceJson(resource: Resource): string {
  const { type, name, state, holder, updatedAtMs, userData, expiresAtMs } = resource;
  const expiry = expiresAtMs === undefined ? "" : `,"expiration-date":${timeJson(expiresAtMs)}`;
  return (
    `{"type":${quote(type)},"name":${quote(name)},"state":${quote(state)},` +
    `"owner":${quote(holder?.owner ?? "")},"lastupdate":${timeJson(updatedAtMs)},` +
    `"userdata":${mapJson(userData)}${expiry}}`
  );
}

export function metricJson(
  type: string,
  states: Record<string, number>,
  owners: Record<string, number>,
): string {
  return `{"type":${quote(type)},"current":${mapJson(states)},"owner":${mapJson(owners)}}`;
}

/** The body of an update, or what is wrong with it. The message never quotes the body. */
export function parseUserData(body: string): UserData | string {
  const tooLarge = bodySizeProblem(body);
  if (tooLarge) return `the body ${tooLarge}`;
  let value: unknown;
  try {
    value = body.trim() === "" ? null : JSON.parse(body);
  } catch {
    return "the body is not valid JSON";
  }
  if (typeof value !== "object" || Array.isArray(value)) return "the body must be a JSON object";
  const tooMany = sizeProblem(Object.keys(value ?? {}).length, LIMITS.userDataKeys, "keys");
  if (tooMany) return `the body ${tooMany}`;
  const entries: [string, string][] = [];
  for (const [key, each] of Object.entries<unknown>({ ...value })) {
    if (typeof each !== "string" && each !== null)
      return `the value of ${quote(key)} must be a string`;
    entries.push([key, each ?? ""]);
  }
  return Object.fromEntries(entries);
}
