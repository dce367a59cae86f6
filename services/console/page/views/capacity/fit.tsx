import { checkWorkload, findWorkloads, type Workload } from "@paddock/bundles/workloads";
import { type Problem, Problems } from "@paddock/documents/read";
import { useEffect, useState } from "preact/hooks";
import { useQuery } from "../../api/index.ts";
import { useParam } from "../../router.ts";
import { Card, Empty, Notice } from "../../ui/index.ts";
import { FitAnswer } from "./fit-answer.tsx";
import { listPools } from "./pools.tsx";

const TYPING_PAUSE_MS = 300;
const MOST_PROBLEMS = 5;
const EXAMPLE = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 12
  template:
    spec:
      containers:
        - name: web
          resources:
            requests:
              cpu: 4
              memory: 8Gi
`;

interface Reading {
  readonly workloads: readonly Workload[];
  readonly chosen: Workload | undefined;
  readonly problems: Problems;
}

function read(text: string, wanted: number): Reading | undefined {
  if (text.trim() === "") return undefined;
  const problems = new Problems("pasted");
  const workloads = findWorkloads(new TextEncoder().encode(text), problems);
  const chosen = workloads[wanted] ?? workloads[0];
  if (chosen && !problems.failed) checkWorkload(chosen);
  return { workloads, chosen, problems };
}

/** The text is kept out of the URL, and only the chosen workload is sent: a Secret may lie beside it. */
export function Fit() {
  const [text, setText] = useState("");
  const [wanted, setWanted] = useState(0);
  const [reading, setReading] = useState<Reading>();
  const [pool, setPool] = useParam("pool");
  const pools = useQuery(listPools, []).data?.pools ?? [];
  useEffect(() => {
    const timer = setTimeout(() => setReading(read(text, wanted)), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text, wanted]);

  return (
    <div class="fit">
      <Card>
        <div class="stack">
          <label class="field">
            A pod or workload, as YAML or JSON
            <textarea
              class="mono"
              rows={17}
              spellcheck={false}
              wrap="off"
              value={text}
              onInput={(event) => setText(event.currentTarget.value)}
            />
          </label>
          {text === "" && (
            <button class="button" onClick={() => setText(EXAMPLE)}>
              Try an example
            </button>
          )}
          {reading && reading.workloads.length > 1 && (
            <label class="field">
              Workload
              <select onChange={(event) => setWanted(event.currentTarget.selectedIndex)}>
                {reading.workloads.map((each, at) => (
                  <option key={at} selected={each === reading.chosen}>
                    {each.title}
                  </option>
                ))}
              </select>
            </label>
          )}
          <label class="field">
            Pool
            <select value={pool} onChange={(event) => setPool(event.currentTarget.value)}>
              <option value="">Any pool</option>
              {pools.map(({ name }) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          </label>
        </div>
      </Card>
      <div class="stack">
        {reading ? (
          <Verdict reading={reading} pool={pool} />
        ) : (
          <Card>
            <Empty icon="capacity" title="Paste a pod to see where it fits">
              A Deployment, a Job or anything else with a pod template will do. Nothing is created.
            </Empty>
          </Card>
        )}
      </div>
    </div>
  );
}

function Verdict({ reading: { chosen, problems }, pool }: { reading: Reading; pool: string }) {
  if (problems.failed) return <ProblemList tone="bad" problems={problems.errors} />;
  if (!chosen) {
    return (
      <div role="alert">
        <Notice tone="bad">This holds no Pod, and no workload with a pod template.</Notice>
      </div>
    );
  }
  return (
    <>
      <ProblemList tone="warn" problems={problems.warnings} />
      <FitAnswer manifestJson={JSON.stringify(chosen.manifest)} pool={pool} />
    </>
  );
}

function ProblemList({ tone, problems }: { tone: "bad" | "warn"; problems: readonly Problem[] }) {
  if (problems.length === 0) return null;
  return (
    <div role="alert">
      <Notice tone={tone}>
        {problems.slice(0, MOST_PROBLEMS).map(({ line, key, message }, at) => (
          <p key={at}>
            <strong>Line {line}:</strong> {key && <code>{key} </code>}
            {message}
          </p>
        ))}
      </Notice>
    </div>
  );
}
