import { durationFromMs } from "@paddock/api/common";
import { DynamicType, Resource } from "@paddock/api/leasing";
import { type Field, type Problem, Problems, quote, readObjects } from "@paddock/documents";
import {
  countsOf,
  readCount,
  readLifespanMs,
  readNeeds,
  readResourceName,
  readWord,
  required,
} from "@paddock/leasing/config";
import { LIMITS } from "@paddock/leasing/limits";
import { API_VERSION, type Fleet, LIFE_CYCLE_KIND, RESOURCE_KIND } from "./fleet.ts";

export interface ReadFleet {
  /** Set when there are no errors. */
  readonly fleet?: Fleet;
  readonly errors: Problem[];
  readonly warnings: Problem[];
}

/** Reads what `kubectl get resources,dynamicresourcelifecycles` prints as YAML or JSON. */
export function fromBoskos(bytes: Uint8Array, file: string): ReadFleet {
  const problems = new Problems(file);
  const fleet: Fleet = { resources: [], dynamicTypes: [] };
  const nameLines = new Map<string, number>();
  const namespaces = new Set<string>();

  // Two lists joined without `---` repeat `items`, and the first would be lost.
  for (const object of readObjects(bytes, problems, { uniqueKeys: true })) {
    const kind = readKind(object);
    if (kind === undefined) continue;
    const metadata = section(object, "metadata");
    checkNamespace(metadata.get("namespace"), namespaces);

    const nameField = metadata.get("name");
    const name = readResourceName(nameField) ?? "";
    const firstLine = nameLines.get(`${kind}/${name}`);
    if (firstLine === undefined) nameLines.set(`${kind}/${name}`, nameField.line);
    else if (name !== "") nameField.error(`"${name}" is already listed on line ${firstLine}`);

    if (kind === RESOURCE_KIND) fleet.resources.push(readResource(name, object));
    else fleet.dynamicTypes.push(readLifeCycle(name, section(object, "spec")));
  }

  // A kubectl that failed, or looked in the wrong namespace, must not end a standby.
  if (nameLines.size === 0 && !problems.failed) {
    problems.error(1, "", "holds no objects: did kubectl succeed, and in Boskos' namespace?");
  }
  const { errors, warnings } = problems;
  return problems.failed ? { errors, warnings } : { fleet, errors, warnings };
}

function readKind(object: Field): typeof RESOURCE_KIND | typeof LIFE_CYCLE_KIND | undefined {
  const kind = object.get("kind").scalar?.value;
  if (typeof kind !== "string") {
    return object.error(
      "has no kind, so it may be cut short: give the whole of an export, or of kubectl get -o yaml",
    );
  }
  if (kind !== RESOURCE_KIND && kind !== LIFE_CYCLE_KIND) {
    const wanted = `${RESOURCE_KIND} or ${LIFE_CYCLE_KIND}`;
    return object.get("kind").error(`must be ${wanted}, not ${quote(kind)}`);
  }
  const apiVersion = object.get("apiVersion");
  if (apiVersion.scalar?.value !== API_VERSION) apiVersion.error(`must be ${API_VERSION}`);
  return kind;
}

function section(parent: Field, key: string): Field {
  const field = parent.get(key);
  field.expectMap();
  return field;
}

/** Each namespace is another Boskos' fleet. Every extra one is reported once. */
function checkNamespace(field: Field, namespaces: Set<string>): void {
  const namespace = field.written();
  if (!namespace || namespaces.has(namespace)) return;
  const [first] = namespaces;
  namespaces.add(namespace);
  if (first) field.error(`is ${quote(namespace)} after ${quote(first)}: import one namespace`);
}

function readResource(name: string, object: Field): Resource {
  const status = section(object, "status");
  const owner = readWord(status.get("owner"));
  return {
    ...Resource.create({
      name,
      type: readWord(required(section(object, "spec").get("type"))),
      state: readWord(status.get("state")) ?? (owner ? "busy" : "free"),
      owner,
      updateTime: readTime(status.get("lastUpdate")),
      expireTime: readTime(status.get("expirationDate")),
    }),
    userData: readUserData(status.get("userData")),
  };
}

function readLifeCycle(name: string, spec: Field): DynamicType {
  const config = section(spec, "config");
  const lifespanMs = readLifespanMs(spec.get("lifespan"));
  return DynamicType.create({
    name,
    initialState: readWord(spec.get("state")) ?? "free",
    minCount: readCount(spec.get("min-count")),
    maxCount: readCount(spec.get("max-count")),
    lifespan: lifespanMs === undefined ? undefined : durationFromMs(lifespanMs),
    needs: countsOf(readNeeds(spec.get("needs"))),
    configType: config.get("type").text(),
    configContent: config.get("content").text(),
  });
}

/** A problem names neither a key nor a value of user data. */
function readUserData(field: Field): Record<string, string> {
  let bytes = 0;
  const pairs = field.entries().flatMap(([key, value]): [string, string][] => {
    if (!value.present) return [];
    if (!value.scalar) return field.error(`the value on line ${value.line} must be text`) ?? [];
    const pair: [string, string] = [key.written() ?? "", value.written() ?? ""];
    bytes += Buffer.byteLength(pair.join(""));
    return [pair];
  });
  if (bytes > LIMITS.userDataBytes) field.error(`must be at most ${LIMITS.userDataBytes} bytes`);
  return Object.fromEntries(pairs);
}

const RFC_3339 = /^(\d{4}-\d\d-\d\d)[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)$/;

function readTime(field: Field): Date | undefined {
  const text = field.written();
  if (!text) return undefined;
  const [, day] = RFC_3339.exec(text) ?? [];
  const time = new Date(text.replace(" ", "T"));
  // Date would read the 31st of February as a day in March.
  if (day && !Number.isNaN(time.getTime()) && new Date(day).toISOString().startsWith(day)) {
    return time;
  }
  return field.error("must be a time such as 2030-01-31T09:00:00Z");
}
