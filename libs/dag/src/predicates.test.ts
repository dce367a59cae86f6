import { expect, test } from "vitest";
import { isDeleting, isOwnerOf, isPaused, isStatusUpdating, isUpdating, Scheme } from "./index.ts";

const objectOf = (apiVersion, kind, generation, status) => ({
  apiVersion,
  kind,
  metadata: { name: "x", generation },
  status,
});
const scheme = new Scheme().add(
  { apiVersion: "x.io/v1", kind: "Observer", observesGeneration: true },
  { apiVersion: "x.io/v1", kind: "Plain", observesGeneration: false },
);

test.each([
  ["apps/v1", "Deployment", 2, { observedGeneration: 1 }, true],
  ["apps/v1", "Deployment", 2, { observedGeneration: 2 }, false],
  ["apps/v1", "Deployment", 1, {}, true],
  ["apps/v1", "Deployment", undefined, undefined, false],
  ["batch/v1", "Job", 1, {}, false],
  ["x.io/v2", "Observer", 1, undefined, true],
  ["x.io/v1", "Plain", 1, undefined, false],
  ["x.io/v1", "Unknown", 2, { observedGeneration: 1 }, true],
])(
  "%s %s at generation %s with status %j: updating is %s",
  (apiVersion, kind, generation, status, updating) => {
    const object = objectOf(apiVersion, kind, generation, status);
    expect([isUpdating(object, scheme), isStatusUpdating(object, scheme)]).toEqual([
      updating,
      !updating,
    ]);
  },
);

test("an unknown type with no observed generation is not guessed at", () => {
  expect(() => isUpdating(objectOf("x.io/v1", "Observer", 1))).toThrow("scheme.add()");
});

test("an object that is being deleted is not status-updating", () => {
  const object = { apiVersion: "v1", kind: "Pod", metadata: { deletionTimestamp: new Date(0) } };
  expect([isDeleting(object), isStatusUpdating(object)]).toEqual([true, false]);
  expect(isDeleting({ metadata: { deletionTimestamp: null } })).toBe(false);
});

test("upstream fault 10: only a true spec.paused pauses, and an unset one is no error", () => {
  const specs = [
    { paused: true },
    { paused: false },
    { paused: null },
    { paused: "true" },
    {},
    null,
    undefined,
  ];
  expect(specs.filter((spec) => isPaused({ spec }))).toEqual([{ paused: true }]);
});

test.each([
  ["the owner itself", {}, {}, true],
  ["another version", { apiVersion: "x.io/v2" }, {}, true],
  ["a cluster-scoped owner", {}, { namespace: undefined }, true],
  ["a namesake with another UID", {}, { uid: "u2" }, false],
  ["one that was never stored", {}, { uid: undefined }, false],
  ["another namespace", {}, { namespace: "other" }, false],
  ["another name", {}, { name: "other" }, false],
  ["another group", { apiVersion: "y.io/v1" }, {}, false],
  ["another kind", { kind: "Other" }, {}, false],
])("upstream fault 9: isOwnerOf, for %s", (_, type, metadata, owns) => {
  const reference = { apiVersion: "x.io/v1", kind: "Site", name: "s", uid: "u1" };
  const owner = {
    apiVersion: "x.io/v1",
    kind: "Site",
    ...type,
    metadata: { name: "s", namespace: "shop", uid: "u1", ...metadata },
  };
  expect(isOwnerOf(owner, { metadata: { namespace: "shop", ownerReferences: [reference] } })).toBe(
    owns,
  );
});
