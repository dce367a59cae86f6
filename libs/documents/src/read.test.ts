import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { formatProblem, Problems, readObjects, toYaml } from "./index.ts";

function read(input, options?) {
  const problems = new Problems("f.yaml");
  const objects = [...readObjects(Buffer.from(input), problems, options)];
  return {
    objects,
    values: objects.map((object) => object.json()),
    errors: problems.errors.map(formatProblem),
    warnings: problems.warnings.map(formatProblem),
  };
}

function valuesOf(input) {
  const { values, errors, warnings } = read(input);
  expect([...errors, ...warnings]).toEqual([]);
  return values;
}

test.each([
  ["yes", true],
  ["Off", false],
  ["n", false],
  ["oN", "oN"],
  ["~", null],
  ["0644", 420],
  ["0o17", 15],
  ["089", 89],
  ["-0X1f", -31],
  ["0b101", 5],
  ["1_000", 1000],
  ["1e3", 1000],
  [".5", 0.5],
  ["1e999", "1e999"],
  ["1.2.3", "1.2.3"],
  ["12:30", "12:30"],
  ["Note:\u00A0a", "Note:\u00A0a"],
  ["2030-01-31", "2030-01-31"],
  ["2030-01-31T09:00:00Z", "2030-01-31T09:00:00Z"],
  ['"yes"', "yes"],
  ["!!str 1", "1"],
  ["!!int '1'", 1],
  ["!!binary aGk=", "hi"],
])("%s is read as kubectl reads it", (text, value) => {
  expect(valuesOf(`a: ${text}`)).toEqual([{ a: value }]);
});

describe("forms of a file", () => {
  const text = "a: é\nb: |\n  x\n  y\n";
  const utf16 = (source) => Buffer.from(source, "utf16le");

  test.each([
    ["a byte order mark", `\uFEFF${text}`],
    ["CRLF", text.replaceAll("\n", "\r\n")],
    ["CR", text.replaceAll("\n", "\r")],
    ["UTF-16LE", utf16(`\uFEFF${text}`)],
    ["UTF-16BE", utf16(`\uFEFF${text}`).swap16()],
    ["UTF-16 with no mark", utf16(text)],
    ["tab-indented JSON", JSON.stringify({ a: "é", b: "x\ny\n" }, undefined, "\t")],
    ["empty documents", `---\n# none\n---\n\uFEFF${text}---\nnull\n---\n`],
    ["a directive", `# top\n%YAML 1.1\n---\n${text}...\n`],
  ])("%s", (_, input) => {
    expect(valuesOf(input)).toEqual([{ a: "é", b: "x\ny\n" }]);
  });

  test("a stream of JSON objects", () => {
    expect(valuesOf('{"a":1}\n{\n"a": 2\n}\n{"a":3}')).toEqual([{ a: 1 }, { a: 2 }, { a: 3 }]);
  });

  test("brackets and quotes need no indentation, and lines stay true", () => {
    const { values, objects } = read('a:\n  b: [\n  1,\n2\n  ]\nc: "x\ny"\nd: |\n  ]\ne: 1');
    expect(values).toEqual([{ a: { b: [1, 2] }, c: "x y", d: "]\n", e: 1 }]);
    expect(objects[0].get("e").line).toBe(10);
  });

  test("a tab may stand between values", () => {
    expect(valuesOf("a:\t[1,\t2]")).toEqual([{ a: [1, 2] }]);
  });

  test("lists give their items, and other kinds that end in List stay whole", () => {
    const input = `
kind: List
items:
- {kind: PodList, items: [{a: 1}]}
- {kind: AllowList}
- {kind: PodList, items: null}`;
    expect(valuesOf(input)).toEqual([{ a: 1 }, { kind: "AllowList" }]);
  });
});

describe("maps", () => {
  test("merge in kubectl's order", () => {
    const [{ c, d, e }] = valuesOf(`
a: &a {p: 1, q: 1}
b: &b {p: 2, r: 2}
c: {<<: [*a, *b], q: 3}
d: {p: 3, <<: *a}
e: {"<<": 1}`);
    expect([c, d, e]).toEqual([{ p: 1, q: 3, r: 2 }, { p: 1, q: 1 }, { "<<": 1 }]);
  });

  test("a repeated key is a warning, or an error when asked", () => {
    expect(read("a: 1\na: 2")).toMatchObject({
      values: [{ a: 2 }],
      warnings: ["f.yaml:2: repeats the key on line 1, whose value is lost"],
    });
    expect(read("a: 1\na: 2", { uniqueKeys: true }).errors).toHaveLength(1);
  });

  test("__proto__ is a key like any other", () => {
    expect(JSON.stringify(valuesOf("__proto__: {a: 1}"))).toBe('[{"__proto__":{"a":1}}]');
  });

  test("may have 100,000 keys", () => {
    const input = Array.from({ length: 100_000 }, (_, i) => `k${i}: 1`).join("\n");
    expect(read(input).objects[0].get("k99999").line).toBe(100_000);
  });
});

