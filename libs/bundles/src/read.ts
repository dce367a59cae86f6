import type { Manifest } from "@paddock/api/graph";
import { formatProblem, Problems, readInput, readObjects } from "@paddock/documents";
import { UsageError } from "@paddock/runtime/errors";
import {
  LARGEST_BUNDLE_BYTES,
  LARGEST_FILE_BYTES,
  LARGEST_OBJECT_BYTES,
  LARGEST_SET_BYTES,
  MOST_BUNDLE_OBJECTS,
  MOST_OBJECTS,
  sizeProblem,
} from "@paddock/runtime/limits";
import { type Findings, findFiles, type InputFile, readFile } from "./files.ts";
import { identify, keyOf } from "./object.ts";

const MIB = 2 ** 20;
const KIND_LINE = Buffer.from("\nkind: ");

export interface Limits {
  /** Of all the files together, which is known before any is parsed. */
  readonly fileBytes: number;
  readonly jsonBytes: number;
  readonly objects: number;
}

const LIMITS: Limits = {
  fileBytes: LARGEST_FILE_BYTES,
  jsonBytes: LARGEST_SET_BYTES,
  objects: MOST_OBJECTS,
};

export interface Bundle extends Findings {
  readonly manifests: Manifest[];
  /** The file and line of each object, by its key. */
  readonly places: Map<string, string>;
  /** The keys of the objects that may take their namespace from `-n`. */
  readonly defaulted: Set<string>;
}

/**
 * Reads the objects under some `-f` arguments, and finds all that is wrong with them at once.
 * `generatedNames` lets in those with only a `generateName`, for a caller that will not track them.
 */
export async function readBundle(
  paths: readonly string[],
  namespace = "default",
  limits = LIMITS,
  { generatedNames = false } = {},
): Promise<Bundle> {
  const { bundle, files, add } = startBundle(paths, namespace, limits, generatedNames);
  for (const found of files) {
    // A stream is slow to open, and only a file of unknown size needs its bound.
    add(found, found.size === undefined ? await readInput(found.path) : readFile(found, bundle));
  }
  return bundle;
}

/** For a config that names a file or folder. Unlike `readBundle` it throws nothing, and reads no pipe. */
export function readBundleSync(path: string): Bundle {
  const limits = {
    fileBytes: LARGEST_BUNDLE_BYTES,
    jsonBytes: LARGEST_BUNDLE_BYTES,
    objects: MOST_BUNDLE_OBJECTS,
  };
  try {
    const { bundle, files, add } = startBundle([path], "default", limits);
    for (const found of files) {
      if (found.size === undefined) bundle.errors.push(`${found.path}: is not a regular file`);
      else add(found, readFile(found, bundle));
    }
    return bundle;
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    return { ...emptyBundle(), errors: [error.message] };
  }
}

function emptyBundle(): Bundle {
  return { manifests: [], places: new Map(), defaulted: new Set(), errors: [], warnings: [] };
}

function startBundle(
  paths: readonly string[],
  namespace: string,
  limits: Limits,
  generatedNames = false,
) {
  const bundle = emptyBundle();
  const { places, defaulted } = bundle;
  const files = findFiles(paths, bundle);
  const fileBytes = allowance(limits.fileBytes, `${limits.fileBytes / MIB} MiB of files`);
  const jsonBytes = allowance(limits.jsonBytes, `${limits.jsonBytes / MIB} MiB of JSON`);
  const objects = allowance(limits.objects, `${limits.objects} objects`);
  const evidentObjects = allowance(limits.objects, `${limits.objects} objects`);
  for (const { size = 0 } of files) fileBytes(size);

  const add = (found: InputFile, input: { file: string; bytes: Uint8Array } | undefined): void => {
    if (!input) return;
    const { file, bytes } = input;
    if (found.size === undefined) fileBytes(bytes.length);
    evidentObjects(countKinds(bytes));
    const problems = new Problems(file);
    const countBefore = bundle.manifests.length;
    for (const object of readObjects(bytes, problems)) {
      objects(1);
      const identity = identify(object, generatedNames);
      if (!identity) continue;
      const { line } = object;
      const key = keyOf({ ...identity, namespace: identity.namespace || namespace });
      if (!identity.namespace && identity.kind !== "Namespace") defaulted.add(key);
      const earlier = identity.name && places.get(key);
      if (earlier) object.error(`is the same object as the one at ${earlier}`);
      else places.set(key, `${file}:${line}`);
      const json = JSON.stringify(object.json());
      const size = Buffer.byteLength(json);
      jsonBytes(size);
      const tooLarge = sizeProblem(size, LARGEST_OBJECT_BYTES, "bytes as JSON");
      if (tooLarge) object.error(tooLarge);
      bundle.manifests.push({ json, source: { file, line } });
    }
    // A failed export leaves such a file, and what it should have held would be pruned.
    if (bundle.manifests.length === countBefore && !problems.failed) {
      bundle.warnings.push(`${file}: holds no objects`);
    }
    bundle.errors.push(...problems.errors.map(formatProblem));
    bundle.warnings.push(...problems.warnings.map(formatProblem));
  };
  return { bundle, files, add };
}

/** Counts the usual kind of YAML document without parsing any, so that a refusal is quick. */
function countKinds({ buffer, byteOffset, byteLength }: Uint8Array): number {
  const text = Buffer.from(buffer, byteOffset, byteLength);
  let count = 0;
  for (let at = text.indexOf(KIND_LINE); at !== -1; at = text.indexOf(KIND_LINE, at + 1)) count++;
  return count;
}

/** Gives the function that spends it, which throws as soon as it is overdrawn. */
function allowance(most: number, inWords: string): (amount: number) => void {
  let spent = 0;
  return (amount) => {
    spent += amount;
    if (spent > most) throw new UsageError(`a set holds at most ${inWords}: split this one`);
  };
}
