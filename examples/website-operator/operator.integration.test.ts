import { fileURLToPath } from "node:url";
import { graphServer } from "@paddock/client/testing";
import { eventually, runPaddock, startCommand, testCluster } from "@paddock/testing";
import { expect, test } from "vitest";

const HERE = fileURLToPath(new URL(".", import.meta.url));

test("the operator serves a site, and prunes the old page only after the rollout", async () => {
  const { kubectl, kubeconfigPath } = await testCluster();
  const env = {
    KUBECONFIG: kubeconfigPath,
    PADDOCK_SERVER: (await graphServer({ kubeconfigPath })).address,
  };
  expect(
    await runPaddock(["graph", "apply", "-f", HERE, "--name", "websites"], { env }),
  ).toMatchObject({ code: 0 });
  const operator = await startCommand([process.execPath, "--import", "tsx", `${HERE}main.ts`], {
    env,
  });

  const read = async (...what) => JSON.parse(await kubectl(["get", ...what, "-o", "json"]));
  const pages = async () =>
    (await read("configmaps", "-l", "examples.paddock.dev/website=hello")).items;
  const until = (check) =>
    eventually(check, { timeoutMs: 60_000 }).catch((error) =>
      Promise.reject(new Error(operator.stderr(), { cause: error })),
    );
  const merge = (patch, ...what) =>
    kubectl(["patch", ...what, "--type=merge", "-p", JSON.stringify(patch)]);

  // This cluster has no controllers, so a rollout ends when the test says so.
  const rolloutBegins = (generation) =>
    until(async () =>
      expect((await read("deployment", "hello")).metadata.generation).toBe(generation),
    );
  const endRollout = (observedGeneration) => {
    const counts = { replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2 };
    const conditions = [
      { type: "Available", status: "True" },
      { type: "Progressing", status: "True", reason: "NewReplicaSetAvailable" },
    ];
    return merge(
      { status: { observedGeneration, conditions, ...counts } },
      "deployment",
      "hello",
      "--subresource=status",
    );
  };
  const serves = (observedGeneration, html) =>
    until(async () => {
      const [page, ...others] = await pages();
      expect([page.data, others]).toEqual([{ "index.html": html }, []]);
      expect((await read("website", "hello")).status).toEqual({
        observedGeneration,
        serving: page.metadata.name,
      });
    });

  await rolloutBegins(1);
  expect((await read("website", "hello")).status).toBeUndefined();
  await endRollout(1);
  await serves(1, "<h1>Hello</h1>");

  await merge({ spec: { html: "Bye" } }, "website", "hello");
  await rolloutBegins(2);
  expect(await pages()).toHaveLength(2);
  await endRollout(2);
  await serves(2, "Bye");
});
