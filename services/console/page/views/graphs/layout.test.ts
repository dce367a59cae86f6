import { expect, test } from "vitest";
import { BOX, boxToward } from "./geometry.ts";
import { layOut } from "./layout.ts";
import { linksOf, nearest, shapeOf } from "./shape.ts";

const edgesOf = (text) =>
  text.split(" ").map(([from, to]) => ({ from: Number(from), to: Number(to) }));

test("an edge that a longer path implies is not drawn, unless that path is not drawn either", () => {
  const links = linksOf(edgesOf("01 12 23 03 01"));
  expect(shapeOf(links, [0, 1, 2, 3]).edges).toEqual(edgesOf("01 12 23"));
  expect(shapeOf(links, [0, 1, 3]).edges).toEqual(edgesOf("01 03"));
});

test("of a large run, a vertex keeps what it runs after, however many run after it", () => {
  const crowd = Array.from({ length: 200_000 }, (_, at) => ({ from: 1, to: at + 2 }));
  expect(nearest(linksOf([...crowd, { from: 0, to: 1 }]), 1, 4)).toEqual([0, 1, 2, 3]);
});

test("each vertex lies to the right of what it runs after, and no two overlap", () => {
  const edges = edgesOf("01 02 13 34 24");
  const { boxes, arrows } = layOut({ nodes: [0, 1, 2, 3, 4, 5], edges });
  const boxOf = (node) => boxes.find(({ index }) => index === node);
  for (const { from, to, path } of arrows) {
    expect(boxOf(to).x - boxOf(from).x).toBeGreaterThan(BOX.width);
    expect(path.endsWith(`${boxOf(to).x - BOX.width / 2} ${boxOf(to).y}`)).toBe(true);
  }
  const touching = (a, b) => a !== b && a.x === b.x && Math.abs(a.y - b.y) < BOX.height;
  expect(boxes.filter((a) => boxes.some((b) => touching(a, b)))).toEqual([]);
});

test("the arrow keys reach every box", () => {
  const boxes = [
    { index: 0, x: 0, y: 0 },
    { index: 1, x: 0, y: 90 },
    { index: 2, x: 50, y: 0 },
    { index: 3, x: 50, y: 100 },
  ];
  const from1 = (key) => boxToward(key, boxes[1], boxes)?.index;
  expect(["ArrowUp", "ArrowDown", "ArrowRight", "ArrowLeft"].map(from1)).toEqual([
    0,
    2,
    3,
    undefined,
  ]);
});
