import { expect, test } from "vitest";
import { traceContext, traceHeaders } from "./trace.ts";

test("headers survive a trip through a context", () => {
  const headers = { traceparent: `00-${"a".repeat(32)}-${"b".repeat(16)}-01`, tracestate: "k=v" };
  expect(traceHeaders(traceContext(headers))).toEqual(headers);
});

test.each([undefined, "", "nonsense", `00-${"0".repeat(32)}-${"b".repeat(16)}-01`])(
  "the traceparent %j belongs to no trace",
  (traceparent) => {
    expect(traceHeaders(traceContext({ traceparent }))).toEqual({});
  },
);
