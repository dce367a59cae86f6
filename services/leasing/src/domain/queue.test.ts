import { expect, test } from "vitest";
import { grpcRequest, World } from "../testing/world.ts";
import { acquire } from "./acquiring.ts";

const ATTACHED = { kind: "attached" } as const;

function worldOf(count) {
  const world = new World();
  const names = Array.from({ length: count }, (_, index) => `b${index}`);
  const entries = names.map(
    (name) => `{type: board, names: [${name}], paddock: {labels: {id: ${name}}}}`,
  );
  world.configure(`resources: [${entries.join()}, {type: board, names: [spare]}]`);
  const ask = (clause) =>
    world.decide((tx) => acquire(tx, grpcRequest([{ count: 1, ...clause }]), ATTACHED));
  for (const name of names) ask({ name });
  return { fleet: world.fleet, names, ask };
}

test("waiters for named resources that are held cost other decisions nothing", () => {
  const { fleet, names, ask } = worldOf(50);
  for (const name of names) expect(ask({ name }).phase).toBe("waiting");
  expect(fleet.queue.linesAround(["board"]).size).toBe(0);
  expect(fleet.queue.rivalsOf([{ type: "board", name: "b1", count: 1 }]).size).toBe(1);
});

test("every selector that is waited on keeps its view of the pool, however many there are", () => {
  const { fleet, names, ask } = worldOf(100);
  const clauses = names.map((name) => ask({ type: "board", selector: `id=${name}` }).clauses[0]);
  const views = clauses.map((clause) => fleet.idle(clause, "free"));
  for (const [index, clause] of clauses.entries())
    expect(fleet.idle(clause, "free")).toBe(views[index]);
});
