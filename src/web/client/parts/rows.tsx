import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Moment } from "../../../app/live/timeline.ts";
import { duration } from "../../../core/text.ts";
import type { Views } from "../../views/index.ts";
import type { checkRow, TaskRow } from "../../views/task-row.ts";
import { useView } from "../api.ts";
import type { TaskPlace } from "../route.ts";
import { route, taskPage } from "../route.ts";
import { Icon } from "./icon.tsx";
import { Empty } from "./states.tsx";

const PAGE_ROWS = 100;

export const Mark = ({ task: { status, tone } }: { task: Pick<TaskRow, "status" | "tone"> }) => (
  <Icon name={status === "skipped" && tone === "quiet" ? "skipped" : tone} />
);

/** What makes an element a row that keys select, and act on. */
export const rowProps = ({ repository, plan, id }: TaskPlace) => ({
  "data-row": true,
  "data-task": JSON.stringify({ repository, plan, id }),
});

/** A task in a list. The children are further cells. */
export function TaskLink({
  task,
  remark = task.remark,
  href,
  children,
}: {
  task: TaskRow;
  remark?: string;
  href?: string;
  children?: ComponentChildren;
}) {
  const place = { ...task, repository: route.value.repository };
  return (
    <li>
      <a class="row" href={href ?? taskPage(place)} {...rowProps(place)}>
        <Mark task={task} />
        <span class="id" title={task.id}>
          {task.id}
        </span>
        <span class="what">
          <span class="title">{task.title}</span>
          {remark && <span class="remark">{remark}</span>}
        </span>
        {children ?? <Doing task={task} />}
      </a>
    </li>
  );
}

export const Doing = ({ task }: { task: Pick<TaskRow, "tone" | "doing"> }) => (
  <span class="doing">
    <span class={`pill ${task.tone}`}>{task.doing}</span>
  </span>
);

/** A list's view, with the filter from the address and as many rows as the person has asked for. */
export function useList<N extends keyof Views>(name: N, everyMs?: number) {
  const [limit, setLimit] = useState(PAGE_ROWS);
  const { repository, query } = route.value;
  const result = useView(repository, name, { plan: query.plan, filter: query.filter, limit }, everyMs);
  const more = ({ total, rows }: { total: number; rows: unknown[] }) =>
    total > rows.length && (
      <button type="button" class="more" onClick={() => setLimit(limit * 2)}>
        Show more of the other {(total - rows.length).toLocaleString("en")}
      </button>
    );
  return { result, more };
}

export const NoRows = ({ title, children }: { title: string; children?: ComponentChildren }) =>
  route.value.query.filter ? (
    <Empty icon="search" title="Nothing matches the filter" />
  ) : (
    <Empty icon="runs" title={title}>
      {children}
    </Empty>
  );

const VERDICTS = { passed: "good", warning: "urgent", failed: "bad" } as const;

export function Check({ check, id }: { check: ReturnType<typeof checkRow>; id?: string }) {
  const { name, verdict, ending, place, tookMs, failing } = check;
  return (
    <>
      <Icon name={VERDICTS[verdict]} />
      {id && <span class="id">{id}</span>}
      <span class="what">
        <code class="title">{name}</code>
        {failing && <Failing failing={failing} />}
      </span>
      <span class={verdict === "passed" ? "quiet" : VERDICTS[verdict]}>{verdict === "passed" ? verdict : ending}</span>
      <span class="quiet wide place">{place}</span>
      <span class="number wide">{duration(tookMs)}</span>
    </>
  );
}

export const Failing = ({ failing: { names, count } }: { failing: { names: string[]; count: number } }) => (
  <span class="failing">
    {names.map((name) => (
      <span key={name}>{name}</span>
    ))}
    {count > names.length && <span class="quiet">and {count - names.length} more</span>}
  </span>
);

export const timeOf = (atMs: number): string => new Date(atMs).toLocaleTimeString("en-GB");

export function Moments({ moments, plan }: { moments: Moment[]; plan: string }) {
  const { repository } = route.value;
  const dayOf = (moment?: Moment) =>
    moment && new Date(moment.atMs).toLocaleDateString("en-GB", { weekday: "long", day: "numeric", month: "long" });
  return (
    <ol class="moments">
      {moments.map((moment, index) => {
        const { seq, atMs, task, text, tone } = moment;
        const place = task === null ? null : { repository, plan, id: task };
        return (
          <li key={seq}>
            {dayOf(moment) !== dayOf(moments[index - 1]) && <p class="label">{dayOf(moment)}</p>}
            <div>
              <time class="number">{timeOf(atMs)}</time>
              <i class={`dot ${tone ?? "quiet"}`} />
              <p>
                {place && (
                  <a class="id" href={taskPage(place)} {...rowProps(place)}>
                    {task}
                  </a>
                )}{" "}
                {place ? text.replace(`${task}: `, "") : text}
              </p>
            </div>
          </li>
        );
      })}
    </ol>
  );
}
