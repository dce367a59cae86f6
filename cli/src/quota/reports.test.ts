import { Namespace } from "@paddock/api/quota";
import { expect, test } from "vitest";
import { drawTree } from "./reports.ts";

const at = (depth, name, childCount = 0, rest = {}) =>
  Namespace.fromPartial({ depth, name, childCount, ...rest });
const limiting = (hard, used = {}, rest = {}) => ({ name: "quota", hard, used, ...rest });

test("draws each tree with a line down to its last child, past the rows of quotas", () => {
  const drawn = drawTree([
    at(0, "org", 2, {
      quotas: [
        limiting({ pods: "50", memory: "2Gi" }, { pods: "25", memory: "1373741824" }),
        limiting(
          { pods: "2" },
          { pods: "3" },
          { name: "small", scopes: ["BestEffort"], audit: true },
        ),
      ],
    }),
    at(1, "a", 2),
    at(2, "a1", 0, { quotas: [limiting({ pods: "1", secrets: "0" })] }),
    at(2, "a2", 0, { state: "NAMESPACE_STATE_COUNTING" }),
    at(1, "b", 1, { quotas: [limiting({})] }),
    at(2, "b1", 0, { wantedParent: "gone" }),
    at(0, "old", 1, { state: "NAMESPACE_STATE_DELETED" }),
    at(1, "orphan"),
  ]);
  expect(`\n${drawn}\n`).toMatchInlineSnapshot(`
    "
    NAMESPACE                        QUOTA                      RESOURCE     USED   LIMIT  USE
    org                              quota                      memory       1.2Gi  2Gi    █████████████······· 63%
    │                                                           pods         25     50     ██████████·········· 50%
    │                                small (BestEffort; audit)  pods         3      2      ████████████████████ 150%
    ├─ a
    │  ├─ a1                         quota                      pods         0      1      ···················· 0%
    │  │                                                        secrets      0      0      ████████████████████ none allowed
    │  └─ a2 (counting)
    └─ b                             quota                      (no limits)
       └─ b1 (cannot be under gone)
    old (deleted)
    └─ orphan
    "
  `);
});

test("draws a subtree from the margin", () => {
  const lines = drawTree([at(3, "a", 2), at(4, "b", 1), at(5, "c"), at(4, "d")]).split("\n");
  expect(lines.slice(1)).toEqual(["a", "├─ b", "│  └─ c", "└─ d"]);
});

test("says how to start when there is no tree", () => {
  expect(drawTree([])).toContain("paddock quota --help");
});
