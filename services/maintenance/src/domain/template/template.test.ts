import { parse as renderInGo } from "@evertdespiegeleer/go-template";
import { damaged } from "@paddock/testing";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { compileTemplate } from "./compile.ts";
import { TemplateError } from "./error.ts";
import { templates } from "./testing.ts";

const labels = { zone: "a", "kubernetes.io/os": "linux", empty: "" };
const subject = {
  node: { name: "nöde-1", labels, annotations: {}, conditions: [] },
  profile: "flatcar",
  state: "in-maintenance",
  transitionMs: Date.parse("2026-03-05T15:04:09.120Z"),
  inMaintenance: true,
};
const wholeNode = {
  metadata: {
    uid: "u-1",
    finalizers: ["x", "y", "z"],
    labels: { zone: "later" },
    creationTimestamp: "2025-12-01T00:00:00Z",
  },
  spec: { providerID: "cloud://1", taints: [{ key: "gpu", effect: "NoSchedule" }] },
  status: {
    capacity: { cpu: "8" },
    nodeInfo: { osImage: "Flatcar" },
    addresses: [{ type: "InternalIP", address: "10.0.0.1" }],
  },
};
/** The same under Go's names. That build has no structs or times, and fails on a missing key. */
const goData = {
  Node: { Name: "nöde-1", Labels: labels, Annotations: {}, Finalizers: ["x", "y", "z"] },
  State: "in-maintenance",
  Profile: "flatcar",
  InMaintenance: true,
};

const render = (source) => compileTemplate(source).render(subject, wholeNode);

const REFUSED = Symbol("refused");
const inGo = (source) => renderInGo(source, goData).catch(() => REFUSED);
function here(source) {
  try {
    return render(source);
  } catch (error) {
    if (error instanceof TemplateError) return REFUSED;
    throw error;
  }
}

async function expectAsInGo(sources) {
  for (const source of sources)
    expect([source, here(source)]).toEqual([source, await inGo(source)]);
}

const lines = (text) => text.trim().split("\n");

