export { describeExit, startProgram } from "./program.ts";
export type { Exit, Program, ProgramOptions } from "./program.ts";
export { ProgramStartError } from "./start-error.ts";
