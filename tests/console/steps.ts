// What a user does, and sees. Each waits for the page.
import { eventually } from "@paddock/testing";
import axe from "axe-core";
import type { Locator } from "playwright-core";
import { expect } from "vitest";
import { consoleUrl, LAPTOP, page } from "./scene.ts";

const PHONE = { width: 390, height: 844 };

/** If it is ever read as HTML, the browser logs an error or the text is not found. */
export const HTML = `<img src=x onerror="alert(1)"><b>eve</b>`;

/** Loads a URL afresh, and waits until its events are flowing. */
export async function visit(path: string, origin = consoleUrl): Promise<void> {
  await page.goto(origin + path);
  await see("leasing live");
}

export function see(text: string | RegExp, within: Locator = page.locator("body")): Promise<void> {
  return within.getByText(text).filter({ visible: true }).first().waitFor();
}

export function seeNo(text: string | RegExp, within = page.locator("body")): Promise<void> {
  return within.getByText(text).filter({ visible: true }).first().waitFor({ state: "detached" });
}

/** The table rows that have this text. */
export function row(text: string | RegExp): Locator {
  return page.getByRole("row").filter({ hasText: text });
}

/** The topmost drawer or question. */
export function dialog(): Locator {
  return page.getByRole("dialog").last();
}

export function search(text: string): Promise<void> {
  return page.getByRole("searchbox").fill(text);
}

/** Presses an action's button, fills in the question's fields by their labels, and confirms. */
export async function act(
  label: string,
  within: Locator = page.locator("main"),
  fields: Record<string, string> = {},
): Promise<void> {
  await within.getByRole("button", { name: label, exact: true }).first().click();
  const question = page.locator("dialog.confirm");
  for (const [name, value] of Object.entries(fields)) await question.getByLabel(name).fill(value);
  await question.getByRole("button", { name: label, exact: true }).click();
  await question.waitFor({ state: "detached" });
}

/** No serious finding by axe in either theme, and nothing sticks out of a phone's screen. */
export async function expectAccessible(): Promise<void> {
  await page.locator(".loading").first().waitFor({ state: "detached" });
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  // Only colours differ between the themes.
  for (const [colorScheme, rules] of [
    ["dark", { runOnly: ["color-contrast", "link-in-text-block"] }],
    ["light", {}],
  ] as const) {
    await page.emulateMedia({ colorScheme });
    const options = JSON.stringify({ resultTypes: ["violations"], ...rules });
    const { violations } = await page.evaluate<axe.AxeResults>(`axe.run(${options})`);
    const serious = violations.filter(
      ({ impact }) => impact === "serious" || impact === "critical",
    );
    const findings = serious.flatMap(({ id, nodes }) =>
      nodes.map(({ html, failureSummary }) => `${id}: ${html}: ${failureSummary}`),
    );
    expect(findings, `in the ${colorScheme} theme`).toEqual([]);
  }
  await page.setViewportSize(PHONE);
  try {
    await eventually(async () => {
      expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(PHONE.width);
    });
  } finally {
    await page.setViewportSize(LAPTOP);
  }
}
