import "./dialog.css";
import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { navigate } from "../router.ts";
import { Icon } from "./icon.tsx";

interface ModalProps {
  kind: "drawer" | "confirm";
  title: ComponentChildren;
  onClose: () => void;
  children: ComponentChildren;
}

/** The browser's own dialog, which keeps the focus inside it and gives it back. */
export function Modal({ kind, title, onClose, children }: ModalProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    return () => element?.close();
  }, []);
  return (
    <dialog
      ref={dialog}
      class={kind}
      aria-labelledby={titleId}
      onCancel={(event) => {
        event.preventDefault();
        onClose();
      }}
      onMouseDown={(event) => event.target === dialog.current && onClose()}
    >
      <div class="dialog-frame">
        <header>
          <h2 id={titleId} class="row" tabIndex={-1}>
            {title}
          </h2>
          <button class="button quiet" aria-label="Close" onClick={onClose}>
            <Icon name="close" />
          </button>
        </header>
        {children}
      </div>
    </dialog>
  );
}

interface DrawerProps {
  title: ComponentChildren;
  /** The URL without the object that it shows. */
  closeHref: string;
  children: ComponentChildren;
}

/** One object's details, over its view. */
export function Drawer({ title, closeHref, children }: DrawerProps) {
  return (
    <Modal kind="drawer" title={title} onClose={() => navigate(closeHref)}>
      <div class="drawer-body stack">{children}</div>
    </Modal>
  );
}

/** A titled part of a drawer. */
export function Section({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <section class="section stack tight">
      <h3>{title}</h3>
      {children}
    </section>
  );
}
