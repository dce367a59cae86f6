import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { cleanUp, savedText, tempDir } from "@paddock/testing";
import { expect, test } from "vitest";
import { runCommand } from "./command.ts";
import { callHook } from "./hook.ts";

const input = {
  step: "clean",
  resource: { name: "a", type: "host", labels: {}, userData: {} },
  parts: [],
  config: { type: "", content: "" },
  leaseId: "l",
  fencingToken: 1,
  attempt: 1,
};
const context = { signal: new AbortController().signal, trace: {} };

function fileWith(bytes) {
  const path = join(tempDir(), "file");
  writeFileSync(path, bytes);
  return path;
}

test.each(savedText("hush\n"))("a hook is sent the token in a file %s", async (_, bytes) => {
  const seen = [];
  const server = createServer(({ headers }, response) => {
    seen.push(headers.authorization);
    response.end();
  });
  cleanUp(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  await callHook({ url, tokenFile: fileWith(bytes) }, input, context);
  expect(seen).toEqual(["Bearer hush"]);
});

test.each(savedText('{"userData": {"a": "é"}}\n'))("a command may write %s", async (_, bytes) => {
  const command = ["sh", "-c", 'cp "$0" "$PADDOCK_OUTPUT_FILE"', fileWith(bytes)];
  expect(await runCommand({ command }, input, context)).toEqual({ a: "é" });
});
