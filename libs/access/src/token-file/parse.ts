import { type Field, type Parsed, Problems, readConfig } from "@paddock/documents";
import { digestOf, isReservedName } from "@paddock/runtime";
import { type RoleName, ROLES } from "../roles.ts";
import { isRoleName } from "../rules.ts";
import { type Entry, Users } from "./users.ts";

const SHORTEST_TOKEN = 16;
const NAMESPACE = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;
const ENTRY_KEYS = [
  "name",
  "group",
  "token",
  "tokenSha256",
  "groups",
  "roles",
  "namespaces",
] as const;

/** No problem that it reports repeats a value, since any of them might be a misplaced token. */
export function parseTokenFile(bytes: Uint8Array, file: string): Parsed<Users> {
  const problems = new Problems(file);
  const users = readConfig(bytes, problems, ["users"])?.keys(["users"], refuseKey)("users");
  if (users && !users.present) users.error("is missing: write [] for no users");
  const lineOfDigest = new Map<string, number>();
  const entries = (users?.items() ?? []).map((field) => {
    const entry = readEntry(field);
    if (entry.digest === undefined) return entry;
    const earlier = lineOfDigest.get(entry.digest);
    if (earlier) field.error(`has the same token as the entry on line ${earlier}`);
    lineOfDigest.set(entry.digest, field.line);
    return entry;
  });
  const { errors, warnings } = problems;
  return { ...(!problems.failed && { config: new Users(entries) }), errors, warnings };
}

function refuseKey(field: Field, message: string): void {
  field.error(message);
}

function readEntry(field: Field): Entry {
  const get = field.keys(ENTRY_KEYS, refuseKey);
  if (get("name").present === get("group").present) field.error("needs either name or group");
  const hasToken = get("token").present || get("tokenSha256").present;
  if (hasToken && get("group").present) field.error("a token belongs to a user, not to a group");
  if (!hasToken && get("groups").present) {
    get("groups").error("needs a token: a certificate or Kubernetes gives any other user's groups");
  }
  const name = readName(get("name"));
  if (name !== undefined && isReservedName(name)) get("name").error("is reserved for Paddock");
  return {
    name,
    group: readName(get("group")),
    digest: readDigest(get("token"), get("tokenSha256")),
    groups: readAll(get("groups"), readName),
    roles: readAll(get("roles"), readRole),
    namespaces: readAll(get("namespaces"), readNamespace),
  };
}

function readAll<T>(list: Field, read: (item: Field) => T | undefined): T[] {
  return list.items().flatMap((item) => (item.present ? read(item) : item.error("is empty")) ?? []);
}

function readName(field: Field): string | undefined {
  const name = field.text();
  if (name === undefined || /^\P{Cc}{1,256}$/u.test(name)) return name;
  return field.error("must be 1 to 256 characters, and hold no control character");
}

function readDigest(plain: Field, hashed: Field): string | undefined {
  if (plain.present && hashed.present) return hashed.error("give token or tokenSha256, not both");
  // A template whose variable was not set leaves this.
  for (const field of [plain, hashed]) if (field.node && !field.present) field.error("is empty");
  const digest = hashed.written();
  if (digest !== undefined) {
    return /^[\da-f]{64}$/i.test(digest)
      ? digest.toLowerCase()
      : hashed.error("must be 64 hexadecimal digits");
  }
  const token = plain.written();
  if (token === undefined) return undefined;
  if (!/^[!-~]*$/.test(token)) return plain.error("must be printable ASCII with no spaces");
  if (token.length >= SHORTEST_TOKEN) return digestOf(token);
  return plain.error(`needs at least ${SHORTEST_TOKEN} characters: try openssl rand -hex 32`);
}

function readRole(field: Field): RoleName | undefined {
  const role = field.text();
  if (role === "tenant") return field.error("is given by listing namespaces, not as a role");
  if (role === undefined || isRoleName(role)) return role;
  const known = Object.keys(ROLES).filter((name) => name !== "tenant");
  return field.error(`is not a role: choose from ${known.join(", ")}`);
}

function readNamespace(field: Field): string | undefined {
  const name = field.text();
  return name === undefined || NAMESPACE.test(name) ? name : field.error("is no namespace's name");
}
