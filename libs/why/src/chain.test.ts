import { expect, test } from "vitest";
import { explain } from "./chain.ts";

const by = (ref) => ({ reason: "R", message: "waits", ref });
const followed = ({ ref, blockers }) => [
  ref,
  ...blockers.flatMap(({ because }) => (because ? followed(because) : [])),
];

async function explained(findings) {
  const look = async (ref) => {
    if (findings[ref] instanceof Error) throw findings[ref];
    return findings[ref] && { summary: "is stuck", blockers: findings[ref] };
  };
  return explain("lease/1", await look("lease/1"), look);
}

test("follows each blocker to its end, and goes round no circle", async () => {
  const explanation = await explained({
    "lease/1": [by("node/a")],
    "node/a": [by("budget/zone"), by("lease/1")],
    "budget/zone": [by("pdb/shop/web")],
  });
  expect(followed(explanation)).toEqual(["lease/1", "node/a", "budget/zone"]);
});

test("a service that is down ends only its own branch, and a crowd is counted", async () => {
  const { blockers, omitted } = await explained({
    "lease/1": ["pool/gpu", "node/a", "", "", ""].map((ref) => by(ref)),
    "pool/gpu": new Error("capacity is unreachable"),
    "node/a": [],
  });
  expect(blockers.map(({ because }) => because?.summary)).toEqual([
    "could not be looked up: capacity is unreachable",
    "is stuck",
    undefined,
  ]);
  expect(omitted).toBe(2);
});