describe("against Go's engine", () => {
  test("renders the same text", async () => {
    const sources = lines(String.raw`
Node {{ .Node.Name }} is {{.State}} in {{ .Profile }}: {{ .InMaintenance }} }} { {
{{ index .Node.Labels "kubernetes.io/os" }} {{ .Node.Labels.zone }}
{{ .Node.Labels }} {{ .Node.Finalizers }} {{ .Node.Annotations }}
a  {{- " b " -}}  c {{-3}} {{- 3}} {{/* gone }} */}} {{- /* gone */ -}} d
{{ if .Node.Labels.empty }}a{{ else if eq .State "x" "in-maintenance" }}b{{ else }}c{{ end }}
{{ with .Node.Annotations }}a{{ else }}{{ .State }}{{ end }} {{ with $n := .Node }}{{ .Name }}{{ $n.Name }}{{ $.State }}{{ end }}
{{ range $k, $v := .Node.Labels }}{{ $k }}={{ $v }},{{ end }} {{ range .Node.Annotations }}a{{ else }}none{{ end }}
{{ range $i, $f := .Node.Finalizers }}{{ if eq $i 0 }}{{ continue }}{{ end }}{{ $f }}{{ break }}{{ end }}
{{ range $f := .Node.Finalizers }}{{ $f }}{{ . }}{{ end }}
{{ $x := 1 }}{{ if true }}{{ $x := 2 }}{{ $x = 3 }}{{ end }}{{ $x }}{{ with 1 }}{{ $x = .  | print "n" }}{{ end }}{{ $x }}
{{ $x := "" }}{{ range .Node.Finalizers }}{{ $x = print . $x }}{{ end }}{{ $x }}
{{ define "n" }}<{{ .Name }}{{ $.Name }}>{{ end }}{{ template "n" .Node }}{{ block "b" .State }}[{{ . }}]{{ end }}
{{ define "e" }}{{ . }}{{ end }}{{ template "e" }}
{{ define "r" }}{{ if . }}{{ index . 0 }}{{ template "r" slice . 1 }}{{ end }}{{ end }}{{ template "r" .Node.Finalizers }}
{{ and 1 "" 2 }}|{{ and 1 2 }}|{{ or 0 "" "x" }}|{{ or 0 "" }}|{{ not .Node.Annotations }}|{{ or 1 (index .Node.Finalizers 9) }}|{{ 5 | and 1 }}
{{ len .Node.Name }} {{ len .Node.Labels }} {{ index "abc" 1 }} {{ slice .Node.Name 0 3 }} {{ slice .Node.Finalizers 1 2 }} {{ (.Node).Name }}
{{ lt 1 2 }} {{ ge 1.5 1.5 }} {{ gt "b" "a" }} {{ le "é" "z" }} {{ ne true false }}
{{ 0x1F }} {{ 0o17 }} {{ 017 }} {{ 0b11 }} {{ 1_000 }} {{ +1 }} {{ 'a' }} {{ '\n' }} {{ 1e3 }} {{ 1e7 }} {{ .5 }} {{ 1.0 }} {{ 0.00001 }}
{{ "a\tb\"\\\u00e9\xc3\xa9\101 }}" }}
{{ print 1 2 "a" 3 true nil }} {{ println "a" 1 }}{{ "x" | printf "%s-%s" "y" | len }}
{{ html "<a href='x'>&\"" }} {{ js "<a b='c'>\"\\&=\n é" }} {{ urlquery "a b/c?d=é~*" }} {{ html 1 2 }}
{{ printf "%d %s" "a" }} {{ printf "%d" 1 2 "x" }} {{ printf "100%% %" }} {{ printf "%[2]s %[1]s" "a" "b" }} {{ printf "%*d" 4 1 }}
{{ printf "%q %v %5s" .Node.Finalizers .Node.Labels .Node.Finalizers }} {{ printf "%T %T %T %T" 1 1.5 "a" true }}
{{ printf "%+.0d|%2.0d|% x|%#x|% #X|%+q|%+q" 0 0 "hi" "hi" "hi" "é" 233 }}
{{ printf "%q %q %c %#x %#o %x" "a\"\n\x01é\u200b" 'x' 233 255 8 "hi" }} {{ printf "%.0f %.0f %.2f %.1e" 0.5 2.5 1.005 9.99 }}`);
    sources.push("{{ `a\n\\n` }}{{ if\n true\n}}x{{ end }}");
    expect(sources.filter((source) => here(source) === REFUSED)).toEqual([]);
    await expectAsInGo(sources);
  });

  test("refuses the same templates", async () => {
    const sources = lines(String.raw`
{{ .Node.Name
{{}}
{{ if }}{{ end }}
{{ if true }}
{{ end }}
{{ else }}
{{ if true }}{{ else }}{{ else }}{{ end }}
{{ if true }}{{ end 1 }}
{{ break }}
{{ range .Node.Finalizers }}{{ else }}{{ break }}{{ end }}
{{ upper .State }}
{{ $x }}
{{ $x = 1 }}
{{ if true }}{{ $x := 1 }}{{ end }}{{ $x }}
{{ $a, $b := 1 }}
{{ template "absent" }}
{{ define "a" }}1{{ end }}{{ define "a" }}2{{ end }}
{{ if true }}{{ define "a" }}{{ end }}{{ end }}
{{ "open }}
{{ "\q" }}
{{ 'ab' }}
{{ 1x }}
{{ 08 }}
{{ (1 }}
{{ 1) }}
{{ nil }}
{{ 1 2 }}
{{ 1 | 2 }}
{{ "a".b }}
{{ .State"a" }}
{{ /* spaced */ }}
{{ .Node.Labels.kubernetes-io }}
{{ .Profile.Current }}
{{ .State 1 }}
{{ not }}
{{ len 1 }}
{{ eq 1 "1" }}
{{ eq 1 1.0 }}
{{ lt true false }}
{{ index .Node.Finalizers 3 }}
{{ index .Node.Labels 1 }}
{{ slice .State 3 2 }}
{{ range .State }}{{ end }}`);
    expect(sources.filter((source) => here(source) !== REFUSED)).toEqual([]);
    await expectAsInGo(sources);
  });

  test("treats generated templates alike", async () => {
    const sources = fc.sample(templates(), { seed: 1, numRuns: 200 });
    expect(sources.filter((source) => here(source) !== REFUSED).length).toBeGreaterThan(100);
    await expectAsInGo(sources);
  });

  test("formats alike with printf", async () => {
    const directive = fc.tuple(
      fc.constantFrom("", "-", "+", "0", " ", "+0"),
      fc.constantFrom("", "1", "12"),
      fc.constantFrom("", ".0", ".2", ".9"),
    );
    const operand = fc.oneof(
      fc.tuple(fc.constantFrom("d", "v", "x", "X", "o", "b", "s"), fc.integer().map(String)),
      fc.tuple(
        fc.constantFrom("f", "e", "g", "v", "E"),
        fc
          .tuple(fc.integer({ min: -99_999, max: 99_999 }), fc.integer({ min: -9, max: 9 }))
          .map(([digits, power]) => `${digits}.5e${power}`),
      ),
      fc.tuple(fc.constantFrom("s", "v", "q", "d"), fc.constantFrom('"node"', '""', "true")),
    );
    const cases = fc.sample(fc.tuple(directive, operand), { seed: 1, numRuns: 200 });
    await expectAsInGo(
      cases.map(([parts, [verb, value]]) => `{{ printf "%${parts.join("")}${verb}" ${value} }}`),
    );
  });
});

