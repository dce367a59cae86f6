import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { runCommand, tempDir } from "@paddock/testing";
import { expect, inject, test } from "vitest";

test("bash completes commands, flags and values", async () => {
  const bin = tempDir();
  const shim = '#!/bin/sh\nexec "$NODE" "$BUNDLE" "$@"\n';
  writeFileSync(join(bin, "paddock"), shim, { mode: 0o755 });
  const script = `
    eval "$(paddock completion bash)"
    [[ $(complete -p paddock) =~ -F\\ ([^ ]+) ]] && completer=\${BASH_REMATCH[1]}
    for COMP_LINE; do COMP_POINT=\${#COMP_LINE}; $completer; echo "\${COMPREPLY[*]}"; done`;
  const lines = [
    "paddock lease ac",
    "paddock lease list --server host:1 --phase ",
    "paddock lease list --output=j",
    "paddock graph apply -f ",
  ];
  const env = {
    PATH: `${bin}:${process.env.PATH}`,
    NODE: process.execPath,
    BUNDLE: (inject("paddockBundle") as { value: string }).value,
  };
  expect(await runCommand(["bash", "--norc", "-c", script, "bash", ...lines], { env })).toEqual({
    code: 0,
    stdout: "acquire\nheld waiting\njson\n\n",
    stderr: "",
  });
});
