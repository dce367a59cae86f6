import type { Field } from "@paddock/documents";
import { labelKeyProblem, labelValueProblem, parseVector, ResourceError } from "@paddock/resources";
import { LARGEST_COUNT, MOST_ENTRIES, sizeProblem } from "@paddock/runtime/limits";
import type { Texts } from "../domain/rows.ts";

/** A misspelt rule would silently take its default, so an unknown key is an error. */
export function keysOf<Key extends string>(
  field: Field,
  known: readonly Key[],
): (key: Key) => Field {
  return field.keys(known, (unknown, message) => unknown.error(message));
}

export function required<Value>(
  field: Field,
  read: (field: Field) => Value | undefined,
): Value | undefined {
  return field.present ? read(field) : field.error("is required");
}

export function readText(field: Field): string | undefined {
  const text = field.text();
  return text === "" ? field.error("must not be empty") : text;
}

/** Formed like a label's value, since that is where nodes and pods put it. */
export function readName(field: Field): string | undefined {
  const name = readText(field);
  const problem = name && labelValueProblem(name);
  return problem ? field.error(problem) : name;
}

export function readCount(field: Field): number | undefined {
  return field.integer(0, LARGEST_COUNT);
}

export function readDurationMs(field: Field): number | undefined {
  const ms = field.durationMs();
  return ms !== undefined && ms < 0 ? field.error("must not be negative") : ms;
}

/** Leaves out those that it reports. */
export function readQuantities(field: Field): Texts {
  return readMap(field, (value, resource) => {
    const text = required(value, () => value.written());
    try {
      if (text !== undefined) parseVector({ [resource]: text }, "");
      return text;
    } catch (error) {
      if (!(error instanceof ResourceError)) throw error;
      return value.error(error.problem);
    }
  });
}

export function readLabels(field: Field): Texts {
  return readMap(field, (value) => {
    const text = value.written() ?? "";
    const problem = labelValueProblem(text);
    return problem ? value.error(problem) : text;
  });
}

function readMap(field: Field, read: (value: Field, key: string) => string | undefined): Texts {
  const entries = field.entries();
  const tooMany = sizeProblem(entries.length, MOST_ENTRIES, "entries");
  if (tooMany) field.error(tooMany);
  const pairs = entries.flatMap(([keyField, value]) => {
    const key = keyField.written() ?? "";
    const problem = labelKeyProblem(key);
    const text = problem ? value.error(`the key ${problem}`) : read(value, key);
    return text === undefined ? [] : [[key, text] as const];
  });
  return Object.fromEntries(pairs);
}
