import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../../scripts/build/root.ts";
import { anchor } from "../../scripts/reference/markdown.ts";
import { readPage } from "./pages.ts";

const pagesIn = (dir: string) =>
  readdirSync(join(ROOT, dir), { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".md"))
    .map((file) => join(dir, file));

const PAGES = ["README.md", ...["docs", "examples", "deploy"].flatMap(pagesIn)];

const withoutCode = (page: string) => readPage(page).replace(/^```[^]*?^```$/gm, "");

function linksOf(page: string) {
  return Array.from(
    withoutCode(page).matchAll(/\]\((?!\w+:)([^)#]*)(#[^)]*)?\)/g),
    ([, path, at]) => ({
      page,
      target: path ? join(dirname(page), path) : page,
      at,
    }),
  );
}

function anchorsOf(page: string) {
  return Array.from(withoutCode(page).matchAll(/^#+ (.*)$/gm), ([, heading]) => anchor(heading));
}

const links = PAGES.flatMap(linksOf);

test("every link leads to a file, and to a heading that it has", () => {
  const broken = links.filter(
    ({ target, at }) => !existsSync(join(ROOT, target)) || (at && !anchorsOf(target).includes(at)),
  );
  expect(links.length).toBeGreaterThan(100);
  expect(broken).toEqual([]);
});

test("some other page leads to each page of the manual", () => {
  const reached = new Set(
    links.filter(({ page, target }) => page !== target).map(({ target }) => target),
  );
  expect(pagesIn("docs").filter((page) => !reached.has(page))).toEqual([]);
});