test.each([
  ['[{{ index .Node.Labels "absent" }}]', "[]"],
  ['{{ .Node.Labels.absent }} {{ eq .Node.Labels.absent "a" }}', "<no value> false"],
  ["{{ range 2 }}{{ range 0 }}{{ else }}{{ break }}{{ end }}x{{ end }}", "xx"],
  ['[{{ index .Node.Annotations "constructor" }}]', "[]"],
  ["{{ .Node.ObjectMeta.Labels.zone }} {{ .Node.GetName }} {{ .Node.UID }}", "a nöde-1 u-1"],
  ["{{ .Node.Spec.ProviderID }} {{ .Node.Spec.Unschedulable }}", "cloud://1 false"],
  ["{{ .Node.Status.NodeInfo.OSImage }} {{ .Node.Status.Capacity.Cpu }}", "Flatcar 8"],
  [
    "{{ (index .Node.Status.Addresses 0).Address }} {{ .Node.Status.Addresses }}",
    "10.0.0.1 [{InternalIP 10.0.0.1}]",
  ],
  [
    "{{ range .Node.Spec.Taints }}{{ .Key }}:{{ .Effect }} {{ .TimeAdded }}{{ end }}",
    "gpu:NoSchedule <nil>",
  ],
  [
    "{{ if .Node.DeletionTimestamp }}going{{ end }}{{ .Node.CreationTimestamp }}",
    "2025-12-01 00:00:00 +0000 UTC",
  ],
  [
    "{{ .LastTransition }} {{ .LastTransition.UTC.Unix }}",
    "2026-03-05 15:04:09.12 +0000 UTC 1772723049",
  ],
  ['{{ .LastTransition.Format "2006-01-02T15:04:05.000Z07:00" }}', "2026-03-05T15:04:09.120Z"],
  [
    '{{ "Mon Jan _2 3:04PM -0700 January Month 002 06" | .LastTransition.Format }}',
    "Thu Mar  5 3:04PM +0000 March Month 064 26",
  ],
  ["{{ range 3 }}{{ . }}{{ end }}{{ with 0 }}a{{ else with 2 }}{{ . }}{{ end }}", "0122"],
])("with Go's types, %s gives %s", (source, text) => {
  expect(render(source)).toBe(text);
});

test.each([
  [
    "one\n{{ if false }}\n{{ .Node.name }}{{ end }}",
    3,
    "type Node has no field .name: write .Name",
  ],
  ["{{ .Profile.Last }}", 1, "type string has no field .Last"],
  [
    "\n{{ range .Node.Spec.Taints }}\n{{ .Name }}{{ end }}",
    3,
    "it has Key, Value, Effect, TimeAdded",
  ],
  ['{{ define "a" }}\n{{ .Zone }}{{ end }}{{ template "a" .Node }}', 2, "no field .Zone"],
  ["\n\n{{ with . }}\n", 3, "{{with}} has no {{end}}"],
  ["{{ .LastTransition.Format }}", 1, ".Format takes 1 argument"],
  [`{{ ${"(".repeat(999)} }}`, 1, "nested more than 100 deep"],
  ["{{if 1}}".repeat(999), 1, "nested more than 100 deep"],
])("a fault is found without running, at its line (%#)", (source, line, message) => {
  expect(() => compileTemplate(source)).toThrow(
    expect.objectContaining({ line, message: expect.stringContaining(message) }),
  );
});

