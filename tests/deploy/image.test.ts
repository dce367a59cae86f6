import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { connect } from "@paddock/client";
import { cleanUp, eventually, freePortBase, startCommand, tempDir } from "@paddock/testing";
import { expect, inject, test } from "vitest";
import { ROOT } from "../../scripts/build/root.ts";
import { named, render } from "../support/fleet/chart/helm.ts";
import { layOut } from "./dockerfile.ts";

/** The checkout stands for the build stage, and this run's own bundle for what that builds. */
function built(path: string): string {
  return path === "/src/dist/cli"
    ? dirname(inject("paddockBundle").value)
    : path.replace(/^\/src\b/, () => ROOT);
}

test("the image's files and command serve, outside the checkout, and are what the chart runs", async () => {
  const root = tempDir();
  const { entrypoint, env, user, workdir } = layOut(join(ROOT, "Dockerfile"), root, built);
  const inImage = (word: string) => (word.startsWith("/") ? join(root, word) : word);
  const port = await freePortBase();
  const args = ["serve", "leasing", "console", `--port-base=${port}`];
  const server = await startCommand([...entrypoint.map(inImage), ...args], {
    cwd: inImage(workdir),
    env: {
      ...Object.fromEntries(Object.entries(env).map(([name, value]) => [name, inImage(value)])),
      NODE_PATH: undefined,
    },
  });
  const get = (offset: number, path: string) => fetch(`http://127.0.0.1:${port + offset}${path}`);
  await eventually(async () => {
    const reply = await get(2, "/readyz").catch(() => undefined);
    expect(reply?.status, server.stderr()).toBe(200);
  });

  const paddock = connect({ server: `127.0.0.1:${port}`, env: {} });
  cleanUp(() => paddock.close());
  await paddock.leasing.createResource({ resource: { name: "rig-1", type: "rig" } });
  expect(existsSync(inImage("/var/lib/paddock/leasing.db"))).toBe(true);
  expect(await (await get(3, "/")).text()).toContain("<script");
  server.signal("SIGTERM");
  expect(await server.exited).toMatchObject({ code: 0 });

  const objects = await render({ tls: { existingSecret: "own-tls" } });
  const { containers, securityContext } = named(objects, "Deployment", "paddock").spec.template
    .spec;
  expect(containers[0].command).toEqual(entrypoint);
  expect(user).toBe(`${securityContext.runAsUser}:${securityContext.runAsGroup}`);
});
