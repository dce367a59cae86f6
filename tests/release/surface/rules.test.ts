// Each reader of the surface, on a small example that is changed in one way at a time.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { tempDir } from "@paddock/testing";
import { Command, Option } from "commander";
import { describe, expect, test } from "vitest";
import { addCommands } from "./commands.ts";
import { addSchema } from "./schemas.ts";
import { addSdk } from "./sdk.ts";
import { Surface } from "./surface.ts";

/** Through its text, as a release is. */
function breaks<T>(add: (surface: Surface, source: T) => void, released: T, today: T): string[] {
  const [before, after] = [new Surface(), new Surface()];
  add(before, released);
  add(after, today);
  return after.breaksOf(Surface.parse(before.toString()));
}

describe("the SDK", () => {
  const RELEASED = `
    interface Extras { note?: string }
    export interface Options { ttlMs?: number; mode: "a" | "b"; extras?: Extras }
    export interface Lease { id: string; phase: "held" | "ended" }
    export declare function take(options: Options, onLoss?: (lease: Lease) => void): Promise<Lease>;
    export declare class Pool { constructor(name: string); private size; grow(by: number): void }`;

  function addSource(surface: Surface, source: string): void {
    const dir = tempDir();
    const [tsconfig, index] = [join(dir, "tsconfig.json"), join(dir, "index.ts")];
    writeFileSync(tsconfig, '{"compilerOptions": {"strict": true, "lib": ["es5"], "types": []}}');
    writeFileSync(index, source);
    addSdk(surface, tsconfig, { p: index });
  }

  test("passes additions, wider arguments, and changes that no program sees", () => {
    const today = RELEASED.replaceAll("Extras", "Renamed")
      .replace('"a" | "b";', "string; more?: boolean;")
      .replace('"ended"', '"ended" | "lost"; owner: string')
      .replace("by: number", "count: number | string, now?: boolean")
      .replace("private size", "shrink(by: number): void");
    expect(breaks(addSource, RELEASED, `${today}\nexport const MORE = 1;`)).toEqual([]);
  });

  test.each([
    ["export declare function", "declare function", "sdk p:take: is gone"],
    ["ttlMs?: number;", "", "sdk given p:Options.ttlMs: is gone"],
    ["ttlMs?", "ttlMs", "sdk given p:Options: now needs ttlMs"],
    ["note?: string", "note?: number", "sdk given p:Options.extras.note: no longer takes string"],
    [' | "b"', "", 'sdk given p:Options.mode: no longer takes "b"'],
    ["id: string", "id?: string", "sdk got p:Lease.id: now needs readers of undefined"],
    ["(lease: Lease)", "(id: string)", "sdk p:take(2)(1): now needs readers of string"],
    ["Promise<Lease>", "Promise<string>", "sdk p:take()<1>: now needs readers of string"],
    ["name: string", "name: string, size: number", "sdk p:Pool.new: now needs argument 2"],
    ["grow(", "private grow(", "sdk got p:Pool.grow: is gone"],
  ])("names the change of %j to %j", (from, to, finding) => {
    expect(breaks(addSource, RELEASED, RELEASED.replace(from, to))).toContain(finding);
  });
});

describe("a command", () => {
  const command = ({
    flags = "-t, --ttl <a|b>",
    remark = "default: a, env: TTL",
    name = "[type]",
  }) => new Command("take").argument(name).addOption(new Option(flags, `how long (${remark})`));
  const after = (today: Command) => breaks(addCommands, command({}), today);

  test("passes additions", () => {
    const today = command({ flags: "-t, --ttl <a|b|c>" }).argument("[more]").option("--new");
    today.command("below").requiredOption("--needed <text>");
    expect(after(today)).toEqual([]);
  });

  test.each([
    [{ flags: "--time <a|b>" }, " --ttl: is gone"],
    [{ flags: "--ttl <a|b>" }, " --ttl: no longer has the short form -t"],
    [{ flags: "-t, --ttl <a|c>" }, ' --ttl: no longer takes "b"'],
    [{ remark: "default: a, env: TIME" }, " --ttl: no longer reads TTL"],
    [{ remark: "default: b, env: TTL" }, ' --ttl: no longer defaults to "a"'],
    [{ name: "<type>" }, ": now needs argument 1"],
  ])("names the change to %j", (change, finding) => {
    expect(after(command(change))).toEqual([`command take${finding}`]);
  });

  test("names a new flag that must be given", () => {
    const today = command({}).requiredOption("--owner <name>");
    expect(after(today)).toEqual(["command take: now needs --owner"]);
  });
});

describe("a file's schema", () => {
  const schema = (pool: object) => ({
    properties: { pools: { type: "array", items: { $ref: "#/definitions/pool" } } },
    definitions: { pool: { properties: { size: { type: "integer" } }, ...pool } },
  });
  const after = (pool: object) =>
    breaks((surface, root) => addSchema(surface, "config", root), schema({}), schema(pool));

  test.each([
    [{ properties: { size: { type: ["number", "string"] }, more: { required: ["a"] } } }, []],
    [{ properties: {} }, ["config $.pools[].size: is gone"]],
    [
      { properties: { size: { type: "string" } } },
      ["config $.pools[].size: no longer takes integer"],
    ],
    [{ required: ["size"] }, ["config $.pools[]: now needs size"]],
  ])("with %j gives %j", (pool, findings) => {
    expect(after(pool)).toEqual(findings);
  });
});
