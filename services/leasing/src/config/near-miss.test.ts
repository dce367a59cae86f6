import { expect, test } from "vitest";
import { STATE } from "../domain/states.ts";
import { stateWarning } from "./near-miss.ts";

test.each([
  ["Free", "free"],
  ["to-be-deleted", "toBeDeleted"],
  ["Drity", "dirty"],
  ["dirt", "dirty"],
  ["freee", "free"],
  ["cleening", "cleaning"],
])("%s is taken for a slip of %s", (typed, usual) => {
  expect(stateWarning(typed)).toContain(`did you mean "${usual}"?`);
});

test.each([...Object.values(STATE), "released", "cleaned", "ready", "used", "x"])(
  "%s gets no warning",
  (state) => expect(stateWarning(state)).toBeUndefined(),
);
