import { expect, test } from "vitest";
import { addressesOf } from "./addresses.ts";

const both = { PADDOCK_LEASING_SERVER: "own:1", PADDOCK_SERVER: "all:1" };

test.for([
  { rule: "the option comes first", server: "given:1", env: both, want: ["given:1"] },
  { rule: "then the service's own variable", env: both, want: ["own:1"] },
  { rule: "an empty one is unset", env: { ...both, PADDOCK_LEASING_SERVER: "" }, want: ["all:1"] },
  { rule: "then loopback", env: {}, want: ["127.0.0.1:7400"] },
  { rule: "a list names replicas", server: "a:1, [::1]:2", env: {}, want: ["a:1", "[::1]:2"] },
  { rule: "a pasted URL is understood", server: "http://a:1/", env: {}, want: ["a:1"] },
])("$rule", ({ server, env, want }) => {
  expect(addressesOf("leasing", server, env)).toEqual(want);
});

test.for(["host", "host:0", "host:65536", "a:1,", "https://a:1", "a b:1"])(
  "refuses %j, and names where it came from",
  (PADDOCK_SERVER) => {
    expect(() => addressesOf("leasing", undefined, { PADDOCK_SERVER })).toThrow(
      /^PADDOCK_SERVER: .* is not an address/,
    );
  },
);

test("keeps a password out of the error", () => {
  expect(() => addressesOf("leasing", "me:hunter2@a:1", {})).toThrow('server: "…@a:1" is not');
});
