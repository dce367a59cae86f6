import type { Vertex } from "@paddock/api/graph";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Empty, Icon, Loading } from "../../ui/index.ts";
import { startWorker } from "../../worker.ts";
import { boxToward, type Layout } from "./geometry.ts";
import { Arrows, StageBox, VertexBox } from "./parts.tsx";
import type { Shape } from "./shape.ts";

const ZOOM = { least: 0.25, leastAtFirst: 0.75, most: 1.5, step: 1.25 };

interface DrawingProps {
  shape: Shape;
  vertices: ReadonlyMap<number, Vertex>;
  /** Each stage's label, by its index. */
  stages: ReadonlyMap<number, string>;
  /** The vertex to bring into view. */
  centre: number | undefined;
}

export function Drawing({ shape, ...props }: DrawingProps) {
  const [layout, setLayout] = useState<Layout | "failed">();
  useEffect(() => {
    // A dense graph takes seconds, which must not stop the page.
    const worker = startWorker("layout");
    worker.addEventListener("message", ({ data }: MessageEvent<Layout>) => {
      setLayout(data);
      worker.terminate();
    });
    worker.addEventListener("error", () => setLayout("failed"));
    worker.postMessage(shape, []);
    return () => worker.terminate();
  }, [shape]);
  if (layout === "failed")
    return (
      <Empty icon="alert" title="It could not be drawn">
        Its vertices are listed below.
      </Empty>
    );
  return layout ? <Canvas layout={layout} {...props} /> : <Loading />;
}

function Canvas({
  layout,
  vertices,
  stages,
  centre,
}: Omit<DrawingProps, "shape"> & { layout: Layout }) {
  const { width, height } = layout;
  const frame = useRef<HTMLDivElement>(null);
  const [zoom, setZoom] = useState(1);
  const [focused, setFocused] = useState(centre);
  const [pointed, setPointed] = useState<number>();
  const boxes = layout.boxes.filter(({ index }) => vertices.has(index));
  // One stop for the Tab key. The arrow keys do the rest.
  const stop = boxes.find(({ index }) => index === focused) ?? boxes[0];
  const elementOf = (index: number | undefined) =>
    frame.current?.querySelector<HTMLElement>(`[data-index="${index}"]`);
  const zoomTo = (wanted: number) => setZoom(Math.min(ZOOM.most, Math.max(ZOOM.least, wanted)));

  useLayoutEffect(() => {
    const fitting = Math.min(1, (frame.current?.clientWidth ?? width) / width);
    setZoom(Math.max(ZOOM.leastAtFirst, fitting));
  }, [layout]);
  useEffect(() => {
    const [box, view] = [
      elementOf(centre)?.getBoundingClientRect(),
      frame.current?.getBoundingClientRect(),
    ];
    if (!box || !view) return;
    const beyond = (start: "left" | "top", end: "right" | "bottom") =>
      box[start] < view[start] || box[end] > view[end]
        ? (box[start] + box[end] - view[start] - view[end]) / 2
        : 0;
    frame.current?.scrollBy(beyond("left", "right"), beyond("top", "bottom"));
  }, [layout, centre]);

  function move(event: KeyboardEvent): void {
    const next = stop && !event.altKey && !event.metaKey && boxToward(event.key, stop, boxes);
    if (!next) return;
    event.preventDefault();
    elementOf(next.index)?.focus();
  }

  function fit(): void {
    const view = frame.current;
    if (view) zoomTo(Math.min(1, view.clientWidth / width, view.clientHeight / height));
  }

  return (
    <div class="graph">
      <div
        ref={frame}
        class="graph-frame"
        role="group"
        aria-label="The run's graph. Arrow keys move between its vertices."
        onKeyDown={move}
      >
        <div
          class="graph-sheet"
          style={{ width: `${width * zoom}px`, height: `${height * zoom}px` }}
        >
          <div style={{ scale: String(zoom) }}>
            <Arrows layout={layout} lit={pointed ?? focused} />
            {layout.boxes.map((box) => {
              const vertex = vertices.get(box.index);
              return vertex ? (
                <VertexBox
                  key={box.index}
                  box={box}
                  vertex={vertex}
                  isStop={box === stop}
                  isCentre={box.index === centre}
                  onFocus={setFocused}
                  onPoint={setPointed}
                />
              ) : (
                <StageBox key={box.index} box={box} label={stages.get(box.index)} />
              );
            })}
          </div>
        </div>
      </div>
      <div class="graph-zoom">
        <button class="button" aria-label="Zoom out" onClick={() => zoomTo(zoom / ZOOM.step)}>
          <Icon name="minus" />
        </button>
        <button class="button" onClick={fit}>
          Fit
        </button>
        <button class="button" aria-label="Zoom in" onClick={() => zoomTo(zoom * ZOOM.step)}>
          <Icon name="plus" />
        </button>
      </div>
    </div>
  );
}
