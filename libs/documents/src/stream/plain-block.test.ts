import fc from "fast-check";
import { expect, test } from "vitest";
import { Problems } from "../problems.ts";
import { Reader } from "../read.ts";
import { readPlainBlock } from "./plain-block.ts";

const KUBECTL = `- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"kind":"Pod"}
          # not a comment
      note: |-
        a: b
    creationTimestamp: "2026-01-01T00:00:00Z"
    managedFields:
    - fieldsV1:
        k:{"name":"c"}:
          .: {}
  spec:
    containers:
      - args:
        - --port=80
        - 'it''s: long
          enough to fold'
        - - 010
        image: example.com/app:1.2
        resources:
    hostNetwork: yes
    volumes: []
  status:
    message: 0/3 nodes are available, and this
      goes on
    reason: "a \\"quoted\\"\\n
      line"
`;

function byTheReader(text) {
  const problems = new Problems("text");
  const values = [...new Reader(problems).text(text, 1)].map((field) => field.json());
  return problems.failed ? problems.errors : JSON.parse(JSON.stringify(values));
}

test("takes what kubectl prints", () => {
  expect([readPlainBlock(KUBECTL)]).toEqual(byTheReader(KUBECTL));
});

test("agrees with the reader on any text that it takes", () => {
  const pieces = [
    "",
    ..." \n:-#'\"|>&*!?{[\\\t~é".split(""),
    "  ",
    "- ",
    ": ",
    "\n  ",
    "on: ",
    "<<: ",
  ];
  const edit = fc.tuple(fc.nat(KUBECTL.length), fc.nat(3), fc.constantFrom(...pieces));
  let taken = 0;
  fc.assert(
    fc.property(fc.array(fc.noBias(edit), { minLength: 1, maxLength: 2 }), (edits) => {
      let text = KUBECTL;
      for (const [at, cut, piece] of edits) text = text.slice(0, at) + piece + text.slice(at + cut);
      const value = readPlainBlock(text);
      if (value === undefined) return;
      taken++;
      expect([value], text).toEqual(byTheReader(text));
    }),
    { seed: 5, numRuns: 400 },
  );
  expect(taken).toBeGreaterThan(80);
});
