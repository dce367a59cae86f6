// The limits that more than one service, or a service and its clients, must agree on. A service's
// own are in its `domain/limits.ts`. Each comment becomes a row of docs/reference/limits.md.
// Once released, a limit may be raised and never lowered.

const KIB = 2 ** 10;
const MIB = 2 ** 20;

// Calls

/** A gRPC request, once it is unpacked */
export const LARGEST_REQUEST_BYTES = 64 * MIB;
/** Values in one gRPC request, in its JSON together, or in one YAML document */
export const MOST_VALUES = 5_000_000;
/** Items in a page of a list. A larger `page_size` is lowered. */
export const MOST_PAGE_ITEMS = 1000;
/** A page of a list, which ends early to stay within what gRPC clients accept by default */
export const LARGEST_PAGE_BYTES = 4 * MIB;
/** A reply that the SDK accepts. Only a lease with much user data is larger than a page. */
export const LARGEST_REPLY_BYTES = 512 * MIB;
/** An HTTP request's URL and headers together */
export const LARGEST_HEADERS_BYTES = 256 * KIB;
/** The body of an HTTP request, the reply of a hook or a plugin's peer, and a step's output */
export const LARGEST_BODY_BYTES = 8 * MIB;
/** Values in the JSON of one of those, but for a webhook's */
export const MOST_BODY_VALUES = 200_000;
/** The time to send an HTTP request */
export const LONGEST_UPLOAD_MS = 300_000;
/** An event's body. A larger one is replaced by `{"truncated": true}`. */
export const LARGEST_EVENT_BYTES = 256 * KIB;
/** A reply of the API server, such as a page of 500 objects, or one event of a watch */
export const LARGEST_CLUSTER_REPLY_BYTES = 256 * MIB;

// Fields

/** Characters in an id, owner, worker, user, lease type, state or claim's name */
export const LONGEST_NAME = 512;
/** A claim's name in UTF-8, since with its owner it is a key in the database */
export const LARGEST_CLAIM_NAME_BYTES = KIB;
/** Characters in a reason, a failure, a `ref`, a vertex's id or a file's path */
export const LONGEST_NOTE = 4096;
/** Characters in a request's selector, and in any of its texts that has no other limit */
export const LONGEST_TEXT = 16_384;
/** Labels, taints or amounts of one thing */
export const MOST_ENTRIES = 256;
/** Claims in one call, and items in any list or map that has no other limit */
export const MOST_ITEMS = 1000;
/** Nodes that one request names */
export const MOST_NODES = 50_000;
/** A pool's size, and the count of a reservation or a demand */
export const LARGEST_COUNT = 100_000;
/** Claims that one service holds */
export const MOST_CLAIMS = 100_000;
/** A duration, as in Go */
export const LONGEST_DURATION_MS = 2 ** 63 / 1e6;
/** Characters in a quantity */
export const LONGEST_QUANTITY = 128;

// Files and manifests

/** A config, token file or kubeconfig; the files of one `-f`; one object of a dump */
export const LARGEST_FILE_BYTES = 64 * MIB;
/** A file that holds a key, a token or certificates, and what a token command prints */
export const LARGEST_CREDENTIAL_BYTES = MIB;
/** Characters in a token */
export const LONGEST_TOKEN = 15_000;
/** Levels of nesting in YAML or JSON */
export const DEEPEST_NESTING = 100;
/** Errors that are listed for one file, and likewise warnings */
export const MOST_PROBLEMS = 1000;
/** Characters that all of a file's YAML aliases stand for, with 16 more for each value */
export const LONGEST_ALIAS_EXPANSION = 32_000_000;
/** One object as JSON, as in the API server */
export const LARGEST_OBJECT_BYTES = 3 * MIB;
/** Objects in a set, a graph or a quota check */
export const MOST_OBJECTS = 100_000;
/** Their JSON together */
export const LARGEST_SET_BYTES = 60 * MIB;
/** The JSON of a lease step's bundle, or of a maintenance request's */
export const LARGEST_BUNDLE_BYTES = MIB;
/** Objects in such a bundle */
export const MOST_BUNDLE_OBJECTS = 1000;
/** Characters in one line of a backup, once it is unpacked */
export const LONGEST_BACKUP_LINE = 2 ** 28;

// CEL conditions

/** Characters in one */
export const LONGEST_CONDITION = 2048;
/** Loops within each other */
export const DEEPEST_CONDITION_LOOPS = 2;
/** The time to parse or evaluate one, by the wall clock */
export const LONGEST_CONDITION_MS = 1000;

/** The one wording for too much of something. It follows the thing's name. */
export function pastLimit(amount: number, most: number, unit: string): string {
  return `has ${amount} ${unit}, and the limit is ${most}`;
}

export function sizeProblem(amount: number, most: number, unit: string): string | undefined {
  return amount > most ? pastLimit(amount, most, unit) : undefined;
}

/** For what is not read to its end, so that its size is not known. */
export function overLimit(most: number, unit: string): string {
  return `has more than the limit of ${most} ${unit}`;
}

/** What is wrong with one line of text, if anything is. */
export function textProblem(text: string, longest = LONGEST_NAME): string | undefined {
  if (text.length > longest) return pastLimit(text.length, longest, "characters");
  return /\p{Cc}/u.test(text) ? "must not hold control characters" : undefined;
}

/** Why a service stores no more of something. `total` counts those that were asked for. */
export function noRoomFor(things: string, total: number, most: number, remedy: string): string {
  return `that would make ${total} ${things}, and the limit is ${most}: ${remedy}`;
}
