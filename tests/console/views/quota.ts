import { cleanUp } from "@paddock/testing";
import { expect, test } from "vitest";
import { paddock, page } from "../scene.ts";
import { expectAccessible, row, search, see, seeNo, visit } from "../steps.ts";

const GPU_NODES = "leases.paddock.dev/gpu-node";
const tree = () => page.getByRole("table", { name: "Quota tree" });
const branch = (name: string) =>
  tree()
    .locator("tbody")
    .filter({ has: page.getByRole("link", { name, exact: true }) });

async function claim(name: string, namespace: string, count: number): Promise<boolean> {
  const claims = [{ name, namespace, amounts: { [GPU_NODES]: String(count) } }];
  const { results } = await paddock.quota.putClaims({ owner: "lab", claims });
  cleanUp(async () => {
    await paddock.quota.releaseClaims({ owner: "lab", names: [name] });
  });
  return results[0]!.granted;
}

test("the tree shows use, the limit that binds, denials, and what fills a quota", async () => {
  await visit("/quota");
  await see("0 of 2", branch("team-a"));
  expect(await claim("first", "team-a", 2)).toBe(true);
  expect(await claim("shared", "org", 3)).toBe(true);
  await see("None left", branch("team-a"));
  // It has used none of its 4, but its parent has only 1 left.
  await see("1 left", branch("team-b"));
  await see("org/quota", branch("team-b"));

  expect(await claim("second", "team-a", 1)).toBe(false);
  await see(`${GPU_NODES}: 1 more, with 2 of 2 used`, row("claim/lab/second"));
  await expectAccessible();

  await search("team-a");
  await seeNo("team-b", tree());
  await see("5 of 6", branch("org"));
  await branch("team-a").getByRole("link", { name: "team-a", exact: true }).click();
  expect(page.url()).toMatch(/\/quota\/team-a$/);
  await see(
    "org/quota",
    page.getByRole("table", { name: "Binding limits" }).locator("tr", { hasText: "pods" }),
  );
  await see(`team-a holds ${GPU_NODES}=2`, page.locator(".why"));
  await see("Refused", row("claim/lab/second"));
  await expectAccessible();

  await paddock.quota.releaseClaims({ owner: "lab", names: ["first"] });
  await seeNo("Why it cannot grow");
  await visit("/quota/nonesuch");
  await see("Not found");
});
