import "./search.css";
import { useEffect, useRef } from "preact/hooks";
import { useParam } from "../router.ts";
import { Icon } from "./icon.tsx";

/** The view's search box, kept in the URL as `q`. The `/` key moves to it. */
export function Search({ label }: { label: string }) {
  const [text, setText] = useParam("q");
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const focus = (event: KeyboardEvent): void => {
      const typing = event.target instanceof Element && event.target.matches("input, textarea");
      if (event.key !== "/" || typing || event.metaKey || event.ctrlKey) return;
      event.preventDefault();
      input.current?.focus();
    };
    addEventListener("keydown", focus);
    return () => removeEventListener("keydown", focus);
  }, []);
  return (
    <div class="search">
      <Icon name="search" size={14} />
      <input
        ref={input}
        type="search"
        aria-label={label}
        aria-keyshortcuts="/"
        placeholder={label}
        spellcheck={false}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      {text === "" && <kbd aria-hidden="true">/</kbd>}
    </div>
  );
}

export interface Searching {
  readonly text: string;
  /** Whether each word of the search is in one of the fields, in any case. */
  readonly matches: (...fields: readonly (string | undefined)[]) => boolean;
}

export function useSearch(): Searching {
  const [text] = useParam("q");
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  return {
    text,
    matches(...fields) {
      if (words.length === 0) return true;
      const all = fields.join("\n").toLowerCase();
      return words.every((word) => all.includes(word));
    },
  };
}
