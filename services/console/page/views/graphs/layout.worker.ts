import { layOut } from "./layout.ts";
import type { Shape } from "./shape.ts";

addEventListener("message", ({ data }: MessageEvent<Shape>) => postMessage(layOut(data)));
