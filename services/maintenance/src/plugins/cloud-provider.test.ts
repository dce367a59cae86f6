import { savedText } from "@paddock/testing";
import { expect, test } from "vitest";
import { readCloudProvider } from "./cloud-provider.ts";

const CONF = '[Global]\nusername = me ; who\n\tpassword\t= "é #"\n[Other]\nusername = you\n';

test.each([
  ...savedText(CONF),
  ["with names in another case", Buffer.from(CONF.replace("Global]\nuser", "global]\nUser"))],
])("reads the login %s", async (_, bytes) => {
  const kube = { get: async () => ({ data: { "cloudprovider.conf": bytes.toString("base64") } }) };
  const provider = await readCloudProvider(kube, { namespace: "a", name: "b" });
  expect(Object.fromEntries(provider)).toEqual({ username: "me", password: "é #" });
});
