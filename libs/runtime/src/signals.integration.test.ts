import { eventually, startCommand } from "@paddock/testing";
import { expect, test } from "vitest";

const program = `
  import { untilSignalled } from ${JSON.stringify(new URL("signals.ts", import.meta.url))};
  setInterval(() => {}, 1000);
  untilSignalled().then((name) => console.log("stopping on", name));
  console.log("running");
`;

test("the first signal asks for a stop, and the second ends the process", async () => {
  const node = [process.execPath, "--import", "tsx", "--input-type=module"];
  const child = await startCommand([...node, "--eval", program]);
  await eventually(() => expect(child.stdout()).toContain("running"));
  child.signal("SIGTERM");
  await eventually(() => expect(child.stdout()).toContain("stopping on SIGTERM"));
  child.signal("SIGINT");
  expect(await child.exited).toMatchObject({ code: 130 });
});
