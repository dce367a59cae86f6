import type { Edge } from "@paddock/api/graph";

/** In CSS pixels. */
export const BOX = { width: 204, height: 46 };

/** A node, by its centre. */
export interface Box {
  readonly index: number;
  readonly x: number;
  readonly y: number;
}

export interface Layout {
  readonly width: number;
  readonly height: number;
  /** Column by column, from the top. */
  readonly boxes: readonly Box[];
  readonly arrows: readonly (Edge & { readonly path: string })[];
}

/** Where an arrow key leads. Up and down pass through every box, and sideways goes to the nearest. */
export function boxToward(key: string, from: Box, boxes: readonly Box[]): Box | undefined {
  const at = boxes.indexOf(from);
  const closest = (side: readonly Box[]) =>
    side.toSorted(
      (a, b) =>
        Math.abs(a.x - from.x) - Math.abs(b.x - from.x) ||
        Math.abs(a.y - from.y) - Math.abs(b.y - from.y),
    )[0];
  switch (key) {
    case "ArrowUp":
      return boxes[at - 1];
    case "ArrowDown":
      return boxes[at + 1];
    case "ArrowLeft":
      return closest(boxes.filter(({ x }) => x < from.x));
    case "ArrowRight":
      return closest(boxes.filter(({ x }) => x > from.x));
    default:
      return undefined;
  }
}
