import fc from "fast-check";
import { expect, test } from "vitest";
import { dnsLabelProblem, labelKeyProblem, labelValueProblem, subdomainProblem } from "./index.ts";

test("a subdomain is dot-separated parts that start and end with a letter or digit", () => {
  const isPart = (part) => /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/.test(part);
  const names = fc.string({ unit: fc.constantFrom("a", "7", "-", ".", "A", "\n"), maxLength: 7 });
  fc.assert(
    fc.property(names, (name) => {
      expect(subdomainProblem(name) === undefined).toBe(name.split(".").every(isPart));
    }),
    { seed: 1, numRuns: 5000 },
  );
});

test("lengths are bounded", () => {
  expect(subdomainProblem("a".repeat(253))).toBeUndefined();
  expect(subdomainProblem("a".repeat(254))).toMatch("253");
  expect(labelValueProblem("a".repeat(63))).toBeUndefined();
  expect(labelValueProblem("a".repeat(64))).toMatch("63");
});

test.each(["zone", "A_b.c-9", "example.com/Zone"])("%s is a label key", (key) => {
  expect(labelKeyProblem(key)).toBeUndefined();
});

test.each(["", "/a", "a/", "a/b/c", "Example.com/a", "-a", "a b", "__proto__"])(
  "%j is not a label key",
  (key) => expect(labelKeyProblem(key)).toMatch("must"),
);

test("a label value may be empty, and has no prefix", () => {
  expect(labelValueProblem("")).toBeUndefined();
  expect(labelValueProblem("a/b")).toMatch("must hold only");
});

test("a DNS label is one part of a subdomain, of up to 63 characters", () => {
  for (const name of ["a", "7-b", "a".repeat(63)]) expect(dnsLabelProblem(name)).toBeUndefined();
  for (const name of ["", "a.b", "A", "-a", "a-", "a\n"]) {
    expect(dnsLabelProblem(name)).toMatch("must");
  }
  expect(dnsLabelProblem("a".repeat(64))).toBe("has 64 characters, and the limit is 63");
});
