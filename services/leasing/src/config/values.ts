import { type Field, quote } from "@paddock/documents";
import {
  dnsLabelProblem,
  labelKeyProblem,
  labelValueProblem,
  subdomainProblem,
} from "@paddock/resources";
import {
  LONGEST_DURATION_MS,
  LONGEST_NAME,
  MOST_ENTRIES,
  sizeProblem,
} from "@paddock/runtime/limits";
import type { Labels, Policy } from "../domain/config.ts";
import { LIMITS } from "../domain/limits.ts";
import { stateWarning } from "./near-miss.ts";

// As with a Field's own readers, undefined means absent, or wrong and reported.

/** Reports a field that is absent or "". */
export function required(field: Field): Field {
  if (!field.present || field.scalar?.value === "") field.error("must be set");
  return field;
}

/** A type, a state or an owner. As in Boskos, "" is the same as absent. */
export function readWord(field: Field): string | undefined {
  const word = field.text();
  if (!word) return undefined;
  const tooLong = sizeProblem(word.length, LONGEST_NAME, "characters");
  if (tooLong) return field.error(tooLong);
  if (/[\p{Cc}\p{Cs}]/u.test(word)) return field.error("must not hold control characters");
  if (word !== word.trim() || /\p{Cf}/u.test(word)) {
    field.warn(
      `${quote(word)} holds a space or an invisible character, which clients must send too`,
    );
  }
  return word;
}

export function readState(field: Field): string | undefined {
  const state = readWord(field);
  const warning = state && stateWarning(state);
  if (warning) field.warn(warning);
  return state;
}

export function readResourceName(field: Field): string | undefined {
  const name = required(field).text();
  if (!name) return undefined;
  const problem = subdomainProblem(name);
  return problem ? field.error(`${quote(name)} ${problem}`) : name;
}

/** Any text. Absent, it is empty. */
export function readContent(field: Field, mostBytes: number): string {
  const text = field.text() ?? "";
  const tooLarge = sizeProblem(Buffer.byteLength(text), mostBytes, "bytes");
  if (tooLarge) field.error(tooLarge);
  return text;
}

export function readCount(field: Field): number | undefined {
  return field.integer(0, LIMITS.resources);
}

/** A positive Go duration. */
export function readDurationMs(field: Field): number | undefined {
  const ms = field.durationMs();
  return ms !== undefined && ms <= 0 ? field.error("must be longer than 0") : ms;
}

/** A Go duration, or a number of nanoseconds. */
export function readLifespanMs(field: Field): number | undefined {
  if (typeof field.scalar?.value === "number") {
    const ns = field.integer(0, LONGEST_DURATION_MS * 1e6);
    if (ns === undefined) return undefined;
    if (ns < 1e9) field.warn("is under a second, since a bare number counts nanoseconds");
    return Math.ceil(ns / 1e6);
  }
  const ms = field.durationMs();
  return ms !== undefined && ms < 0 ? field.error("must not be negative") : ms;
}

/** Labels are taken as written, so `gpu: yes` and `cuda: 12.10` need no quotes. */
export function readLabels(field: Field): Labels {
  const entries = field.entries();
  const tooMany = sizeProblem(entries.length, MOST_ENTRIES, "entries");
  if (tooMany) field.error(tooMany);
  return Object.fromEntries(
    entries.map(([keyField, valueField]) => {
      const key = keyField.written() ?? "";
      const value = valueField.written() ?? "";
      const keyProblem = labelKeyProblem(key);
      if (keyProblem) keyField.error(`the key ${keyProblem}`);
      const valueProblem = labelValueProblem(value);
      if (valueProblem) valueField.error(`${quote(value)} ${valueProblem}`);
      return [key, value];
    }),
  );
}

/** A map from a Boskos owner, or the start of one and `*`, to a namespace. */
export function readNamespaces(field: Field): Policy["namespaces"] {
  if (!field.present) return undefined;
  return field.entries().flatMap(([key, value]) => {
    const [owner, namespace] = [key.written(), required(value).text()];
    if (owner === undefined || namespace === undefined) return [];
    if (owner.slice(0, -1).includes("*")) key.error('may have "*" only at its end');
    const problem = dnsLabelProblem(namespace);
    if (problem) value.error(problem);
    return [{ owner, namespace }];
  });
}

export function readPoolName(field: Field): string | undefined {
  const name = readWord(field);
  const problem = name && labelValueProblem(name);
  if (problem) field.error(problem);
  return name;
}
