// The wording that the command and the console share. Each service's own is in a file beside this.
export * from "./figures.ts";
export * from "./text.ts";
