import { useMemo, useRef } from "preact/hooks";
import type { Query } from "../../api/index.ts";
import { useParam } from "../../router.ts";
import { Card, Empty, Loaded } from "../../ui/index.ts";
import { Drawing } from "./drawing.tsx";
import type { RunView } from "./follow.ts";
import { type Links, nearest, shapeOf } from "./shape.ts";

/** A larger run is drawn around one vertex: nobody can read thousands of boxes. */
const MOST_DRAWN_WHOLE = 150;
const MOST_NEAREST = 40;

export interface Order {
  readonly links: Links;
  /** Each stage's label, by its index. */
  readonly stages: ReadonlyMap<number, string>;
  readonly tooLarge: boolean;
}

export function Picture({ run, vertices, order }: RunView & { order: Query<Order> }) {
  const total = run.progress?.total ?? 0;
  const centre = useCentre({ run, vertices });
  const around = total > MOST_DRAWN_WHOLE ? (centre ?? 0) : undefined;
  const shape = useMemo(() => {
    if (!order.data) return undefined;
    const { links, stages } = order.data;
    if (around !== undefined) return shapeOf(links, nearest(links, around, MOST_NEAREST));
    return shapeOf(links, [...Array(total).keys(), ...stages.keys()]);
  }, [order.data, around]);
  const note =
    around !== undefined &&
    `Drawn around ${vertices.get(around)?.id ?? "its first vertex"}. Open any of its ${total.toLocaleString("en")} vertices to move there.`;
  return (
    <Card title="Graph" note={note} flush>
      <Loaded query={order}>
        {({ stages, tooLarge }) =>
          tooLarge || !shape ? (
            <Empty icon="graphs" title="It has too many dependencies to draw">
              Its vertices are listed below.
            </Empty>
          ) : (
            <Drawing shape={shape} vertices={vertices} stages={stages} centre={centre} />
          )
        }
      </Loaded>
    </Card>
  );
}

/** The vertex that was last opened or, until one is, the one that failed. */
function useCentre({ run: { failure }, vertices }: RunView): number | undefined {
  const [selected] = useParam("vertex");
  const opened = useRef<number>(undefined);
  if (selected !== "" && vertices.has(Number(selected))) opened.current = Number(selected);
  return (
    opened.current ??
    (failure && [...vertices.values()].find(({ id }) => id === failure.vertex)?.index)
  );
}
