import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { savedText, tempDir } from "@paddock/testing";
import { expect, test } from "vitest";
import { natsOperator } from "../../test/operator.ts";
import { NatsDialer } from "./dialer.ts";

const { creds } = natsOperator();

/** The dialer signs with the credentials as it is made, and calls nobody. */
function dialerWith(content) {
  const natsCredsFile = join(tempDir(), "user.creds");
  writeFileSync(natsCredsFile, content);
  return new NatsDialer("nats://127.0.0.1:1", { natsCredsFile });
}

test.each(savedText(`${creds}\n`))("takes credentials %s, but not half of them", (_, bytes) => {
  expect(() => dialerWith(bytes)).not.toThrow();
  const half = bytes.subarray(0, 2 * Math.floor(bytes.length / 4));
  expect(() => dialerWith(half)).toThrow("does not hold a user's JWT and seed");
});
