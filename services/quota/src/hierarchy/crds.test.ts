import { readdirSync, readFileSync } from "node:fs";
import { loadAll } from "js-yaml";
import { expect, test } from "vitest";
import { CRDS, ROLES } from "./crds.ts";

test("deploy/crds holds what the service installs", () => {
  const dir = new URL("../../../../deploy/crds/", import.meta.url);
  const files = readdirSync(dir).toSorted();
  const objects = files.flatMap((file) => loadAll(readFileSync(new URL(file, dir), "utf8")));
  expect(objects).toEqual(expect.arrayContaining([...CRDS, ...ROLES]));
});
