import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { leasingServer } from "@paddock/client/testing";
import { traceContext } from "@paddock/runtime/trace";
import {
  eventually,
  otlpReceiver,
  runCommand,
  startCommand,
  tempDir,
  testNats,
} from "@paddock/testing";
import { expect, test } from "vitest";

const HERE = fileURLToPath(new URL(".", import.meta.url));
const PYTHON = ["python3", "/usr/bin/python3"].find(
  (python) => spawnSync(python, ["-c", "import grpc, grpc_tools.protoc"]).status === 0,
);

test("the usage meter bills each lease once across its own death, in the releaser's trace", async () => {
  const [nats, receiver] = [await testNats(), await otlpReceiver()];
  const tracing = { OTEL_EXPORTER_OTLP_ENDPOINT: receiver.url, OTEL_BSP_SCHEDULE_DELAY: "50" };
  const { address, leasing } = await leasingServer({
    flags: ["--nats-url", nats.url],
    env: tracing,
  });
  const file = join(tempDir(), "bill.jsonl");
  const env = { ...tracing, PADDOCK_SERVER: address, NATS_URL: nats.url };
  const startMeter = () =>
    startCommand([process.execPath, "--import", "tsx", `${HERE}usage-meter/main.ts`, file], {
      env,
    });
  const traceId = "7".repeat(32);
  const use = async (owner, context) => {
    const { id } = await leasing.acquire({ type: "board", owner });
    await leasing.releaseLease({ id }, { context });
  };
  const untilBilled = (owners) =>
    eventually(
      () =>
        expect(
          readFileSync(file, "utf8")
            .trim()
            .split("\n")
            .map((line) => JSON.parse(line).owner),
        ).toEqual(owners),
      { timeoutMs: 90_000 },
    );

  const meter = await startMeter();
  await use("ann");
  await untilBilled(["ann"]);
  meter.signal("SIGKILL");
  await meter.exited;
  await use("bob", traceContext({ traceparent: `00-${traceId}-${"f".repeat(16)}-01` }));
  await startMeter();
  await untilBilled(["ann", "bob"]);

  await eventually(() => {
    const inTrace = receiver.spans().filter((span) => span.traceId === traceId);
    expect(inTrace.map(({ service, name }) => `${service} ${name}`)).toEqual(
      expect.arrayContaining([
        "usage-meter bill",
        "paddock-leasing paddock.leasing.v1.LeasingService/GetLease",
      ]),
    );
  });
});

test.skipIf(!PYTHON)(
  "Python generates stubs from the protos, waits its turn, and takes a lease",
  async () => {
    const { address, leasing, waiters, stateOf } = await leasingServer();
    const stubs = tempDir();
    const generated = await runCommand([`${HERE}python-lease/generate.sh`, stubs], {
      env: { PYTHON },
    });
    expect(generated.code, generated.stderr).toBe(0);

    const ours = await leasing.acquire({ type: "board" });
    const env = { PYTHONPATH: stubs, PADDOCK_SERVER: address };
    const python = await startCommand([PYTHON, `${HERE}python-lease/take_lease.py`, "board"], {
      env,
    });
    await waiters(1);
    await eventually(() => expect(python.stdout()).toContain("position 1"));
    await ours.release();
    await python.exited;
    expect(python.stdout(), python.stderr()).toMatch(/holding board-1 with token \d+\n$/);
    expect(await stateOf("board-1")).toBe("free");
  },
);
