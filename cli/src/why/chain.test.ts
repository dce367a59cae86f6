import { expect, test } from "vitest";
import { draw, explain } from "./chain.ts";

const by = (ref, message = "waits") => ({ reason: "R", message, ref });

async function drawn(findings) {
  const look = async (ref) => {
    if (findings[ref] instanceof Error) throw findings[ref];
    return findings[ref] && { summary: "is stuck", blockers: findings[ref] };
  };
  return draw(await explain("lease/1", await look("lease/1"), look)).join("\n");
}

test("follows each blocker to its end, and goes round no circle", async () => {
  const text = await drawn({
    "lease/1": [by("node/a")],
    "node/a": [by("budget/zone"), by("lease/1")],
    "budget/zone": [by("pdb/shop/web", "a\u001b[2J")],
  });
  expect(text).toBe(`lease/1 is stuck
└─ waits [R]
   node/a is stuck
   ├─ waits [R]
   │  budget/zone is stuck
   │  └─ a\\u001b[2J [R, pdb/shop/web]
   └─ waits [R, lease/1]`);
});

test("a service that is down ends only its own branch, and a crowd is counted", async () => {
  const text = await drawn({
    "lease/1": ["pool/gpu", "", "", "", ""].map((ref) => by(ref)),
    "pool/gpu": new Error("capacity is unreachable"),
  });
  expect(text).toContain("pool/gpu could not be looked up: capacity is unreachable");
  expect(text).toMatch(/└─ and 2 more$/);
});
