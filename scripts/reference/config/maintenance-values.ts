// In the maintenance config, a variable such as ${X} can stand for any value.
import type { Schema } from "../json-schema.ts";
import { DURATION, either, list, text } from "./shapes.ts";

const VARIABLE = "\\$\\{";

export const flag = (description: string): Schema => ({
  description,
  type: ["boolean", "string"],
  pattern: `^([tf10TF]|true|True|TRUE|false|False|FALSE)$|${VARIABLE}`,
});

export const integer = (description: string): Schema => ({
  description,
  type: ["integer", "string"],
  pattern: `^-?\\d+$|${VARIABLE}`,
});

export const duration = (description: string): Schema => ({
  description: `${description} A duration such as 90s or 1h30m.`,
  type: ["string", "number"],
  pattern: `^${DURATION}$|${VARIABLE}`,
});

export const choice = (description: string, ...choices: string[]): Schema =>
  either({ description, enum: choices }, { type: "string", pattern: VARIABLE });

/** A single value counts as a list of one. */
export const texts = (description: string): Schema =>
  either(list(description, text("One of them.")), { type: "string" });

export const weekdays = texts("Days such as Mon or Monday.");
export const timeZone = text("An IANA zone. Default: paddock.timeZone, or else UTC.");
export const template = (what: string): Schema => text(`${what} A Go template.`);
