import { BacklogText } from "../../src/backlog/backlog-text.ts";

export const read = (text, options = {}, file = "backlog") => new BacklogText(text, file, options).backlog;

export const outcomes = (statuses) => new Map(Object.entries(statuses).map(([id, status]) => [id, { status }]));

/** The text once these tasks' statuses are written to it. */
export function written(text, statuses, options = {}) {
  const content = new BacklogText(text, "backlog", options);
  content.apply(outcomes(statuses));
  return content.text;
}

/** One line for each task, such as `T2 pending < T1`. A task of several items lists them after its id. */
export const sketch = (text, options = {}) =>
  read(text, options).tasks.map(({ spec: { id, items, dependencies }, status, leftOut }) =>
    [
      id + (items ? `(${items.map((item) => item.id)})` : ""),
      leftOut ?? status,
      dependencies.length > 0 && `< ${dependencies}`,
    ]
      .filter(Boolean)
      .join(" "),
  );
