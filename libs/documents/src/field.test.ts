import { expect, test } from "vitest";
import { formatProblem, Problems, readObjects } from "./index.ts";

function open(text) {
  const problems = new Problems("f");
  const [root] = readObjects(Buffer.from(text), problems);
  return { root, errors: () => problems.errors.map(formatProblem) };
}

test("errors give line and key, in the file's order", () => {
  const { root, errors } = open('a:\n- b: [1]\n- {}\n"x.y\\e":\n  c: 1');
  root.entries()[1][1].items();
  const [first, second] = root.get("a").items();
  second.get("b").error("must be set");
  first.get("b").text();
  expect(errors()).toEqual([
    "f:2: a[0].b: must be text, not a list",
    "f:3: a[1].b: must be set",
    'f:4: ["x.y\\u001b"]: must be a list, not a map',
  ]);
});

test.each(["42", "123456789012345678", "1.5", "true", "'007'"])("%s is text", (text) => {
  expect(open(`a: ${text}`).root.get("a").text()).toBe(text.replaceAll("'", ""));
});

test.each(["007", "1e3", "1.10", "1_0", "no", "3.14159265"])(
  "%s is text only as written",
  (text) => {
    const { root, errors } = open(`a: ${text}`);
    expect(root.get("a").written()).toBe(text);
    expect(root.get("a").text()).toBeUndefined();
    expect(errors()).toEqual([expect.stringContaining("put it in quotes")]);
  },
);

test("fixed keys match in any case, and an unknown one gets the likely key", () => {
  const { root, errors } = open("TYPE: a\nmaxCount: 1\ntpye: b\ncolour: c\nType: d");
  const key = root.keys(["type", "max-count"], (field, message) => field.error(message));
  expect(key("type").text()).toBe("a");
  expect(errors()).toEqual([
    'f:2: maxCount: unknown key: did you mean "max-count"?',
    'f:3: tpye: unknown key: did you mean "type"?',
    "f:4: colour: unknown key: the keys are type, max-count",
    "f:5: Type: repeats the key on line 1, since case does not count",
  ]);
});

test("a flood of errors is cut short, and says so", () => {
  const { root, errors } = open("- x\n".repeat(5000));
  for (const item of root.items()) item.boolean();
  expect(errors()).toHaveLength(1001);
  expect(errors().at(-1)).toMatch("only the first 1000");
});
