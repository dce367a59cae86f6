import type { Vertex } from "@paddock/api/graph";
import { hrefWith } from "../../router.ts";
import { Icon, useSearch } from "../../ui/index.ts";
import { BOX, type Box, type Layout } from "./geometry.ts";
import { lookOf, remarkOn, resultOf } from "./marks.tsx";

interface VertexBoxProps {
  box: Box;
  vertex: Vertex;
  /** The Tab key stops at it. */
  isStop: boolean;
  isCentre: boolean;
  onFocus: (index: number) => void;
  onPoint: (index: number | undefined) => void;
}

export function VertexBox({ box, vertex, isStop, isCentre, onFocus, onPoint }: VertexBoxProps) {
  const { text, matches } = useSearch();
  const { index, id, object, state } = vertex;
  const { tone, icon } = lookOf(state);
  const name = object?.name || id;
  return (
    <a
      class="graph-vertex"
      href={hrefWith({ vertex: String(index) })}
      title={`${id}\n${remarkOn(vertex)}`.trim()}
      tabIndex={isStop ? 0 : -1}
      aria-current={isCentre || undefined}
      data-index={index}
      data-tone={tone}
      style={placeOf(box)}
      onFocus={() => onFocus(index)}
      onMouseEnter={() => onPoint(index)}
      onMouseLeave={() => onPoint(undefined)}
    >
      <span class="graph-mark">
        <Icon name={icon} size={14} />
      </span>
      <strong class="truncate">
        {text && matches(id, resultOf(vertex)) ? <mark>{name}</mark> : name}
      </strong>
      <span class="graph-kind">
        <span class="truncate">{object?.kind}</span> <span>{resultOf(vertex)}</span>
      </span>
    </a>
  );
}

export function StageBox({ box, label }: { box: Box; label: string | undefined }) {
  return (
    <div class="graph-stage" style={placeOf(box)}>
      <span class="truncate">{label}</span>
    </div>
  );
}

export function Arrows({
  layout: { width, height, arrows },
  lit,
}: {
  layout: Layout;
  lit: number | undefined;
}) {
  return (
    <svg width={width} height={height} aria-hidden="true">
      {arrows.map(({ from, to, path }) => (
        <path
          key={`${from} ${to}`}
          class={from === lit || to === lit ? "lit" : undefined}
          d={`${path}m-5-3.5 5 3.5-5 3.5`}
        />
      ))}
    </svg>
  );
}

function placeOf({ x, y }: Box) {
  const { width, height } = BOX;
  return {
    left: `${x - width / 2}px`,
    top: `${y - height / 2}px`,
    width: `${width}px`,
    height: `${height}px`,
  };
}
