import { systemClock } from "@paddock/runtime";
import { expect, test } from "vitest";
import { forestOf, subnamespace } from "../domain/hierarchy/testing.ts";
import { admitNamespace, labelNamespace } from "./admit-namespace.ts";

test("with the store down, only the validating webhook stops a new child", async () => {
  const reviewing = {
    cluster: { clock: systemClock },
    view: { forest: forestOf("org") },
    store: { read: () => Promise.reject(new Error("the store is down")) },
  };
  const user = { username: "root", groups: ["system:masters"] };
  const request = { name: "a", object: subnamespace("a", "org"), user };
  const call = { signal: new AbortController().signal };
  expect(await labelNamespace(reviewing)(request, call)).toMatchObject({ allowed: true });
  await expect(admitNamespace(reviewing)(request, call)).rejects.toThrow("the store is down");
});
