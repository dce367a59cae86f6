import type { StepInput } from "./action.ts";

/** Shorter values, such as "1" or "eu", would match everywhere and hide nothing. */
const SHORTEST_SECRET = 4;
const HEAD_LENGTH = 200;
const TAIL_LENGTH = 800;

/** A step's error as it may be stored, logged and published: short, and without user data. */
export function describeFailure(message: string, { resource, parts }: StepInput): string {
  const secrets = [resource, ...parts]
    .flatMap(({ userData }) => Object.values(userData))
    // A step that echoes its input prints values escaped, and one that parses them prints a line.
    .flatMap((value) => [value, JSON.stringify(value).slice(1, -1), ...value.split(/\r?\n/)])
    .map((secret) => secret.trim())
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .toSorted((a, b) => b.length - a.length);
  let masked = message;
  for (const secret of new Set(secrets)) masked = masked.replaceAll(secret, "***");
  if (masked.length <= HEAD_LENGTH + TAIL_LENGTH) return masked;
  return `${masked.slice(0, HEAD_LENGTH)} … ${masked.slice(-TAIL_LENGTH)}`.replace(/\p{Cs}/gu, "");
}