test.each([
  ["{{ range 9000000000 }}{{ end }}", "steps"],
  ['{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}', "too deeply"],
  ['{{ $s := "x" }}{{ range 99 }}{{ $s = print $s $s }}{{ end }}', "more than 1000000 characters"],
])("%s is cut off", (source, message) => {
  expect(() => render(source)).toThrow(message);
});

const LONG = `{{ $s := "${"x".repeat(400_000)}" }}`;
const often = (action) => `{{ range 30000 }}{{ $_ := ${action} }}{{ end }}`;

test.each([
  ["a long source", "{{1}}".repeat(200_001), "longer than 1000000 characters"],
  ["a long action", `{{ print ${"1 ".repeat(200_000)}}}`, "more than 10000 parts"],
  ["a long word", `{{ ${"1".repeat(500_000)}ex }}`, "is not a 64-bit number"],
  ["many arguments", often(`eq 1 ${"2 ".repeat(9000)}`), "steps"],
  ["many fields", often(`$.LastTransition${".UTC".repeat(9000)}`), "steps"],
  ["many copies", `${LONG}{{ print ${"$s ".repeat(9000)}}}`, "more than 1000000 characters"],
  ["many whole values", `{{ println ${". ".repeat(9000)}}}`, "more than 1000000 characters"],
  [
    "many wide fields",
    `{{ printf "${"%9999[1]d".repeat(99_000)}" 1 }}`,
    "more than 1000000 characters",
  ],
  [
    "many long fields",
    `${LONG}{{ printf "${"%[1]s".repeat(9000)}" $s }}`,
    "more than 1000000 characters",
  ],
  [
    "many cut fields",
    `${LONG}{{ printf "${"%.1[1]s".repeat(9000)}" $s }}`,
    "more than 1000000 characters",
  ],
  ["reading a long text often", LONG + often('printf "%.0s" $s'), "more than 1000000 characters"],
  [
    "a layout that grows",
    '{{ $s := "3" }}{{ range 99 }}{{ $s = $.Node.CreationTimestamp.Format $s }}{{ end }}',
    "more than 1000000 characters",
  ],
])("%s is cut off, in a few words", (_, source, message) => {
  expect(() => render(source)).toThrow(
    expect.objectContaining({
      name: "TemplateError",
      message: expect.stringMatching(new RegExp(`^(?=.{1,1001}$).*${message}`)),
    }),
  );
});

test("a template may be as deep and as wide as its limits allow", () => {
  const deepest = `{{ ${"(print ".repeat(100)}1${")".repeat(100)} }}`;
  const calls = `{{ define "r" }}{{ if . }}{{ template "r" slice . 1 }}{{ else }}${deepest}{{ end }}{{ end }}`;
  expect(render(`${calls}{{ template "r" "${"x".repeat(98)}" }}`)).toBe("1");
  const names = Array.from({ length: 10_000 }, (_, at) => `{{block "${at}" .}}x{{end}}`);
  expect(render(names.join(""))).toHaveLength(10_000);
});

test("any text is rendered, or refused at one of its lines", () => {
  const pieces = String.raw`{{ }} {{end}} {{else}} ( ) | $ . , := " ' \ % * [1] nil -`.split(" ");
  const actions = ['{{ printf "%+v %#q %*d" . .Node 3 }}', '{{ .LastTransition.Format "Jan _2" }}'];
  const property = fc.property(damaged(templates(), [...pieces, ...actions]), (source) => {
    try {
      return typeof render(source) === "string";
    } catch (error) {
      if (!(error instanceof TemplateError)) throw error;
      return error.line >= 1 && error.line <= source.split("\n").length;
    }
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test.each([
  ['{{ .Node.Name }} {{ index .Node.Labels "a" }} {{ .LastTransition }}', false],
  ["{{ with $n := .Node }}{{ .ObjectMeta.Annotations }}{{ $n.GetName }}{{ end }}", false],
  ["{{ .Node.UID }}", true],
  ["{{ with .Node }}{{ .Spec.ProviderID }}{{ end }}", true],
  ["{{ (or .Node 1).Spec }}", true],
  ["{{ $x := 1 }}{{ $x = .Node }}{{ $x.Spec }}", true],
  ["{{ . }}", true],
])("%s needs the whole Node: %s", (source, needed) => {
  expect(compileTemplate(source).readsWholeNode).toBe(needed);
});
