// As much of a Dockerfile as can be done with no engine: its last stage's files and command.
import { cpSync, readFileSync, statSync } from "node:fs";
import { basename, join, posix } from "node:path";

export interface Image {
  readonly entrypoint: string[];
  readonly env: Record<string, string>;
  readonly user: string;
  readonly workdir: string;
}

/** Copies the files under `root`. `built` says where a path of the build stage is on this machine. */
export function layOut(dockerfile: string, root: string, built: (path: string) => string): Image {
  const image = { entrypoint: [], env: {}, user: "root", workdir: "/" };
  const text = readFileSync(dockerfile, "utf8").replaceAll("\\\n", "");
  const lines = text.slice(text.lastIndexOf("\nFROM ")).trim().split("\n").slice(1);
  for (const line of lines.filter((each) => each && !each.startsWith("#"))) {
    const [instruction, ...words] = line.split(/\s+/);
    if (instruction === "WORKDIR") image.workdir = words[0];
    else if (instruction === "USER") image.user = words[0];
    else if (instruction === "ENTRYPOINT") image.entrypoint = JSON.parse(words.join(" "));
    else if (instruction === "ENV") {
      Object.assign(image.env, Object.fromEntries(words.map((word) => word.split("="))));
    } else if (instruction === "COPY" && words[0] === "--from=build") {
      const target = join(root, posix.resolve(image.workdir, words.at(-1)));
      for (const source of words.slice(1, -1).map(built)) {
        const goesInside = words.at(-1).endsWith("/") && statSync(source).isFile();
        cpSync(source, goesInside ? join(target, basename(source)) : target, { recursive: true });
      }
    } else if (!["RUN", "EXPOSE", "CMD"].includes(instruction)) {
      throw new Error(`this test does not understand: ${line}`);
    }
  }
  return image;
}
