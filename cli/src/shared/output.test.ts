import { expect, test } from "vitest";
import { printable, table, toJson } from "./output.ts";
import { StatusLine } from "./status-line.ts";

const UNRULY = "a\n\u001b[2J\u009b\u202eé";

test("escapes what would steer a terminal, and nothing else", () => {
  expect(printable(UNRULY)).toBe("a\\n\\u001b[2J\\u009b\\u202eé");
  expect(toJson([UNRULY], 1)).toBe('[\n "a\\n\\u001b[2J\\u009b\\u202eé"\n]');
});

test("aligns a table, marks empty cells, and says when there is nothing", () => {
  const rows = [
    ["a\tb", 0],
    [undefined, ""],
  ];
  expect(table(["X", "Y"], rows)).toBe("X     Y\na\\tb  0\n-     -");
  expect(table(["X"], [], "No rows.")).toBe("No rows.");
});

test.for([
  { isTTY: false, want: "one\ntwo is long\n" },
  { isTTY: true, want: "\r\u001b[Kone\r\u001b[Ktwo i\r\u001b[K" },
])("shows each change of status once (terminal: $isTTY)", ({ isTTY, want }) => {
  let written = "";
  const line = new StatusLine({ isTTY, columns: 6, write: (text) => (written += text) }, "xterm");
  for (const text of ["one", "one", "two is long"]) line.show(text);
  line.clear();
  expect(written).toBe(want);
});
