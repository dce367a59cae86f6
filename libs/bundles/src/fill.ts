// `${paddock.name}` in a manifest. Values go into parsed strings, so none can add or end a field,
// and the prefix leaves a shell's own `${…}` alone. This module is pure.

/** `$${paddock.…}` stands for the text itself. It matches an unclosed one too, so as to scan once. */
const PLACEHOLDER = /\$(\$?)\{paddock\.([^}]*)(\}?)/g;
const LABELS = "labels.";

/** What a bundle is run for: a leased resource, or a node under maintenance. */
export interface Subject {
  readonly name: string;
  /** Of the step's lease, or of the maintenance request. */
  readonly id: string;
  readonly labels: Readonly<Record<string, string>>;
}

/** One object as JSON text, and where it was written. */
export interface BundleManifest {
  readonly json: string;
  readonly source?: { readonly file: string; readonly line: number } | undefined;
}

/** One line for each placeholder that no subject could fill. */
export function placeholderProblems(manifests: readonly BundleManifest[]): string[] {
  const problems = new Set<string>();
  for (const manifest of manifests) {
    substitute(manifest, (key, isClosed) => {
      if (!isClosed) {
        problems.add(`${placeOf(manifest)}\${paddock.${shortened(key)} has no }`);
      } else if (key !== "name" && key !== "id" && !key.startsWith(LABELS)) {
        const known = "${paddock.name}, ${paddock.id} and ${paddock.labels.KEY}";
        problems.add(`${placeOf(manifest)}\${paddock.${shortened(key)}} is not one of ${known}`);
      }
      return "";
    });
  }
  return [...problems];
}

/** Throws if the subject lacks a label that a manifest names. */
export function fillBundle(
  manifests: readonly BundleManifest[],
  subject: Subject,
): BundleManifest[] {
  const values = new Map([
    ...Object.entries(subject.labels).map(([key, value]) => [LABELS + key, value] as const),
    ["name", subject.name],
    ["id", subject.id],
  ]);
  return manifests.map((manifest) => {
    const json = substitute(manifest, (key, isClosed) => {
      const value = isClosed ? values.get(key) : undefined;
      if (value !== undefined) return value;
      throw new Error(
        `${placeOf(manifest)}${subject.name} has no value for \${paddock.${shortened(key)}}`,
      );
    });
    return { json, source: manifest.source };
  });
}

function substitute(
  { json }: BundleManifest,
  valueOf: (key: string, isClosed: boolean) => string,
): string {
  const inText = (text: string): string =>
    text.replace(PLACEHOLDER, (whole, escape: string, key: string, end: string) =>
      escape ? whole.slice(1) : valueOf(key, end !== ""),
    );
  const revive = (_: string, value: unknown): unknown => {
    if (typeof value === "string") return inText(value);
    if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, each]) => [inText(key), each]));
  };
  return JSON.stringify(JSON.parse(json, revive));
}

/** After a missing brace comes the rest of the value, which may be a script or a secret. */
function shortened(key: string): string {
  const [start = ""] = /^[\w./-]{0,330}/.exec(key) ?? [];
  return start === key ? key : `${start}…`;
}

function placeOf({ source }: BundleManifest): string {
  return source ? `${source.file}:${source.line}: ` : "";
}
