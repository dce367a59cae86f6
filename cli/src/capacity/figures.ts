import { MARKS } from "../shared/figures.ts";

export const LEGEND = `${MARKS.used} requested  ${MARKS.unavailable} unused, on nodes that take no pods  ${MARKS.free} free`;
