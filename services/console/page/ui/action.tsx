import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { asCallError, refreshQueries, type RpcName, useMay } from "../api/index.ts";
import { Store, useStore } from "../store.ts";
import { Modal } from "./dialog.tsx";
import { Icon } from "./icon.tsx";
import type { Tone } from "./marks.tsx";
import { Notice, sentence } from "./states.tsx";

const TOAST_MS = 5000;

export interface ActionProps {
  /** On the button, and on the one that confirms. */
  label: string;
  /** The button is greyed out for a user who may not call it. */
  rpc: RpcName;
  /** The dialog's title, such as "Revoke ann's lease?". */
  question: string;
  /** Said once it has worked. */
  done: string;
  danger?: boolean;
  /** Gets the values of the named inputs among the children. */
  run: (fields: Readonly<Record<string, string>>) => Promise<unknown>;
  /** What will happen, and any inputs. */
  children?: ComponentChildren;
}

// The dialog belongs to the page and not to its button, whose row a live update may remove.
const asked = new Store<ActionProps | undefined>(undefined);
const said = new Store<{ tone: Tone; text: string } | undefined>(undefined);

/** A button that asks first, and shows the service's refusal if there is one. */
export function Action(props: ActionProps) {
  const may = useMay(props.rpc);
  return (
    <button
      class={props.danger ? "button danger" : "button"}
      aria-disabled={!may}
      title={may ? undefined : "Your role does not allow this"}
      onClick={() => may && asked.set({ ...props })}
    >
      {!may && <Icon name="lock" size={12} />}
      {props.label}
    </button>
  );
}

/** Where actions ask, and say that they are done. The page has one. */
export function ActionOutlet() {
  const action = useStore(asked);
  const toast = useStore(said);
  // A question must not wait for whoever signs in next.
  useEffect(() => () => asked.set(undefined), []);
  return (
    <>
      {action && <Confirm action={action} />}
      <div class="toast" role="status">
        {toast && <Notice tone={toast.tone}>{toast.text}</Notice>}
      </div>
    </>
  );
}

function say(tone: Tone, text: string): void {
  const toast = { tone, text };
  said.set(toast);
  setTimeout(() => said.value === toast && said.set(undefined), TOAST_MS);
}

function Confirm({ action }: { action: ActionProps }) {
  const { label, question, done, danger, run, children } = action;
  const [state, setState] = useState<{ busy?: boolean; refusal?: string }>({});
  const close = () => asked.set(undefined);
  // The user may leave before the answer comes, and even ask something else.
  const isOpen = () => asked.value === action;

  async function submit(form: HTMLFormElement): Promise<void> {
    setState({ busy: true });
    try {
      await run(Object.fromEntries(new FormData(form)) as Record<string, string>);
    } catch (error) {
      const { message } = asCallError(error);
      if (isOpen()) setState({ refusal: sentence(message) });
      else say("bad", `${label} failed: ${message}`);
      return;
    }
    if (isOpen()) close();
    refreshQueries();
    say("good", done);
  }

  return (
    <Modal kind="confirm" title={question} onClose={close}>
      <form
        class="stack"
        onSubmit={(event) => {
          event.preventDefault();
          void submit(event.currentTarget);
        }}
      >
        {children}
        {state.refusal && (
          <div role="alert">
            <Notice tone="bad">{state.refusal}</Notice>
          </div>
        )}
        <footer class="row">
          <button type="button" class="button" onClick={close}>
            Go back
          </button>
          <button class={danger ? "button primary danger" : "button primary"} disabled={state.busy}>
            {label}
          </button>
        </footer>
      </form>
    </Modal>
  );
}
