import { expect, test } from "vitest";
import { connect } from "./index.ts";

test.for([
  [{ address: "127.0.0.1:1" }, "address: unknown field: the fields are server, token,"],
  [{ caFile: "ca.pem" }, "caFile: unknown field"],
  [{ tls: { ca: "ca.pem" } }, "tls.ca: unknown field: the fields are caFile, certFile,"],
  ["127.0.0.1:1", "options: must be an object, not a string"],
])("connect refuses %j", ([options, message]) => {
  const refusal = { reason: "INVALID_FIELD", message: expect.stringContaining(message) };
  expect(() => connect(options)).toThrow(expect.objectContaining(refusal));
});

test("connect takes undefined as left out", async () => {
  await expect(connect({ env: {}, address: undefined }).close()).resolves.toBeUndefined();
});
