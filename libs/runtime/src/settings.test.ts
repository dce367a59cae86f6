import { resolve } from "node:path";
import { expect, test } from "vitest";
import { UsageError } from "./errors.ts";
import { describeSettings, processSettings, readSettings, setting } from "./settings.ts";

const settings = {
  leasingConfig: setting.path("the config", { placeholder: "FILE" }),
  leasingStandby: setting.flag("grant nothing"),
  requestTtl: setting.duration("how long to keep a place", { default: "30s" }),
  workers: setting.integer("how many", { default: 4, min: 1, max: 8 }),
  colour: setting.choice("which", { choices: ["red", "green"] }),
};

test("has defaults for a process", () => {
  expect(readSettings(processSettings, {}, {})).toEqual({
    dataDir: resolve(".paddock"),
    portBase: 7400,
    logLevel: "info",
    logFormat: "auto",
    eventRetention: 86_400_000,
    eventLimit: 1_000_000,
    heartbeat: 1000,
    shutdownTimeout: 10_000,
    listen: "127.0.0.1",
    authKubernetes: false,
    authAudiences: [],
    insecure: [],
    plaintext: [],
    maxCalls: 10_000,
    maxStreams: 50_000,
    maxRequestMib: 256,
  });
});

test("a flag beats a variable, which beats the default", () => {
  const env = { PADDOCK_REQUEST_TTL: "1m" };
  expect(readSettings(settings, { requestTtl: "2m" }, env).requestTtl).toBe(120_000);
  expect(readSettings(settings, {}, env).requestTtl).toBe(60_000);
  expect(readSettings(settings, {}, { PADDOCK_REQUEST_TTL: "" }).requestTtl).toBe(30_000);
});

test("a switch is off unless a flag or a variable sets it", () => {
  const standby = (flags, env) => readSettings(settings, flags, env).leasingStandby;
  expect(standby({}, {})).toBe(false);
  expect(standby({ leasingStandby: true }, { PADDOCK_LEASING_STANDBY: "false" })).toBe(true);
  expect(standby({}, { PADDOCK_LEASING_STANDBY: "1" })).toBe(true);
});

test("reports every problem, under the name that the user used", () => {
  const read = () =>
    readSettings(
      settings,
      { leasingConfig: "", requestTtl: "0s", colour: "blue" },
      { PADDOCK_WORKERS: "9", PADDOCK_LEASING_STANDBY: "maybe" },
    );
  expect(read).toThrow(UsageError);
  expect(read).toThrow(
    [
      "--leasing-config: must not be empty",
      'PADDOCK_LEASING_STANDBY: "maybe" is neither true nor false',
      '--request-ttl: "0s" must be longer than zero',
      'PADDOCK_WORKERS: "9" is not a whole number from 1 to 8',
      '--colour: "blue" is not one of red, green',
    ].join("\n"),
  );
});

test.each(["0", "1.5", "0x2", "1e0", " 2", ""])("refuses the integer %j", (workers) => {
  expect(() => readSettings(settings, { workers }, {})).toThrow("is not a whole number");
});

test("never repeats a database URL", () => {
  const read = (databaseUrl) => readSettings(processSettings, { databaseUrl }, {}).databaseUrl;
  expect(read("postgresql://db/paddock")).toBe("postgresql://db/paddock");
  expect(() => read("mysql://me:hunter2@db")).toThrow(
    /^--database-url: must start with postgres:\/\/ or postgresql:\/\/$/,
  );
});

test("describes settings for help", () => {
  expect(describeSettings(settings).slice(0, 3)).toEqual([
    {
      key: "leasingConfig",
      flag: "--leasing-config",
      variable: "PADDOCK_LEASING_CONFIG",
      placeholder: "FILE",
      help: "the config",
    },
    expect.objectContaining({ flag: "--leasing-standby", placeholder: undefined }),
    expect.objectContaining({ placeholder: "DURATION", default: "30s" }),
  ]);
});
