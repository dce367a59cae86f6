import { createHash } from "node:crypto";
import { formatProblem } from "@paddock/documents";
import { savedYaml } from "@paddock/testing";
import { expect, test } from "vitest";
import { parseTokenFile } from "./parse.ts";

const TOKEN = "correct-horse-battery";
const parse = (text) => parseTokenFile(Buffer.from(text), "users.yaml");

const users = parse(`
users:
  - { name: ann, token: ${TOKEN}, groups: [dev], roles: [viewer] }
  - { name: ann, token: 00000000000000000007, namespaces: [team-a] }
  - name: ci
    tokenSha256: ${createHash("sha256").update("of-ci").digest("hex").toUpperCase()}
  - { name: leasing, roles: [leasing-service] }
  - { group: dev, roles: [user], namespaces: [shared] }
`).config!;

test("a token names its user, whether it is written out or hashed", () => {
  expect(users.identify(TOKEN)).toEqual({ name: "ann", groups: ["dev"] });
  expect(users.identify("00000000000000000007")).toEqual({ name: "ann", groups: [] });
  expect(users.identify("of-ci")?.name).toBe("ci");
  for (const token of ["", "ann", TOKEN.slice(1)]) expect(users.identify(token)).toBeUndefined();
});

test.each(
  savedYaml(`users:
- { name: ann, token: ${TOKEN}, groups: [dev] }
- { group: dev, roles: [viewer] }`),
)("reads a file %s", (_, bytes) => {
  const { config } = parse(bytes);
  expect(config.identify(TOKEN)).toEqual({ name: "ann", groups: ["dev"] });
  expect(config.allows(config.identify(TOKEN), leases("list"))).toBe(true);
});

const leases = (verb, namespace?) => ({
  group: "leasing.paddock.dev",
  resource: "leases",
  verb,
  namespace,
});
const claims = (name) => ({ group: "quota.paddock.dev", resource: "claims", verb: "manage", name });

test.each([
  ["its own role", "ann", [], leases("list"), true],
  ["no more than its role", "ann", [], leases("create"), false],
  ["its group's role", "bob", ["dev"], leases("create"), true],
  ["nothing of a group that shares its name", "dev", [], leases("create"), false],
  ["nothing of a user that shares its group's name", "bob", ["ann"], leases("list"), false],
  ["charge in its namespace", "ann", [], leases("charge", "team-a"), true],
  ["charge in its group's namespace", "bob", ["dev"], leases("charge", "shared"), true],
  ["no charge elsewhere", "ann", [], leases("charge", "team-b"), false],
  ["no charge across the cluster", "ann", [], leases("charge"), false],
  ["nothing else in its namespace", "ann", [], leases("manage", "team-a"), false],
  ["a permission for one name", "leasing", [], claims("paddock-leasing"), true],
  ["that permission for no other", "leasing", [], claims("ci"), false],
  ["that permission not for all", "leasing", [], claims(undefined), false],
])("a caller has %s", (_rule, name, groups, permission, allowed) => {
  expect(users.allows({ name, groups }, permission)).toBe(allowed);
});

test.each([
  ["{ roles: [user] }", "users[0]: needs either name or group"],
  [`{ group: a, token: ${TOKEN} }`, "a token belongs to a user"],
  ["{ name: a, groups: [b] }", "groups: needs a token"],
  ["{ name: local }", "name: is reserved"],
  ['{ name: "paddock:leasing" }', "name: is reserved"],
  ["{ name: a, token: horse }", "needs at least 16 characters"],
  ["{ name: a, token: }", "token: is empty"],
  [`{ name: a, token: "${TOKEN} " }`, "printable ASCII with no spaces"],
  [`{ name: a, tokenSha256: ${TOKEN} }`, "must be 64 hexadecimal digits"],
  [`{ name: a, token: ${TOKEN}, tokenSha256: ab }`, "not both"],
  [`{ name: a, token: ${TOKEN} }, { name: b, token: ${TOKEN} }`, "users[1]: has the same token"],
  [`{ name: a, roles: [${TOKEN}] }`, "roles[0]: is not a role: choose from viewer, user"],
  ["{ name: a, roles: [constructor] }", "is not a role"],
  ["{ name: a, roles: [tenant] }", "is given by listing namespaces"],
  ["{ name: a, role: [user] }", 'did you mean "roles"?'],
  ['{ name: a, namespaces: ["*"] }', "is no namespace's name"],
  [`{ name: a, token: "${TOKEN}`, "users.yaml:1"],
])("refuses %s, and repeats no token", (entries, problem) => {
  const { config, errors } = parse(`users: [${entries}]`);
  const report = errors.map(formatProblem).join("\n");
  expect(config).toBeUndefined();
  expect(report).toContain(problem);
  expect(report).not.toContain("horse");
});

test("a file that was cut short does not lock everyone out, but an empty list does", () => {
  for (const text of ["", "users:\n"]) expect(parse(text).config).toBeUndefined();
  expect(parse("users: []").errors).toEqual([]);
});
