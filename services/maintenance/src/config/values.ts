import { likelyWord, quote } from "@paddock/documents";
import { dnsLabelProblem, subdomainProblem } from "@paddock/resources";
import { DEEPEST_NESTING } from "@paddock/runtime/limits";
import { parseTimeOfDay, parseWeekday, TimeZone } from "../domain/calendar.ts";
import { ExpressionError } from "../domain/expression/parse.ts";
import { LIMITS } from "../domain/limits.ts";
import { compileTemplate } from "../domain/template/compile.ts";
import { TemplateError } from "../domain/template/error.ts";
import type { JsonTemplate } from "../domain/template/json.ts";
import type { Template } from "../domain/template/types.ts";
import type { Setting } from "./setting.ts";

/** Says that a name is unknown, and what was probably meant. */
export function unknownName(
  setting: Setting,
  name: string,
  what: string,
  known: Iterable<string>,
): string {
  const names = [...known];
  const likely = likelyWord(name, names);
  const listed =
    names.length > 0 && names.length <= 20 ? `: the choices are ${names.join(", ")}` : "";
  return `${setting.show(name)} is not ${what}${likely ? `: did you mean ${quote(likely)}?` : listed}`;
}

export function readChoice<const Choice extends string>(
  setting: Setting,
  what: string,
  choices: readonly Choice[],
): Choice | undefined {
  if (!setting.present) return undefined;
  const text = setting.text();
  return (
    choices.find((choice) => choice === text) ??
    setting.error(unknownName(setting, text, what, choices))
  );
}

/** `problemOf` is one of the name rules of `@paddock/resources`. */
export function readName(
  setting: Setting,
  problemOf: (text: string) => string | undefined,
): string {
  const text = setting.text();
  const problem = setting.present ? problemOf(text) : undefined;
  if (problem) setting.error(problem);
  return text;
}

export function readTexts(setting: Setting): string[] {
  return setting.items().map((item) => item.required().text());
}

export function readLease(key: (key: "leaseName" | "leaseNamespace") => Setting, suffix = "") {
  return {
    name: readName(key("leaseName").required(), (name) => subdomainProblem(name + suffix)),
    namespace: readName(key("leaseNamespace").required(), dnsLabelProblem),
  };
}

export function readWeekdays(setting: Setting): Set<number> {
  const days = setting
    .required()
    .items()
    .map(
      (item) => parseWeekday(item.text()) ?? item.error("must be a weekday, such as Mon or Monday"),
    );
  if (days.length === 0) setting.error("must not be empty");
  return new Set(days.filter((day) => day !== undefined));
}

export function readTimeOfDay(setting: Setting): number | undefined {
  return (
    parseTimeOfDay(setting.required().text()) ?? setting.error("must be a time from 00:00 to 23:59")
  );
}

export function readZone(setting: Setting, fallback: TimeZone): TimeZone {
  if (!setting.present) return fallback;
  return (
    TimeZone.named(setting.text()) ??
    setting.error("must be an IANA time zone, such as Europe/Berlin") ??
    fallback
  );
}

export function isHttpUrl(text: string): boolean {
  return /^https?:\/\//i.test(text) && URL.canParse(text);
}

export const NOT_A_URL = "is not an http:// or https:// URL";

export function readUrl(setting: Setting): string | undefined {
  if (!setting.present) return undefined;
  const text = setting.secret().reveal();
  return isHttpUrl(text) ? text : setting.error(NOT_A_URL);
}

export function readExpression<Compiled>(
  setting: Setting,
  compile: (text: string) => Compiled,
): Compiled | undefined {
  try {
    return compile(setting.text());
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    return setting.error(withheld(setting, "expression") ?? error.message);
  }
}

/** A parser's message quotes its input, so it is not shown for text that a variable supplied. */
export function withheld(setting: Setting, what: string): string | undefined {
  return setting.content.kind === "expansion"
    ? `is not a valid ${what} once its variables are expanded`
    : undefined;
}

const EMPTY_TEMPLATE = compileTemplate("");

export function readTemplate(setting: Setting): Template {
  try {
    return compileTemplate(setting.text());
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    const message = withheld(setting, "template") ?? `bad template: ${error.message}`;
    return setting.error(message, error.line) ?? EMPTY_TEMPLATE;
  }
}

export function readJsonTemplate(root: Setting): JsonTemplate {
  let count = 0;
  // A top-level key can be made to hold itself.
  function read(setting: Setting, depth: number): JsonTemplate {
    const { content } = setting;
    if (depth > DEEPEST_NESTING || ++count > LIMITS.objectValues) {
      count = Infinity;
      return { kind: "literal", value: root.error("is too large or too deeply nested") ?? null };
    }
    if ("field" in content) {
      return content.kind === "list"
        ? { kind: "list", items: setting.items().map((item) => read(item, depth + 1)) }
        : {
            kind: "map",
            entries: new Map(
              setting.entries().map(([key, value]) => [key, read(value, depth + 1)]),
            ),
          };
    }
    const { value } = content;
    if (typeof value === "string") return { kind: "template", template: readTemplate(setting) };
    return { kind: "literal", value: typeof value === "bigint" ? Number(value) : value };
  }
  return read(root, 0);
}
