import { useState } from "preact/hooks";
import { asCallError } from "../api/index.ts";
import { signIn } from "../api/session.ts";
import { Notice, sentence } from "../ui/index.ts";

export function SignIn({ refusal }: { refusal: string | undefined }) {
  const [bearer, setBearer] = useState("");
  const [failure, setFailure] = useState<string>();
  const problem = failure ?? refusal;

  function submit(event: Event): void {
    event.preventDefault();
    setFailure(undefined);
    // A header can carry nothing else.
    if (!/^[!-~]+$/.test(bearer.trim())) return setFailure("a token is one word, in ASCII");
    signIn(bearer.trim()).catch((error: unknown) => setFailure(asCallError(error).message));
  }

  return (
    <main class="sign-in">
      <form class="card stack" onSubmit={submit}>
        <h1 class="brand">
          <img src="/assets/icon.svg" alt="" width="26" height="26" />
          Sign in to Paddock
        </h1>
        <label class="field">
          Token
          <input
            type="password"
            autocomplete="off"
            required
            autofocus
            value={bearer}
            onInput={(event) => setBearer(event.currentTarget.value)}
          />
        </label>
        {problem && (
          <div role="alert">
            <Notice tone="bad">{sentence(problem)}</Notice>
          </div>
        )}
        <button class="button primary">Sign in</button>
        <p class="muted small">
          Use the token that you give the <code>paddock</code> command, or one from{" "}
          <code class="nowrap">kubectl create token</code>. It is kept until this tab closes.
        </p>
      </form>
    </main>
  );
}
