import { join } from "node:path";
import { environmentFor, obtainProgram } from "@paddock/sandbox";
import { type Browser, chromium } from "playwright-core";

/** Left to itself, Chromium calls its maker's servers. */
const OFFLINE = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--disable-quic",
  "--no-proxy-server",
  "--no-first-run",
];

export async function launchChromium(): Promise<Browser> {
  const installation = await obtainProgram("chromium");
  return chromium.launch({
    executablePath: join(installation.binDir, "chromium"),
    env: environmentFor(installation),
    args: [...OFFLINE, "--disable-gpu"],
  });
}
