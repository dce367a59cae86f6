/** The bounds on one input, so that no file can exhaust the memory or the stack. */
export const LIMITS = {
  bytes: 64 * 1024 * 1024,
  /** Lines, list items and commas in one document: the parser holds a record for each value. */
  partsPerDocument: 5_000_000,
  depth: 100,
  /** What all aliases stand for, in characters, with `valueWeight` more for each value. */
  aliasWeight: 32_000_000,
  valueWeight: 16,
  /** Errors, and likewise warnings, that are kept. */
  problems: 1000,
} as const;

export const TOO_LARGE = `is larger than ${LIMITS.bytes / 2 ** 20} MiB`;
export const TOO_DEEP = `is nested more than ${LIMITS.depth} levels deep`;
