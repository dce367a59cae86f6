import { expect, test } from "vitest";
import { createProgram } from "../program.ts";
import { complete } from "./complete.ts";

const program = createProgram();

test.for([
  ["co", "context completion"],
  ["__", ""],
  ["lease ac", "acquire"],
  ["context add prod --token-c", "--token-command"],
  ["lease list --owner list --ph", "--phase"],
  ["lease list -o j", "json"],
  ["lease list --output=y", "--output=yaml"],
  ["lease list --owner ", ""],
  ["lease list --ca-file ", "files"],
  ["graph apply -f ", "files"],
  ["check leasing ", "files"],
  ["lease run gpu -- ", "files"],
  ["serve leasing gr", "graph"],
  ["completion bash ", ""],
  ["context use ", "lab prod"],
  ["events --context p", "prod"],
])("paddock %s", ([line, want]) => {
  const found = complete(program, line.split(" "), () => ["lab", "prod"]);
  expect(found === "files" ? found : found.map(({ value }) => value).join(" ")).toBe(want);
});
