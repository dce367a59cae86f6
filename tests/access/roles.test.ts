import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fromBinary } from "@bufbuild/protobuf";
import { FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import { descriptorSetBase64 } from "@paddock/api/descriptors";
import { expect, test } from "vitest";
import { ROOT } from "../../scripts/build/root.ts";
import { powersOf, ROLE_NAMES, rpcsIn } from "./declared.ts";

const SERVICES = join(ROOT, "services");
const REQUIREMENTS = readFileSync(join(ROOT, "libs/runtime/src/access/requirements.ts"), "utf8");

/** These functions ask on behalf of each service that calls them. */
const requirementsCalledBy = (source: string): string[] =>
  [...REQUIREMENTS.matchAll(/^export (?:async )?function (\w+).*?^\}$/gms)]
    .filter(([, name]) => source.includes(`${name}(`))
    .map(([text]) => text);

const declared = fromBinary(FileDescriptorSetSchema, Buffer.from(descriptorSetBase64, "base64"))
  .file.filter((file) => file.package.startsWith("paddock."))
  .flatMap(rpcsIn)
  .map(({ needs }) => needs);

/** What handlers and HTTP routes ask for, read from the source. */
const asked = readdirSync(SERVICES).flatMap((service) =>
  readdirSync(join(SERVICES, service, "src"), { recursive: true, encoding: "utf8" })
    .filter((path) => /(?<!\.test)\.ts$/.test(path))
    .map((path) => readFileSync(join(SERVICES, service, "src", path), "utf8"))
    .flatMap((source) => [source, ...requirementsCalledBy(source)])
    .flatMap((source) => [...source.matchAll(/\{\s+resource: "(\w+)",\s+verb: "(\w+)"/g)])
    .map(([, resource, verb]) => `${service}.paddock.dev ${resource} ${verb}`),
);

const checked = new Set([...declared, ...asked, "paddock.dev metrics get"]);
const granted = new Set(ROLE_NAMES.filter((role) => role !== "admin").flatMap(powersOf));

test("no role grants a permission that nothing checks", () => {
  expect([...granted].filter((power) => !checked.has(power))).toEqual([]);
});

test("each permission that is checked is in some role narrower than admin", () => {
  expect([...checked].filter((power) => !granted.has(power))).toEqual([]);
});

test("admin covers every API group", () => {
  const everything = new Set([...checked].map((power) => power.replace(/ .*/, " * *")));
  expect(new Set(powersOf("admin"))).toEqual(everything);
});

test("a viewer only reads, and reads all but traces", () => {
  const reads = [...checked].filter((power) => / (get|list|watch|check)$/.test(power));
  expect(new Set([...powersOf("viewer"), "console.paddock.dev traces get"])).toEqual(
    new Set(reads),
  );
});

test("a user acts for nobody else, and an operator neither claims nor runs as another", () => {
  const forOthers = / (manage|revoke|charge|delegate)$/;
  expect(powersOf("user").filter((power) => forOthers.test(power))).toEqual([]);
  const forServices = /claims (?!list)|delegate|admissionreviews/;
  expect(powersOf("operator").filter((power) => forServices.test(power))).toEqual([]);
});
