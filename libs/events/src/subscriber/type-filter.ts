import { UsageError } from "@paddock/runtime/errors";

const PATTERN = /^(?:(?:[\w-]+|\*)\.)*(?:[\w-]+|\*|>)$/;
/** `paddock.<service>.v1.` */
const PREFIX_TOKENS = 3;

/**
 * Tests event types against NATS subject patterns: `*` is one token, and a final `>` the rest. A
 * pattern may leave out `paddock.<service>.v1.`. With no patterns, every type passes.
 */
export function typeFilter(patterns: readonly string[] = []): (type: string) => boolean {
  const wanted = patterns.map((pattern) => {
    // Every type has an entity and a verb, so a lone word could never match.
    if (PATTERN.test(pattern) && /[.>]/.test(pattern)) return pattern.split(".");
    throw new UsageError(
      `${JSON.stringify(pattern)} is not a pattern of event types: write one like lease.granted or lease.*`,
    );
  });
  return (type) => {
    const tokens = type.split(".");
    const short = tokens.slice(PREFIX_TOKENS);
    return wanted.length === 0 || wanted.some((one) => matches(one, tokens) || matches(one, short));
  };
}

function matches(pattern: readonly string[], tokens: readonly string[]): boolean {
  const fits =
    pattern.at(-1) === ">" ? tokens.length >= pattern.length : tokens.length === pattern.length;
  return fits && pattern.every((part, at) => part === "*" || part === ">" || part === tokens[at]);
}
