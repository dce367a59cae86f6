import { readFileSync } from "node:fs";
import { leasingServer } from "@paddock/client/testing";
import { runPaddock, tempDir } from "@paddock/testing";
import { Command } from "commander";
import { expect, test } from "vitest";
import { sampleLeasingConfig } from "../dev/sample.ts";
import { addLeaseCommand } from "./command.ts";

/** These need a lease, a quarantine or a Boskos first. */
const NEEDS_MORE = /^(renew|reclaim|release|get|revoke|check-token|lift-quarantine|import|export) /;

function helpExamples() {
  let help = "";
  const program = new Command("paddock").configureOutput({ writeOut: (text) => (help += text) });
  addLeaseCommand(program);
  const [lease] = program.commands;
  for (const command of [lease, ...lease.commands]) command.outputHelp();
  const lines = [...help.matchAll(/^ {2}(?:id=\$\()?paddock lease ([^|\n]+)/gm)];
  return new Set(lines.map(([, line]) => line).filter((line) => !NEEDS_MORE.test(line)));
}

test("the examples in the help work on the sandbox's fleet", async () => {
  const config = readFileSync(sampleLeasingConfig(tempDir()), "utf8");
  const { address, leasing } = await leasingServer({ config });
  const examples = helpExamples();
  expect(examples.size).toBeGreaterThan(10);
  for (const line of examples) {
    const words = line.match(/'[^']*'|\S+/g).map((word) => word.replaceAll("'", ""));
    const env = { PADDOCK_SERVER: address };
    const { code, stderr } = await runPaddock(["lease", ...words], { env });
    expect(code, `${line}: ${stderr}`).toBe(0);
    for (const { id, owner } of (await leasing.listLeases()).leases) {
      if (owner !== "paddock") await leasing.releaseLease({ id, state: "free" });
    }
  }
});