describe("errors", () => {
  test("each broken document is reported at its line", () => {
    const { values, errors } = read("a: 1\n b: 2\n---\nok: 1\n---\nc:\n\t- d\n");
    expect(values).toEqual([{ ok: 1 }]);
    expect(errors).toEqual([
      expect.stringMatching(/^f.yaml:2: is not valid YAML/),
      expect.stringMatching(/^f.yaml:7: .*tab/),
    ]);
  });

  test("an unclosed quote is reported where it starts to matter", () => {
    expect(read('a: "x\nb: 1\nc: 2\n').errors).toEqual([expect.stringMatching(/:2: .*close/)]);
  });

  test.each([
    ["```yaml\na: 1\n```", "Markdown"],
    ["a: 1\nb:\u00A02\nc: 3", "no-break space"],
    ["a:\n  b:\u00A02\nc: 3", "f.yaml:2: has a no-break space"],
    ['// about\n{\n"a": 1\n}', "// or /* comment"],
    ["- a: 1\n\tb: 2", "not with tabs"],
  ])("the cause is named in pasted text such as %j", (input, cause) => {
    expect(read(input).errors).toEqual([expect.stringContaining(cause)]);
  });

  test("text that is not UTF-8 is refused", () => {
    expect(read(Buffer.from("a: 1\nb: é", "latin1")).errors[0]).toMatch(":2: is not UTF-8");
  });

  test.each([
    "a: *hunter2",
    "a: !hunter2!x y",
    "a: !hunter2^ y",
    "a: !!int hunter2",
    'a: "\\hunter2"',
    "a: @hunter2",
    "a: hunter2: x",
    "a: {{hunter2}}",
    "%TAG !hunter2! a\n%TAG !hunter2! b\n---\na: 1",
  ])("%j is refused without being quoted", (input) => {
    const { errors } = read(input);
    expect(errors).toHaveLength(1);
    expect(errors[0]).not.toMatch("hunter2");
  });

  const chain = (length, link) =>
    Array.from({ length }, (_, i) => `a${i}: &a${i} [${i ? link(`*a${i - 1}`) : 1}]`).join("\n");

  test.each([
    ["size", () => Buffer.alloc(64 * 2 ** 20 + 1, "#"), "larger than 64 MiB"],
    ["values", () => `[${"1,".repeat(5_000_001)}]`, "too many values"],
    ["depth", () => "[".repeat(100_000), "nested more than"],
    ["depth through aliases", () => chain(200, (alias) => alias), "nested more than"],
    ["expansion", () => chain(50, (alias) => `${alias}, ${alias}`), "expand too far"],
    ["an alias inside its anchor", () => "a: &a [*a]", "no anchor above"],
    ["unindented lines", () => `#${"x".repeat(5e6)}\na: [\n${"1,\n".repeat(99)}]`, "indent its"],
  ])("the bound on %s holds", (_, input, message) => {
    expect(read(input()).errors).toEqual([expect.stringContaining(message)]);
  });

  test("no text makes the reader throw or point outside the file", () => {
    const pieces = [
      "a",
      ": ",
      "- ",
      "\n",
      " ",
      "---",
      "&a ",
      "*a",
      "<<",
      ..."[]{},\"'|>?!#%\t".split(""),
    ];
    fc.assert(
      fc.property(fc.string({ unit: fc.constantFrom(...pieces), maxLength: 14 }), (input) => {
        for (const error of read(input).errors) {
          expect(Number(error.split(":")[1])).toBeLessThanOrEqual(input.split("\n").length + 1);
        }
      }),
      { seed: 1, numRuns: 3000 },
    );
  });
});

describe("toYaml", () => {
  test("quotes what any YAML reader would misread", () => {
    expect(toYaml({ a: ["no", "0X1F", "1:30", "x"], b: undefined, c: new Date(0) })).toBe(
      'a:\n- "no"\n- "0X1F"\n- "1:30"\n- x\nc: "1970-01-01T00:00:00.000Z"\n',
    );
  });

  test("writes what reads back the same", () => {
    const pieces = [
      "no",
      "<<",
      "---",
      "\u0085",
      "\u2028",
      "\uFEFF",
      ..."01x._e: #\n\r\t'\"é".split(""),
    ];
    const tricky = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 5 });
    fc.assert(
      fc.property(fc.dictionary(tricky, fc.oneof(tricky, fc.jsonValue())), (value) => {
        expect(JSON.stringify(valuesOf(toYaml(value)))).toBe(JSON.stringify([value]));
      }),
      { seed: 1, numRuns: 1000 },
    );
  });
});

test.each([
  ["a bad value", "a: [*missing, [1]]"],
  ["bad syntax", "a: b: c"],
])("%s among many documents costs only its own, and lines stay true", (_, broken) => {
  const documents = Array.from({ length: 3000 }, (_, at) => `at: ${at}\nb: ${"x".repeat(500)}\n`);
  documents[2500] = `at: 2500\n${broken}\n`;
  const { objects, values, errors } = read(documents.join("---\n"));
  const kept = [...documents.keys()].filter((at) => at !== 2500);
  expect(values.map(({ at }) => at)).toEqual(kept);
  expect(objects.map(({ line }) => line)).toEqual(kept.map((at) => 3 * at + 1));
  expect(errors).toEqual([expect.stringMatching(/^f\.yaml:7502: /)]);
});
