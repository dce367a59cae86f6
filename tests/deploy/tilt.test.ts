// Only that the Tiltfile evaluates, and to what: `tilt ci` takes too long to be run here.
import { join } from "node:path";
import { freePortBase, runCommand, tempDir, testProgram } from "@paddock/testing";
import { expect, test } from "vitest";
import { ROOT } from "../../scripts/build/root.ts";

async function evaluate(...args: string[]) {
  const [{ path }, home] = [await testProgram("tilt"), tempDir()];
  // Tilt looks for an engine, a cluster and its makers' servers. It must find none of the user's.
  const env = {
    HOME: home,
    DOCKER_HOST: `unix://${join(home, "no-engine")}`,
    KUBECONFIG: join(home, "no-cluster"),
    TILT_CLOUD_ADDRESS: `127.0.0.1:${await freePortBase()}`,
    TILT_DISABLE_ANALYTICS: "1",
  };
  const command = [path, "alpha", "tiltfile-result", "--", ...args];
  const { code, stdout, stderr } = await runCommand(command, { cwd: ROOT, env });
  expect(code, stderr).toBe(0);
  return new Map(JSON.parse(stdout).Manifests.map((manifest) => [manifest.Name, manifest]));
}

test("by default each part is a local process with a probe, and buttons wait to be pressed", async () => {
  const resources = await evaluate("--port-base=9000");
  const servers = [...resources.values()].filter(({ DeployTarget }) => DeployTarget.ReadinessProbe);
  expect(servers.map(({ Name }) => Name).join(" ")).toBe(
    "nats traces cluster leasing graph capacity quota maintenance console",
  );
  expect(resources.get("console").DeployTarget.Links[0].URL.Host).toBe("127.0.0.1:9103");
  expect([...resources.values()].flatMap(({ ImageTargets }) => ImageTargets ?? [])).toEqual([]);

  const MANUAL = 2;
  const buttons = [...resources.values()].filter(({ TriggerMode }) => TriggerMode === MANUAL);
  expect(buttons.map(({ Name }) => Name)).toEqual(["demo", "unit-tests", "all-tests"]);
});

test("--image builds the image and deploys the chart", async () => {
  const resources = await evaluate("--image", "--values=mine.yaml");
  expect([...resources.keys()]).toEqual(["paddock", "unit-tests", "all-tests"]);
  const { ImageTargets, DeployTarget } = resources.get("paddock");
  expect(ImageTargets).toHaveLength(1);
  expect(DeployTarget.applyCmd.args.slice(-2)).toEqual([
    join(ROOT, "deploy/helm/paddock"),
    `--values=${join(ROOT, "mine.yaml")}`,
  ]);
});
